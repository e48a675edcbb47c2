import itertools

import pytest

from tests.support.plane import control_plane
from tests.support.space import Space

_namespaces = (f"guard-{n}" for n in itertools.count())


@pytest.fixture(scope="session")
def calling_plane(_tools):
    """A control plane that calls validating webhooks. Each one must point at loopback."""
    with control_plane("guarded", controllers=False, validating_webhooks=True) as running:
        yield running


@pytest.fixture
def space(calling_plane, tmp_path):
    namespace = next(_namespaces)
    calling_plane.kubectl("create", "namespace", namespace)
    yield Space(calling_plane, namespace, tmp_path)
    calling_plane.kubectl("delete", "validatingwebhookconfigurations", "--all")
