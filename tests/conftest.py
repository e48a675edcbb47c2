import itertools
import os

import pytest

from tests.support.plane import control_plane
from tests.support.proxy import FaultyProxy
from tests.support.repos import serving
from tests.support.samples import shared_crds
from tests.support.space import Space
from tests.support.tools import put_tools_on_path
from undrift.model.scrub.seen import SEEN

_namespaces = (f"test-{n}" for n in itertools.count())


@pytest.fixture(scope="session", autouse=True)
def _tools():
    put_tools_on_path()


@pytest.fixture(autouse=True)
def _private_home(tmp_path_factory, monkeypatch):
    """No test sees the developer's kubeconfig, credentials, cache or journal."""
    for name in list(os.environ):
        if name.startswith(("XDG_", "KUBECONFIG", "KUBERNETES_", "ARGOCD_", "HELM_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(autouse=True)
def _no_secret_seen():
    """One test's Secrets mask nothing in the next."""
    SEEN.clear()


@pytest.fixture(scope="session")
def plane(_tools):
    """The one real control plane that most tests share."""
    with control_plane() as running:
        running.install_crds(shared_crds())
        yield running


@pytest.fixture(scope="session")
def second_plane(_tools):
    """Another cluster, with no controllers and no CRDs. A test that stops it starts it again."""
    with control_plane("second", controllers=False) as running:
        yield running


@pytest.fixture
def space(plane, tmp_path):
    namespace = next(_namespaces)
    plane.kubectl("create", "namespace", namespace)
    return Space(plane, namespace, tmp_path)


@pytest.fixture(params=["client-side", "server-side"])
def each_space(space, request):
    """`space`, once for each way of deploying."""
    space.server_side = request.param == "server-side"
    return space


@pytest.fixture
def proxy(plane):
    with FaultyProxy(plane) as running:
        yield running


@pytest.fixture
def server(tmp_path):
    """Serves Git repositories and charts on loopback."""
    with serving(tmp_path / "served") as running:
        yield running


@pytest.fixture
def repo(server):
    return server.repository()


@pytest.fixture(scope="module")
def browser(_tools):
    # Imported here, because Playwright is slow to import and most runs do not need it.
    from tests.support.browser import chromium

    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    from tests.support.browser import window

    with window(browser) as opened:
        yield opened
