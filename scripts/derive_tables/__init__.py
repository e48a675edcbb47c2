"""Derives the shipped schema and the table of defaults from a real API server."""
