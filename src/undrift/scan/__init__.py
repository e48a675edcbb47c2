"""Joins sources, cluster and comparison."""
