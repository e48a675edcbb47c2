"""Masks credentials in all that leaves the process. Callers need only `output` and `seen`."""
