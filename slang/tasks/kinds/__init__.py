"""The kinds of task, one in each file. `slang/tasks/kind.py` says what each one declares."""
