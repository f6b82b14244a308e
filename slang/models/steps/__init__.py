"""The steps, one in each file. A step learns from training rows alone, before or after the model."""
