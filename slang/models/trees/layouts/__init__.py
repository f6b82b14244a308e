"""These modules define the array layouts that the tree kernels share with their callers."""
