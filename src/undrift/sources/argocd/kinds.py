"""The kinds in which Argo CD keeps its own records."""

from undrift.cluster.resources import Resource

APPLICATIONS = Resource("argoproj.io", "v1alpha1", "Application", "applications", True)
