"""This package holds the tree learners: `rpart`, `c45`, `rf` and `boost`.

Their compiled loops are in `kernels`, and the arrays that those share with the other modules in `layouts`.
"""
