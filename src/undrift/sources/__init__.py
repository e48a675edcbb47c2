"""Desired state: files, Git, Helm, Kustomize, Jsonnet and Argo CD."""
