import pytest

from tests.heal.bench import Bench
from tests.support.proxy import FaultyProxy
from tests.support.repos import serving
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


@pytest.fixture
def proxy(plane):
    with FaultyProxy(plane) as running:
        yield running


@pytest.fixture
def repo(tmp_path):
    with serving(tmp_path / "served") as server:
        yield server.repository()
