"""This package holds the classical tests, which stand in a study where a model would."""
