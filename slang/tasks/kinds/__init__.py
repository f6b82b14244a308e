"""This package holds the kinds of task, one in each file. `slang/tasks/kind.py` says what each declares."""
