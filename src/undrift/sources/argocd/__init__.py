"""Argo CD Applications: their settings, their clusters and what they track."""
