"""The comparison. Pure: no I/O but for the data files beside it."""
