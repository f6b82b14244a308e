"""What the unsupervised learners share: the points they see, clusterings, decompositions and kernels."""
