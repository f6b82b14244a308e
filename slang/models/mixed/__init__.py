"""This package holds the mixed models, `lmer` and `glmer` (Bates, Mächler, Bolker and Walker, 2015)."""
