"""This package holds the tree learners: `rpart`, `c45`, `rf` and `boost`.

Modules in `kernels` import numba, so the others import them only inside the functions that fit or predict.
The array layouts that both need are in `layouts`.
"""
