"""This package handles the time axis of a forecasting task."""
