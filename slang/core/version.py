"""This module states the version of slang."""

__version__ = "0.1.0"
