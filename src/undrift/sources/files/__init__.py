"""Plain manifests and local kustomizations as a source of desired state."""
