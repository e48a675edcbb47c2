"""Builds a Kustomization as source-controller and kustomize-controller do."""
