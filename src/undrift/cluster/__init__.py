"""Live state: kubeconfig, HTTP, discovery and snapshots."""
