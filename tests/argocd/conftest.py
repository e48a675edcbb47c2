import pytest

from tests.argocd import servers
from tests.argocd.driver import Driver
from tests.support.repos import serving

pytest.register_assert_rewrite("tests.argocd.checks")


@pytest.fixture
def repo(tmp_path):
    with serving(tmp_path / "served") as server:
        yield server.repository()


@pytest.fixture(scope="session")
def argocd(plane):
    with servers.running(plane) as running:
        yield running


@pytest.fixture
def app(argocd, space, repo):
    """An app of real Argo CD's, for tests with the mark `argocd`."""
    return Driver(argocd, space, repo)
