"""This package holds `mf`, the learner for tables of ratings."""
