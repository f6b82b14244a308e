"""This package holds the steps, one in each file. A step learns from the training rows alone."""
