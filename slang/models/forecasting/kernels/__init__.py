"""This package holds the compiled recursions of the forecasters, and their optimiser."""
