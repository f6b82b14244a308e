"""Fitted things as bytes, with no pickle: saved models and the cache."""
