"""Kubernetes audit logs: `files` finds and splits them, `formats` decodes, and `log` answers."""
