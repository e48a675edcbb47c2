"""Sends the writes of a plan, and records each in the journal first."""
