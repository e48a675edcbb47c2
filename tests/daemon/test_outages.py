"""Whatever breaks, "could not look" never reads as "in sync", and nothing is missed afterwards."""

import json
import threading
import urllib.request

import pytest

from tests.daemon.helpers import episodes, set_key
from tests.support.daemon import watching
from tests.support.plane import eventually
from tests.support.proxy import FaultyProxy, forward, reset, status
from tests.support.samples import config_map, gadget, service


def held_until(gate):
    """A fault that forwards its request once the event is set."""

    def fault(exchange):
        gate.wait(60)
        forward(exchange)

    return fault


def test_an_api_server_restart_with_an_edit_in_the_gap(remote):
    plane = remote.plane
    remote.deploy(config_map(), config_map("old"))
    set_key(remote, "old", "debug", "1")
    with (
        FaultyProxy(plane) as proxy,
        watching(remote, "-f", "git.yaml", "--kubeconfig", proxy.kubeconfig) as daemon,
    ):
        # The daemon stays cut off until the edit is made.
        proxy.fail(reset, times=None)
        plane.stop_api_server()
        try:
            daemon.becomes("ConfigMap/flags", "Unknown")
            daemon.becomes("ConfigMap/old", "Unknown")
            daemon.logged("out of reach")
            assert daemon.get("/healthz").status == 200
        finally:
            plane.start_api_server()
        set_key(remote, "flags", "colour", "red")
        assert daemon.metric("undrift_last_good_check_age_seconds") > 1
        proxy.mend()

        (finding,) = daemon.becomes("ConfigMap/flags", "Drifted")["findings"]
        assert finding["manager"] == "kubectl-edit"
        daemon.becomes("ConfigMap/old", "Drifted")
        eventually(lambda: not daemon.report()["errors"])
    assert [(name, ending) for name, _, _, ending in episodes()] == [("old", None), ("flags", None)]


def _compact(plane, revision):
    body = json.dumps({"revision": revision, "physical": True}).encode()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    direct.open(f"{plane.etcd_url}/v3/kv/compaction", body).close()


@pytest.fixture
def uncached(remote):
    """The server's watch cache would still remember what etcd has compacted."""
    remote.plane.stop_api_server()
    remote.plane.start_api_server("--watch-cache=false")
    yield remote
    remote.plane.stop_api_server()
    remote.plane.start_api_server()


def test_a_compacted_watch_is_listed_again(uncached):
    space, gate = uncached, threading.Event()
    space.deploy(config_map(), config_map("doomed"))

    def late(exchange):
        gate.wait(120)
        forward(exchange)

    with FaultyProxy(space.plane) as proxy:
        proxy.fail(late, r"/configmaps\?watch=")
        flags = ("--kubeconfig", proxy.kubeconfig, "--request-timeout", "0")
        with watching(space, "-f", "git.yaml", *flags) as daemon:
            space.kubectl("delete", "configmap/doomed")
            set_key(space, "flags", "colour", "red")
            _compact(space.plane, space.get("configmap/flags")["metadata"]["resourceVersion"])
            gate.set()
            daemon.becomes("ConfigMap/flags", "Drifted")
            daemon.becomes("ConfigMap/doomed", "Missing")
            assert len(proxy.seen("GET", r"/configmaps\?.*limit=")) == 2
            assert not daemon.records("out of reach")


def test_a_server_that_falls_silent_is_out_of_reach(space):
    space.deploy(config_map())
    gate = threading.Event()

    def frozen(exchange):
        gate.wait(120)
        forward(exchange)

    with (
        FaultyProxy(space.plane) as proxy,
        watching(space, "-f", "git.yaml", "--kubeconfig", proxy.kubeconfig) as daemon,
    ):
        proxy.fail(frozen, times=None)
        assert "has not answered" in daemon.becomes("ConfigMap/flags", "Unknown")["reason"]
        gate.set()
        daemon.becomes("ConfigMap/flags", "Synced")


def test_synced_does_not_stand_while_a_dry_run_hangs(space):
    space.deploy(gadget(size="s", tags=["a"]))
    gate = threading.Event()
    with (
        FaultyProxy(space.plane) as proxy,
        watching(space, "-f", "git.yaml", "--kubeconfig", proxy.kubeconfig) as daemon,
    ):
        proxy.fail(held_until(gate), "/gadgets/g", method="PUT")
        space.patch("gadget/g", {"spec": {"size": None}})
        daemon.becomes("Gadget/g", "Unknown", seconds=15)
        gate.set()
        daemon.becomes("Gadget/g", "Drifted")


def test_a_dropped_stream_resumes_with_no_list(space):
    def cut_after_an_event(exchange):
        with exchange.upstream() as reply:
            exchange.begin(reply.status, [("Transfer-Encoding", "chunked")])
            line = reply.readline()
            exchange.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
        exchange.close_connection = True

    space.deploy(config_map())
    with FaultyProxy(space.plane) as proxy:
        proxy.fail(cut_after_an_event, r"/configmaps\?watch=", times=2)
        with watching(space, "-f", "git.yaml", "--kubeconfig", proxy.kubeconfig) as daemon:
            for key in "abc":
                set_key(space, "flags", key, "1")
            eventually(lambda: daemon.metric("undrift_findings") == 3)
            assert len(proxy.seen("GET", r"/configmaps\?watch=")) == 3
            assert len(proxy.seen("GET", r"/configmaps\?.*limit=")) == 1


def test_a_kind_out_of_reach_is_unknown_alone(space):
    space.deploy(config_map(), service())
    with FaultyProxy(space.plane) as proxy:
        proxy.fail(status(503), "/services", times=None)
        with watching(space, "-f", "git.yaml", "--kubeconfig", proxy.kubeconfig) as daemon:
            assert daemon.resource("Service/web")["status"] == "Unknown"
            assert daemon.resource("ConfigMap/flags")["status"] == "Synced"
            proxy.mend()
            daemon.becomes("Service/web", "Synced")


def test_rotated_credentials_are_picked_up(space):
    space.deploy(config_map())
    with FaultyProxy(space.plane) as proxy:
        proxy.tokens.add("first")
        token = space.write("token", "first")
        kubeconfig = proxy.kubeconfig_for({"tokenFile": str(token)})

        def used(text):
            return any(text in seen.headers["Authorization"] for seen in proxy.seen())

        with watching(space, "-f", "git.yaml", "--kubeconfig", kubeconfig) as daemon:
            token.write_text("second")
            proxy.tokens = {"second"}
            eventually(lambda: used("second"))
            assert not daemon.records("out of reach")

            proxy.tokens = {"third"}
            assert "401" in daemon.becomes("ConfigMap/flags", "Unknown")["reason"]
            set_key(space, "flags", "colour", "red")
            proxy.kubeconfig_for({"token": "third"})
            daemon.becomes("ConfigMap/flags", "Drifted")
            eventually(lambda: not daemon.report()["errors"])


def test_a_user_confined_to_a_namespace_sees_its_apps_and_orphans(space, argo):
    argo.deploy("shop", config_map("left"))
    argo.sync("shop", config_map())
    resources = "--resource=configmaps,applications.argoproj.io"
    space.kubectl("create", "role", "look", "--verb=get,list,watch", resources)
    space.kubectl("create", "rolebinding", "look", "--role=look", "--user=tenant")
    with watching(space, *argo.flags, "--as", "tenant") as daemon:
        assert daemon.resource("ConfigMap/left")["status"] == "Orphaned"
        set_key(space, "flags", "colour", "red")
        daemon.becomes("ConfigMap/flags", "Drifted")
        daemon.logged("cannot record Events")
        report = daemon.report()
        assert report["errors"] == []
        assert any("orphans were not looked for" in note for note in report["notes"])
        assert len(daemon.records("cannot record Events")) == 1


def test_a_watch_that_falls_silent_is_noticed_though_the_server_answers(space):
    space.deploy(config_map())
    gate = threading.Event()

    def silent(exchange):
        exchange.begin(200, [("Transfer-Encoding", "chunked")])
        gate.wait(120)
        exchange.close_connection = True

    with FaultyProxy(space.plane) as proxy:
        proxy.fail(silent, r"/configmaps\?watch=", times=None)
        with watching(space, "-f", "git.yaml", "--kubeconfig", proxy.kubeconfig) as daemon:
            set_key(space, "flags", "colour", "red")
            daemon.becomes("ConfigMap/flags", "Unknown")
            proxy.mend()
            gate.set()
            daemon.becomes("ConfigMap/flags", "Drifted")


def test_a_new_app_is_not_left_out_while_it_is_rendered(space, argo):
    gate = threading.Event()
    argo.sync("blog", config_map("posts"))
    with (
        FaultyProxy(space.plane) as proxy,
        watching(space, *argo.flags, "--kubeconfig", proxy.kubeconfig) as daemon,
    ):
        proxy.fail(held_until(gate), "argocd-cm")
        try:
            argo.sync("shop", config_map())
            (error,) = eventually(lambda: daemon.report()["errors"])
            assert error["app"] == argo.name("shop")
            assert not daemon.resource("ConfigMap/flags")
        finally:
            gate.set()
        daemon.becomes("ConfigMap/flags", "Synced")
        eventually(lambda: daemon.report()["errors"] == [])


def test_a_new_app_is_not_in_sync_before_all_of_it_has_been_looked_at(space, argo):
    gate = threading.Event()
    with (
        FaultyProxy(space.plane) as proxy,
        watching(space, *argo.flags, "--kubeconfig", proxy.kubeconfig) as daemon,
    ):
        proxy.fail(held_until(gate), "/services")
        try:
            argo.deploy("shop", service())
            argo.sync("shop", config_map())
            daemon.becomes("ConfigMap/flags", "Synced")
            assert [error["app"] for error in daemon.report()["errors"]] == [argo.name("shop")]
        finally:
            gate.set()
        daemon.becomes("Service/web", "Orphaned")
        eventually(lambda: daemon.report()["errors"] == [])


def test_an_app_that_is_made_again_has_a_first_check_again(space, argo):
    """Another app's slow list keeps the controller from ever being done in between."""
    gate = threading.Event()
    argo.sync("shop", config_map())
    with (
        FaultyProxy(space.plane) as proxy,
        watching(space, *argo.flags, "--kubeconfig", proxy.kubeconfig) as daemon,
    ):
        proxy.fail(held_until(gate), "/gadgets")
        try:
            argo.sync("blog", gadget())
            daemon.becomes("Gadget/g", "Unknown")
            space.kubectl("delete", f"application/{argo.name('shop')}")
            daemon.becomes("ConfigMap/flags", None)
            argo.deploy("shop", gadget("left"))
            argo.sync("shop", config_map())
            daemon.becomes("ConfigMap/flags", "Synced")
            assert argo.name("shop") in [error["app"] for error in daemon.report()["errors"]]
        finally:
            gate.set()
        daemon.becomes("Gadget/left", "Orphaned")
