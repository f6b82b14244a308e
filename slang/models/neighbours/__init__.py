"""This package holds the `knn` learner, and the exact neighbour search that other models use too."""
