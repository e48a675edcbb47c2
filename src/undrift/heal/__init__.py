"""Writes to a cluster: heal, undo and hold."""
