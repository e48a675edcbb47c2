"""Finds which version of Argo CD runs, since its rendering and its defaults depend on that."""

import contextlib
from collections.abc import Iterator

from undrift.cluster.base import Cluster
from undrift.model.errors import ClusterError
from undrift.model.objects import Object, labels_of
from undrift.model.paths import value_at
from undrift.model.regex import regex

Version = tuple[int, int, int]

# The newest version whose behaviour undrift knows.
NEWEST: Version = (3, 5, 1)

_CONTROLLER = "application-controller"
_VERSION_LABEL = "app.kubernetes.io/version"
# Argo CD has had no other major version, so another number is that of a vendor's image.
_VERSION = regex(r"v?([123])\.(\d{1,3})(?:\.(\d{1,3}))?(?![\d.])")
_LATEST_PATCH = 999


def parse_version(text: object) -> Version | None:
    """Reads `v2.14.21`, `3.5.1+abc` or `3.3`, which stands for its latest patch."""
    found = _VERSION.match(text) if isinstance(text, str) else None
    return (int(found[1]), int(found[2]), int(found[3] or _LATEST_PATCH)) if found else None


def installed_version(home: Cluster, namespace: str, config_map: Object) -> Version | None:
    """Reads the version from the controller's image tag, or else from the Helm chart's label."""
    texts = [*_controller_versions(home, namespace), labels_of(config_map).get(_VERSION_LABEL)]
    return next(filter(None, map(parse_version, texts)), None)


def _controller_versions(home: Cluster, namespace: str) -> Iterator[str | None]:
    for controller in _controllers(home, namespace):
        containers = value_at(controller, ("spec", "template", "spec", "containers"))
        if isinstance(containers, list) and containers:
            # A patch that adds a sidecar puts it first.
            named = (c for c in containers if str(c.get("name")).endswith(_CONTROLLER))
            image = str(next(named, containers[0]).get("image", "")).partition("@")[0]
            yield image.rpartition("/")[2].partition(":")[2]
        yield labels_of(controller).get(_VERSION_LABEL)


def _controllers(home: Cluster, namespace: str) -> list[Object]:
    """Finds the controller, which is a StatefulSet, or a Deployment if it shards dynamically."""
    for kind in ("StatefulSet", "Deployment"):
        for resource in home.discovery().versions("apps", kind)[:1]:
            with contextlib.suppress(ClusterError):
                listed = home.list(resource, namespace).items
                if found := [live.body() for live in listed if _is_controller(live.name)]:
                    return found
    return []


def _is_controller(name: str) -> bool:
    """Matches the end of the name, since a Helm release or an operator chooses its start."""
    return name.endswith(f"-{_CONTROLLER}")
