"""What the linear learners share: bases, families, solvers and inference.

Matrices here hold a design column in each row, and a training row in each column.
"""
