import itertools

import pytest

from tests.daemon.helpers import Argo
from tests.support.space import Space
from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions

_namespaces = (f"watch-{n}" for n in itertools.count())


@pytest.fixture
def argo(space, repo):
    return Argo(space, repo)


@pytest.fixture
def remote(second_plane, tmp_path):
    """A space in the cluster that a test may stop."""
    namespace = next(_namespaces)
    second_plane.kubectl("create", "namespace", namespace)
    return Space(second_plane, namespace, tmp_path)


@pytest.fixture
def clusters(space):
    options = ClusterOptions(kubeconfig=str(space.plane.admin), namespace=space.namespace)
    with Clusters(options) as connected:
        yield connected


@pytest.fixture
def cluster(clusters):
    return clusters.current()
