"""Decides when to heal. Whether a write is allowed is decided by the gate in `undrift.heal`."""
