"""The models that forecast a series from its past."""
