import pytest

from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions


@pytest.fixture
def cluster(space):
    """The test's namespace, as a user who may only read."""
    options = ClusterOptions(kubeconfig=str(space.plane.reader), namespace=space.namespace)
    with Clusters(options) as clusters:
        yield clusters.current()


@pytest.fixture
def save(space):
    """Saves objects as a user would, and returns the flags that name the snapshot."""

    def saved(kinds, managed_fields=True):
        flags = ["-o", "yaml", f"--show-managed-fields={managed_fields}"]
        return "--live", space.write("live.yaml", space.kubectl("get", kinds, *flags))

    return saved
