import contextlib

import pytest

from undrift.cluster import transport
from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(transport, "_FIRST_PAUSE", 0.001)


@pytest.fixture
def clusters():
    """Makes `Clusters` from a kubeconfig and options, and closes them afterwards."""
    with contextlib.ExitStack() as stack:

        def make(kubeconfig=None, **options):
            options = ClusterOptions(kubeconfig=kubeconfig and str(kubeconfig), **options)
            return stack.enter_context(Clusters(options))

        yield make


@pytest.fixture
def connect(clusters):
    return lambda kubeconfig=None, **options: clusters(kubeconfig, **options).current()


@pytest.fixture
def admin(connect, plane):
    return connect(plane.admin)


@pytest.fixture
def proxied(connect, proxy):
    return connect(proxy.kubeconfig)
