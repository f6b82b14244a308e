"""This package lets Python programs use slang. `slang/__init__.py` exports its public names."""
