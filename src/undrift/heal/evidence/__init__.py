"""Reads all that the rules need to know."""
