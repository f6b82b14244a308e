"""Forecasting: a series' time axis, what its models have in common, and an ensemble's intervals."""
