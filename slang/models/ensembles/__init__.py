"""Models made of other models. Each plans its members' jobs, so these are shared like any others."""
