"""Runs other programs within limits, and redacts what they print."""
