"""This package splits predictions into Shapley values, one for each column that a model reads."""
