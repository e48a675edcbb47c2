"""Finds the values key behind a field of a chart, and writes it where the app keeps its values."""
