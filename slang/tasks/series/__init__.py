"""The time axis of a forecast."""
