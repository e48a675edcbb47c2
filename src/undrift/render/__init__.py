"""Runs helm, kustomize and Jsonnet. It knows no deploy tool."""
