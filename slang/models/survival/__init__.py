"""This package holds the models of survival times. `slang/tasks/risk_sets.py` describes their target."""
