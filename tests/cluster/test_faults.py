"""Behind a faulty proxy, an answer is right or is a failure."""

import random
import socket
import threading

import pytest

from tests.cluster.kinds import MAPS, add_maps
from tests.support import proxy as faults
from tests.support.plane import eventually, free_port
from undrift.cluster import queries
from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions
from undrift.model.errors import ClusterError

PASSING = {
    "429": faults.status(429, "TooManyRequests", retry_after=0),
    "500": faults.status(500),
    "502 page": faults.page(502),
    "reset": faults.reset,
    "cut body": faults.cut_body,
    "half a body": faults.rewrite(lambda body: body[: len(body) // 2]),
    "login page": faults.page(200),
    "empty object": faults.page(200, b"{}"),
}
LASTING = {
    "404 page": faults.page(404),
    "404 about nothing": faults.status(404, "NotFound"),
    "403 page": faults.page(403),
    "401": faults.status(401, "Unauthorized"),
    "redirect": faults.page(302, headers={"Location": "/api/v1/configmaps"}),
    "expired": faults.expired_continue,
}


@pytest.fixture(scope="module")
def crowd(plane):
    """Twenty names that exist."""
    plane.kubectl("create", "namespace", "cluster-faults")
    with Clusters(ClusterOptions(kubeconfig=str(plane.admin))) as clusters:
        return add_maps(clusters.current(), "cluster-faults", 20)


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_is_retried(crowd, proxy, proxied, fault):
    for names in (crowd[:1], crowd):
        proxy.fail(PASSING[fault], times=2)
        result = proxied.read(MAPS, names)
        assert (set(result.objects), result.failures) == (set(names), {})
    assert len(proxy.requests) == 6


@pytest.mark.parametrize("fault", [*PASSING, *LASTING])
def test_a_lasting_fault_is_a_failure_and_never_an_absence(crowd, proxy, proxied, fault):
    proxy.fail({**PASSING, **LASTING}[fault], times=None)
    for names in (crowd[:1], crowd):
        result = proxied.read(MAPS, names)
        assert (result.objects, set(result.failures)) == ({}, set(names))
    assert not proxy.seen(path="^/api/v1/configmaps")


def test_any_mix_of_faults_gives_no_wrong_answer(crowd, proxy, proxied, monkeypatch):
    monkeypatch.setattr(queries, "PAGE_SIZE", 7)
    chance, absent = random.Random(7), {("cluster-faults", "absent")}
    outcomes = set()
    for _ in range(25):
        proxy.mend()
        for fault in chance.sample([*PASSING.values(), *LASTING.values()], 2):
            proxy.fail(fault, times=chance.randint(1, 4), after=chance.randint(0, 3))
        names = set(chance.sample(crowd, chance.choice([2, 18])))
        result = proxied.read(MAPS, names | absent)
        assert set(result.objects) == names - set(result.failures)
        outcomes.add(bool(result.failures))
    assert outcomes == {True, False}


def test_retry_after_is_honoured_within_bounds(proxy, proxied, monkeypatch):
    pauses = []
    monkeypatch.setattr(proxied._transport._closed, "wait", pauses.append)
    proxy.fail(faults.status(429, retry_after=3))
    assert proxied.version()
    assert pauses == [3]
    proxy.fail(faults.status(429, retry_after=86400), times=None)
    with pytest.raises(ClusterError, match="made to fail"):
        proxied.list(MAPS, "default")
    assert sum(pauses[1:]) <= 60


def test_an_expired_list_begins_again(crowd, proxy, proxied, monkeypatch):
    monkeypatch.setattr(queries, "PAGE_SIZE", 5)
    proxy.fail(faults.expired_continue, "continue=", after=1)
    listed = [(live.namespace, live.name) for live in proxied.list(MAPS, "cluster-faults").items]
    assert [name for name in listed if name[1].startswith("map-")] == crowd
    assert len(proxy.seen(path=r"limit=\d+$")) == 2


@pytest.mark.parametrize("fault", [faults.stall, faults.trickle])
def test_a_slow_reply_hits_the_time_out(crowd, proxy, connect, fault):
    proxy.fail(fault)
    result = connect(proxy.kubeconfig, request_timeout=0.7).read(MAPS, crowd)
    assert set(result.failures) == set(crowd)
    assert "--request-timeout" in result.failures[crowd[0]]


def test_closing_ends_the_requests_under_way(crowd, proxy, connect):
    proxy.fail(faults.stall, times=None)
    cluster, results = connect(proxy.kubeconfig, request_timeout=0), []
    reader = threading.Thread(target=lambda: results.append(cluster.read(MAPS, crowd[:12])))
    reader.start()
    eventually(lambda: len(proxy.requests) == 8)
    cluster.close()
    reader.join()
    assert set(results[0].failures) == set(crowd[:12])


def test_a_server_that_is_down_is_one_clear_error(plane, connect):
    address = f"127.0.0.1:{free_port()}"
    cluster = connect(plane.kubeconfig("down", {}, server=f"https://me:canary@{address}"))
    with pytest.raises(ClusterError, match=f'cannot reach "test" at https://{address}: .*refused'):
        cluster.discovery()


def test_a_silent_server_is_waited_for_once(plane, connect):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        server = f"https://127.0.0.1:{silent.getsockname()[1]}"
        cluster = connect(plane.kubeconfig("silent", {}, server=server), request_timeout=0.3)
        for _ in range(3):
            assert "timed out" in cluster.read(MAPS, [("a", "b")]).failures["a", "b"]
        silent.accept()[0].close()
        silent.setblocking(False)
        with pytest.raises(BlockingIOError):
            silent.accept()
