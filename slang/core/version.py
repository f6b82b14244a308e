"""The version of slang."""

__version__ = "0.1.0"
