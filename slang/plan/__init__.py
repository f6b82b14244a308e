"""A checked study as a graph of pure tasks with keys made from their content."""
