"""This package holds the compiled loops of the neighbour search."""
