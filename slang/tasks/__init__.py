"""What is to be learned and how it is judged: kinds of task, resampling schemes and metrics."""
