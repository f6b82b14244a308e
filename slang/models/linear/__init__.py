"""This package holds the linear, additive and local regression learners, with their solvers and inference.

Matrices here, usually named `z`, are transposed: each row is a design column, each column a training row.
"""
