"""slang inside Python. `slang/__init__.py` exports its public names."""
