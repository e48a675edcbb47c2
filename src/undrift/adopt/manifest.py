"""Makes a clean manifest of a live object: the least that leaves `diff` nothing to report."""

from collections.abc import Iterator
from typing import Any

from undrift.cluster.base import Cluster
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.compare.canonical import canonical, without_defaults
from undrift.compare.schema import UNKNOWN_KIND
from undrift.model.holds import HOLD_ANNOTATION
from undrift.model.objects import Desired, Object, Origin, Ref
from undrift.model.paths import ABSENT, Path, value_at, with_value
from undrift.model.policy import Policy
from undrift.scan.checker import Checker
from undrift.scan.lister import Related
from undrift.scan.placement import ResolvedObject
from undrift.sources.plain import PlainApp
from undrift.sources.session import Session
from undrift.sources.target import Target

_FIRST = ("apiVersion", "kind", "metadata")
_IDENTITY = {("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace")}
# Deeper than this nothing is the server's or a controller's, and a CRD's schema is vast.
_DEEPEST = 6


class _NoNeighbours:
    """A `Lister` that sees nothing, so that no autoscaler excuses leaving a field out."""

    def live(self, group: str, kind: str, namespace: str) -> Related:
        return Related()

    def declared(self, group: str, kind: str, namespace: str) -> Related:
        return Related()


class LiveObject:
    """One live object, and the comparison of manifests with it. It sends no request."""

    def __init__(self, cluster: Cluster, resource: Resource, live: Live, session: Session) -> None:
        app, policy = PlainApp(session=session), session.policy
        self.ref = Ref(resource.group, resource.kind, live.namespace, live.name)
        self.live, self._resource = live, resource
        self._target = Target(app=app, cluster=cluster, namespace=live.namespace, objects=())
        self._shape = cluster.shape(resource) or UNKNOWN_KIND
        # An ignore rule says that a field may differ, and not that Git can do without it.
        self._checker = Checker(Policy(managers=policy.managers, controllers=policy.controllers))

    def manifest(self) -> Object:
        """The object without status, defaults, and what the server or a controller added."""
        whole = without_defaults(canonical(self.live.body(), self._shape), self._shape)
        whole = with_value(whole, ("metadata", "annotations", HOLD_ANNOTATION), ABSENT)
        manifest: Object = {**{name: whole[name] for name in _FIRST}, **whole}
        for path in list(_fields(manifest, ())):
            if path not in _IDENTITY and value_at(manifest, path) is not ABSENT:
                smaller: Object = with_value(manifest, path, ABSENT)
                manifest = smaller if self.matches(smaller) else manifest
        return manifest

    def matches(self, manifest: Object) -> bool:
        """Whether `diff` would call the object in sync with this manifest."""
        source = Desired(manifest, Origin(""))
        resolved = ResolvedObject(self._target, source, self.ref, self._resource)
        result = self._checker.check(resolved, self.live, _NoNeighbours(), dry_run=False)
        return result.report.status == "Synced"


def _fields(node: Any, path: Path) -> Iterator[Path]:
    """The fields below `node`, each after its own children, so that an emptied one goes too."""
    if len(path) < _DEEPEST and isinstance(node, (dict, list)):
        for step, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _fields(child, (*path, step))
            if isinstance(step, str) and (*path, step) != ("metadata",):
                yield (*path, step)
