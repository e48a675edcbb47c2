"""undrift: every real difference between Git and a Kubernetes cluster, and who made it."""
