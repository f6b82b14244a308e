"""Arithmetic on columns: the one evaluator that formulas, verbs and arguments share."""
