"""This package holds models made of other models. Their members' jobs are shared like any other jobs."""
