"""Keeps desired state current: one follower for each kind of source, and their joint roster."""
