"""Tells people where they already look: Kubernetes Events, a chat webhook and Prometheus."""
