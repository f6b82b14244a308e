"""How models are scored: the splits, and the metrics."""
