"""Reads desired state from files, Helm releases, Argo CD and Flux."""
