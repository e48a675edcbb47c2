"""A small recording of a real cluster, and the manifests that it has drifted from."""
