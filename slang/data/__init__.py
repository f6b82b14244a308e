"""This package holds tables, the expressions and verbs that work on them, and their file formats."""
