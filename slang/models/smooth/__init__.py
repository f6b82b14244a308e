"""This package holds the smooth members of `auto`, which make up for what trees do badly."""
