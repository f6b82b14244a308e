"""This package says what is learned and how it is judged: kinds of task, resampling schemes and metrics."""
