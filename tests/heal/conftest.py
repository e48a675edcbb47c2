import pytest

from tests.heal.bench import Bench
from tests.support.samples import config_map
from undrift import ClusterOptions
from undrift.cluster.connect import Clusters


@pytest.fixture(scope="module")
def cluster(plane):
    with Clusters(ClusterOptions(kubeconfig=str(plane.admin))) as clusters:
        yield clusters.current()


@pytest.fixture
def bench(space, cluster, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(space.plane.admin))
    return Bench(space, cluster)


@pytest.fixture
def drifted(bench):
    """A ConfigMap `flags` with one key changed and one added."""
    bench.space.deploy(config_map())
    bench.edit("cm/flags", {"data": {"size": "small", "debug": "1"}})
    return bench
