"""Tells people where they already look: in Kubernetes Events and through a chat webhook."""
