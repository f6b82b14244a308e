"""This package turns a formula and a table into the numbers that learners see."""
