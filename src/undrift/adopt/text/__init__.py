"""Edits YAML and JSON text in place, so that all else stays byte for byte."""
