"""Runs a plan: on threads or a cluster, remembering what it has worked out."""
