"""The kinds in which Argo CD and Helm keep their own records."""

from undrift.cluster.resources import Resource

SECRETS = Resource("", "v1", "Secret", "secrets", True)
CONFIG_MAPS = Resource("", "v1", "ConfigMap", "configmaps", True)
APPLICATIONS = Resource("argoproj.io", "v1alpha1", "Application", "applications", True)
