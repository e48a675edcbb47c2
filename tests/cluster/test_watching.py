import threading

import pytest

from tests.cluster.kinds import GADGETS, MAPS, placed
from tests.support import proxy as faults
from tests.support.samples import config_map
from undrift.cluster import api
from undrift.cluster.errors import ApiError
from undrift.model.errors import ClusterError


def follow(cluster, namespace, **options):
    version = cluster.list(MAPS, namespace).resource_version
    return cluster.watch(MAPS, namespace, version, labels="watched", **options)


@pytest.mark.parametrize("metadata_only", [False, True])
def test_each_change_arrives_before_the_next_is_made(space, admin, metadata_only):
    ns = space.namespace
    manifest = placed(config_map(text="x" * 200_000), ns, labels={"watched": ""})
    with follow(admin, ns, metadata_only=metadata_only) as watch:
        events = (event for event in watch if event.type != "BOOKMARK")
        admin.create(MAPS, placed(config_map("other"), ns), manager="m")
        live = admin.create(MAPS, manifest, manager="m")
        added = next(events)
        assert (added.type, added.resource_version) == ("ADDED", live.resource_version)
        assert (added.live.kind, "data" not in added.live.body()) == ("ConfigMap", metadata_only)
        admin.patch(MAPS, ns, "flags", {"data": {"a": "b"}}, manager="m")
        assert next(events).type == "MODIFIED"
        admin.delete(MAPS, ns, "flags", uid=live.uid, resource_version=None)
        assert next(events).type == "DELETED"


def test_another_thread_can_close_it(space, admin):
    watch, ended = follow(admin, space.namespace), []
    reader = threading.Thread(target=lambda: ended.append([e for e in watch if e.live]))
    reader.start()
    assert admin.version()
    watch.close()
    reader.join()
    assert ended == [[]]


def test_it_outlives_the_request_time_out_until_the_server_ends_it(space, connect):
    cluster = connect(space.plane.admin, request_timeout=2)
    version = cluster.list(MAPS, space.namespace).resource_version
    assert [e for e in cluster.watch(MAPS, space.namespace, version, seconds=3) if e.live] == []


def test_a_watch_that_has_ended_leaves_its_connection_for_the_next(proxy, proxied):
    proxy.fail(faults.page(200, b""), times=2)
    for _ in range(2):
        assert list(proxied.watch(MAPS, None, "5")) == []
    assert len({request.port for request in proxy.requests}) == 1


def test_a_bookmark_carries_a_version(proxy, proxied):
    line = b'{"type":"BOOKMARK","object":{"kind":"ConfigMap","metadata":{"resourceVersion":"9"}}}\n'
    proxy.fail(faults.page(200, line))
    (event,) = proxied.watch(MAPS, None, "5")
    assert (event.type, event.resource_version, event.live) == ("BOOKMARK", "9", None)


def test_an_expired_version_is_a_410(admin):
    # The history of a custom kind begins after that of the cluster.
    admin.list(GADGETS)
    with pytest.raises(ApiError) as expired:
        list(admin.watch(GADGETS, None, "1"))
    assert expired.value.status == 410


def test_a_peer_that_falls_silent_is_noticed(proxy, proxied, monkeypatch):
    def silent(exchange):
        exchange.begin(200, [("Transfer-Encoding", "chunked")])
        faults.stall(exchange)

    monkeypatch.setattr(api, "_WATCH_GRACE_SECONDS", 0.2)
    proxy.fail(silent)
    with pytest.raises(ClusterError, match="broke off"):
        list(proxied.watch(MAPS, None, "5", seconds=0))
    proxy.fail(faults.stall)
    with pytest.raises(ClusterError, match=r"none came within 0\.2s"):
        proxied.watch(MAPS, None, "5", seconds=0)
