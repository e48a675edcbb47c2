"""What the guard registers, with one daemon or several, and how it renews its certificate."""

import contextlib
import hashlib
import socket
import threading
from datetime import timedelta

import pytest

from tests.daemon.helpers import Argo
from tests.guard.helpers import DRY_RUN, by, configurations, denied, guarding, names, passes
from tests.support.plane import eventually
from tests.support.repos import serving
from tests.support.samples import config_map, deployment, shared_crds
from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions
from undrift.cluster.resources import CONFIG_MAPS
from undrift.daemon.admission.certificate import LIFETIME, OVERLAP, Certificates
from undrift.daemon.admission.registration import Address, Registration, Scope
from undrift.daemon.admission.review import Answer
from undrift.daemon.admission.server import Server
from undrift.model.clock import Clock
from undrift.model.errors import InputError
from undrift.sources.shards import in_shard


class ShiftedClock(Clock):
    shift = timedelta()

    def now(self):
        return super().now() + self.shift


def resources(space):
    (hook,) = configurations(space)[0]["webhooks"]
    return [rule["resources"][0] for rule in hook["rules"]]


def test_replicas_each_know_the_user_and_follow_what_is_checked(space):
    space.deploy(config_map())
    with guarding(space, "warn") as first:
        (hook,) = configurations(space)[0]["webhooks"]
        assert (hook["failurePolicy"], hook["timeoutSeconds"]) == ("Ignore", 2)
        assert hook["namespaceSelector"]["matchExpressions"][0]["values"] == [space.namespace]
        assert resources(space) == ["configmaps"]
        with guarding(space, "warn") as second:
            assert len(passes(space, "alice", "label", "cm/flags", "x=y")) == 3
            for daemon in (first, second):
                names(daemon, "ConfigMap/flags", {"metadata.labels.x": "alice"})
        assert passes(space, "alice", "label", "cm/flags", "z=1")
        space.deploy(config_map(), deployment())
        eventually(lambda: resources(space) == ["configmaps", "deployments"])


def test_each_shard_guards_its_own_applications(space):
    space.plane.install_crds([c for c in shared_crds() if c["spec"]["group"] == "argoproj.io"])
    with serving(space.folder / "server") as server:
        argo = Argo(space, server.repository())
        apps = [
            next(app for app in "abcdefghijkl" if in_shard(argo.name(app), (number, 2)))
            for number in (0, 1)
        ]
        for app in apps:
            argo.sync(app, config_map(app))
        with guarding(space, "deny", *argo.flags, "--shard=0/2"):
            passes(space, "alice", "label", f"cm/{apps[1]}", "x=y", DRY_RUN)
            with guarding(space, "deny", *argo.flags, "--shard=1/2"):
                for app in apps:
                    assert argo.name(app) in denied(space, "alice", "label", f"cm/{app}", "x=y")


def test_a_certificate_is_served_only_once_the_server_trusts_it(space):
    clock, scope = ShiftedClock(), Scope(frozenset({CONFIG_MAPS}), frozenset({space.namespace}))
    clock.shift = -LIFETIME * 0.9

    def is_called():
        return "says no" in by(space, "alice", "create", "configmap", "probe", DRY_RUN).stderr

    with contextlib.ExitStack() as stack:
        clusters = stack.enter_context(Clusters(ClusterOptions(kubeconfig=str(space.plane.admin))))
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        address = Address(*listener.getsockname())
        certificates = Certificates(address.host, clock)
        registration = Registration(clusters.current, address, certificates)
        handshakes = []

        def tls():
            handshakes.append(certificates.context)
            return handshakes[-1]

        server = Server(
            listener, tls, lambda: registration.path, lambda _: Answer(denial="says no")
        )
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        stack.callback(server.shutdown)
        registration.sync(scope)
        eventually(is_called)

        old, clock.shift = certificates.context, -OVERLAP
        registration.sync(scope)
        registration.sync(scope)
        assert certificates.context is old
        assert is_called()
        clock.shift = timedelta()
        registration.sync(scope)
        assert certificates.context is not old

        # A replica behind the same URL changes the bundle, so the API server connects again.
        other = Registration(clusters.current, address, Certificates(address.host, clock))
        other.sync(scope)
        assert other.path == registration.path
        eventually(lambda: is_called() and handshakes[-1] is not old)
        assert not registration.failures


def test_a_service_is_registered_as_one():
    address = Address.parse("https://guard.ops.svc.cluster.local/")
    service = {"name": "guard", "namespace": "ops", "port": 443, "path": "/p"}
    assert address.client_config("/p") == {"service": service}
    assert address.name.endswith(hashlib.sha256(b"guard.ops.svc:443").hexdigest()[:10])
    assert Address.parse("https://[::1]:1").client_config("/p") == {"url": "https://[::1]:1/p"}


@pytest.mark.parametrize("url", ["", "http://a", "https://a/b", "https://u:p@a", "https://a:x"])
def test_a_bad_url_is_refused(url):
    with pytest.raises(InputError, match="--guard-url"):
        Address.parse(url)
