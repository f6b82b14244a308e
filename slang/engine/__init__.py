"""The engine runs a plan's jobs on threads or a cluster, and keeps what comes of them."""
