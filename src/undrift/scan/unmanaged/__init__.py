"""Finds the live objects that no source, deployer or controller accounts for.

`makers` says who made an object, `apps` asks the deploy tools about it, and `search` decides.
"""
