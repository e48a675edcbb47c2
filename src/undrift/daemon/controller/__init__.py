"""Keeps a verdict on every object: informers feed a work queue, and `reconcile(key)` drains it."""
