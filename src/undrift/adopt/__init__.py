"""Writes live changes into the files in Git."""
