"""The trees behind `rpart`, `rf` and `c45`.

Modules in `kernels` import numba, so the others import them only inside the functions that fit or predict.
"""
