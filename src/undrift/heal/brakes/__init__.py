"""Brakes: reasons not to heal, kept in the cluster so that they outlive a process."""
