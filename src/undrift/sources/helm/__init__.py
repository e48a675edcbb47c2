"""Helm releases as a source of desired state."""
