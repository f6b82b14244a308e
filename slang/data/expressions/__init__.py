"""This package evaluates expressions on columns, for formulas, verbs and arguments alike."""
