"""Edits an overlay, and never the bases that it shares."""
