import pytest

from tests.argocd import servers
from tests.argocd.driver import Driver

pytest.register_assert_rewrite("tests.argocd.checks")


@pytest.fixture(scope="session")
def argocd(plane):
    with servers.running(plane) as running:
        yield running


@pytest.fixture
def app(argocd, space, repo):
    """An app of real Argo CD's, for tests with the mark `argocd`."""
    return Driver(argocd, space, repo)
