"""The guard when it is dead, overloaded, or sent what the API server would not send."""

import contextlib
import copy
import json
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

from tests.guard.helpers import (
    DRY_RUN,
    Client,
    by,
    configurations,
    denied,
    guarding,
    names,
    passes,
    review,
)
from tests.support.plane import eventually, free_port
from tests.support.samples import config_map
from undrift.daemon.admission.server import LONGEST_BODY, MOST_CONNECTIONS

LABEL = ("label", "cm/flags", "x=y", DRY_RUN)


def with_data(obj, **data):
    return {**copy.deepcopy(obj), "data": {**obj["data"], **data}}


def is_denied(space):
    return "undrift hold" in by(space, "alice", *LABEL).stderr


def test_a_frozen_killed_or_stopped_guard_blocks_nobody(space):
    space.deploy(config_map())
    port = free_port()
    with guarding(space, "deny", port=port) as daemon:
        denied(space, "alice", *LABEL)
        daemon.process.send_signal(signal.SIGSTOP)
        passes(space, "alice", *LABEL)
        daemon.kill()
        passes(space, "alice", *LABEL)
    assert len(configurations(space)) == 1
    with guarding(space, "deny", port=port):
        denied(space, "alice", *LABEL)
        assert len(configurations(space)) == 1
    assert not configurations(space)


def test_an_overloaded_guard_lets_writes_pass_and_recovers(space):
    space.deploy(config_map())
    with guarding(space, "deny") as daemon, contextlib.ExitStack() as idle:
        client, live = Client(space, daemon), space.get("cm/flags")
        address = client.url.hostname, client.url.port
        idle.enter_context(socket.create_connection(address))
        large = review("bob", live, with_data(live, **{f"k{n}": "v" for n in range(5000)}))
        with ThreadPoolExecutor(32) as pool:
            replies = pool.map(client.post, [large] * 32)
            passes(space, "alice", "create", "configmap", "unrelated")
            allowed = sum(json.loads(body)["response"]["allowed"] for _, body in replies)
        assert 0 < allowed <= daemon.metric("undrift_guard_reviews_total", result="unjudged")
        denied(space, "alice", *LABEL)

        for _ in range(MOST_CONNECTIONS):
            last = idle.enter_context(socket.create_connection(address, timeout=30))
        assert last.recv(1) == b""
        passes(space, "alice", "delete", "configmap", "unrelated")
        idle.close()
        eventually(lambda: is_denied(space))


def test_bad_requests_are_refused_and_unstored_reviews_name_nobody(space):
    space.deploy(config_map())
    with guarding(space, "record") as daemon:
        client, live = Client(space, daemon), space.get("cm/flags")
        good = review("mallory", live, with_data(live, colour="red"))
        assert client.post(good, path="/")[0] == 404
        for body in (b"", b"{", b"[]", b"\xff", b'{"a":' * 100_000, review("bob", live, [])):
            assert client.post(body)[0] == 400
        # The answer comes though the body never does.
        assert client.post(b"", headers={"Content-Length": LONGEST_BODY + 1})[0] == 413
        assert client.post(b"", headers={"Content-Length": "-1"})[0] == 411

        assert client.post(good)[0] == 200
        space.patch("cm/flags", {"data": {"colour": "red"}})
        names(daemon, "ConfigMap/flags", {"data.colour": "admin"})

        # A write that no review saw, after a review of the same write that was never stored.
        live = space.get("cm/flags")
        assert client.post(review("mallory", live, with_data(live, colour="pink")))[0] == 200
        reviews = daemon.metric("undrift_guard_reviews_total")
        space.kubectl("delete", "validatingwebhookconfiguration", daemon.registration)
        time.sleep(1)  # Only the time in managedFields, in whole seconds, tells the two apart.
        space.patch("cm/flags", {"data": {"colour": "pink"}})
        eventually(lambda: daemon.resource("ConfigMap/flags")["findings"][0]["live"] == "pink")
        reviewed = daemon.metric("undrift_guard_reviews_total") > reviews
        names(daemon, "ConfigMap/flags", {"data.colour": "admin" if reviewed else None})
        eventually(lambda: configurations(space))
