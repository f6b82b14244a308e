"""This package holds the models that forecast a series from its past."""
