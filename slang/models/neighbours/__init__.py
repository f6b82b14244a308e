"""Nearest neighbours: the `knn` learner, and the exact search that other models use too."""
