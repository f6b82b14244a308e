"""The store turns saved models and cached outcomes into bytes, without pickle."""
