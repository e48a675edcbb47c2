"""Keeps the ValidatingWebhookConfiguration by which the API server calls the guard."""

import base64
import hashlib
import re
import secrets
import threading
from collections.abc import Callable, Iterable

from msgspec import Struct

from undrift.cluster.addresses import parse_url, port_of
from undrift.cluster.api import ApiCluster
from undrift.cluster.reflector import is_refusal
from undrift.cluster.resources import Resource
from undrift.compare.attribution import UNDRIFT
from undrift.daemon.admission.certificate import Certificates
from undrift.daemon.logs import log
from undrift.model.errors import ClusterError, InputError
from undrift.model.objects import Object
from undrift.scan.placement import ResolvedObject

_GROUP = "admissionregistration.k8s.io"
CONFIGURATIONS = Resource(
    _GROUP, "v1", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", False
)
_CLUSTER_ROLES = Resource("rbac.authorization.k8s.io", "v1", "ClusterRole", "clusterroles", False)
TIMEOUT_SECONDS = 2
# Leader elections and heartbeats must never wait for the guard.
_NEVER_GUARDED = {("coordination.k8s.io", "Lease")}
_SERVICE = re.compile(r"([a-z0-9-]+)\.([a-z0-9-]+)\.svc(\.cluster\.local)?")
_SECRET_PATH = re.compile(r"/review/[0-9a-f]{32}$")


class Address(Struct, frozen=True):
    """Where the API server reaches the guard. `service` is a Service's name and namespace."""

    host: str
    port: int
    service: tuple[str, str] | None = None

    @classmethod
    def parse(cls, text: str) -> "Address":
        """Raises InputError."""
        url = parse_url(text, "https")
        extras = url and (url.path.strip("/") or url.query or url.fragment or "@" in url.netloc)
        if url is None or url.scheme != "https" or extras or not text.isascii():
            raise InputError(
                "--guard-url is not of the form https://HOST:PORT: give the address at which "
                "the API server reaches --guard-listen, such as https://NAME.NAMESPACE.svc"
            )
        host = url.hostname or ""
        # An API server does not use the cluster's DNS, so a Service must be given as one.
        if named := _SERVICE.fullmatch(host):
            return cls(f"{named[1]}.{named[2]}.svc", port_of(url), (named[1], named[2]))
        return cls(host, port_of(url))

    @property
    def authority(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def name(self) -> str:
        """The configuration's name. The chart derives it too, to grant access to it alone."""
        return f"undrift-guard-{hashlib.sha256(self.authority.encode()).hexdigest()[:10]}"

    def client_config(self, path: str) -> Object:
        if self.service is None:
            return {"url": f"https://{self.authority}{path}"}
        name, namespace = self.service
        return {"service": {"name": name, "namespace": namespace, "port": self.port, "path": path}}


class Scope(Struct, frozen=True):
    """The kinds and namespaces of the objects that are checked."""

    resources: frozenset[Resource] = frozenset()
    namespaces: frozenset[str] = frozenset()

    @classmethod
    def of(cls, items: Iterable[ResolvedObject]) -> "Scope":
        places = {
            (item.resource, item.ref.namespace)
            for item in items
            if item.resource and (item.ref.group, item.ref.kind) not in _NEVER_GUARDED
        }
        return cls(frozenset(r for r, _ in places), frozenset(ns for _, ns in places if ns))


class Registration:
    """Thread-safe. `owner` names a ClusterRole whose deletion removes the configuration.

    Reviews are taken only at `path`, which is random. So only the API server, and those who may
    read the configuration, can send one.
    """

    def __init__(
        self,
        home: Callable[[], ApiCluster],
        address: Address,
        certificates: Certificates,
        owner: str | None = None,
    ) -> None:
        self.path, self.failures = f"/review/{secrets.token_hex(16)}", 0
        self._home, self._address, self._certificates = home, address, certificates
        self._owner, self._lock = owner, threading.Lock()
        self._applied: Scope | None = None
        self._last_error, self._removed = "", False

    def sync(self, scope: Scope) -> None:
        """Renews the certificate, and writes the configuration if it is lacking or out of date."""
        with self._lock:
            if self._removed:
                return
            self._certificates.renew()
            try:
                self._sync(scope)
            except ClusterError as error:
                self.failures += 1
                if str(error) != self._last_error:
                    way_out = f"it needs get, create, patch and delete on {CONFIGURATIONS.plural}"
                    log("error", "the guard cannot register", reason=f"{error}: {way_out}")
                self._last_error = str(error)
            else:
                self._last_error = ""
                self._certificates.mark_published()

    def remove(self) -> None:
        """Deletes the configuration for good. A replica behind the same URL makes it again."""
        with self._lock:
            self._removed, name = True, self._address.name
            try:
                self._home().delete(CONFIGURATIONS, "", name, uid=None, resource_version=None)
            except ClusterError as error:
                if not is_refusal(error, 404):
                    log("warning", "the guard cannot unregister", name=name, reason=str(error))

    def _sync(self, scope: Scope) -> None:
        home, name = self._home(), self._address.name
        live = home.get(CONFIGURATIONS, "", name)
        clients = [
            hook["clientConfig"] for hook in (live.body() if live else {}).get("webhooks", ())
        ]
        client = clients[0] if clients else {}
        bundle = base64.b64decode(client.get("caBundle", ""))
        # Replicas behind one URL must agree on the path.
        if path := _SECRET_PATH.search(
            client.get("url") or client.get("service", {}).get("path", "")
        ):
            self.path = path[0]
        # The rest is not compared, because some clouds add selectors to every webhook.
        works = path and self._certificates.are_in(bundle)
        if scope == self._applied and (works or not scope.resources):
            return
        encoded = base64.b64encode(self._certificates.added_to(bundle)).decode()
        client = {**self._address.client_config(self.path), "caBundle": encoded}
        labels = {"app.kubernetes.io/name": "undrift", "app.kubernetes.io/component": "guard"}
        configuration = {
            "apiVersion": CONFIGURATIONS.api_version,
            "kind": CONFIGURATIONS.kind,
            "metadata": {"name": name, "labels": labels, "ownerReferences": self._owners(home)},
            "webhooks": webhooks(scope, client),
        }
        home.apply(CONFIGURATIONS, configuration, manager=UNDRIFT, force=True)
        self._applied = scope
        counts = {"kinds": len(scope.resources), "namespaces": len(scope.namespaces)}
        log("info", "the guard is registered", name=name, **counts)

    def _owners(self, home: ApiCluster) -> list[Object]:
        if self._owner is None:
            return []
        role = home.get(_CLUSTER_ROLES, "", self._owner)
        if role is None:
            raise ClusterError(f'its owner, the ClusterRole "{self._owner}", does not exist')
        return [
            {"apiVersion": role.api_version, "kind": role.kind, "name": role.name, "uid": role.uid}
        ]


def webhooks(scope: Scope, client: Object) -> list[Object]:
    """Cluster-scoped kinds have a webhook of their own, since a selector would hide Namespaces."""
    key, namespaces = "kubernetes.io/metadata.name", sorted(scope.namespaces)
    within = {"matchExpressions": [{"key": key, "operator": "In", "values": namespaces}]}
    ordered = sorted(scope.resources, key=lambda r: (r.group, r.plural, r.version))
    groups: tuple[tuple[str, Object, list[Resource]], ...] = (
        ("namespaced", within, [r for r in ordered if r.namespaced]),
        ("cluster", {}, [r for r in ordered if not r.namespaced]),
    )
    return [
        {
            "name": f"{name}.guard.undrift",
            "clientConfig": client,
            "rules": [_rule(resource) for resource in resources],
            "namespaceSelector": selector,
            "matchPolicy": "Equivalent",
            "failurePolicy": "Ignore",
            "timeoutSeconds": TIMEOUT_SECONDS,
            "sideEffects": "NoneOnDryRun",
            "admissionReviewVersions": ["v1"],
        }
        for name, selector, resources in groups
        if resources
    ]


def _rule(resource: Resource) -> Object:
    return {
        "apiGroups": [resource.group],
        "apiVersions": [resource.version],
        "resources": [resource.plural, f"{resource.plural}/scale"],
        "operations": ["CREATE", "UPDATE", "DELETE"],
    }
