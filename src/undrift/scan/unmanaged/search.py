"""Lists the metadata of every object, and keeps those that nothing accounts for."""

from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.base import Cluster
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.compare.attribution import actor_named
from undrift.compare.ignore import rules_for
from undrift.compare.ownership import Ownership
from undrift.compare.severity import object_severity
from undrift.model.objects import Object, Ref
from undrift.model.policy import Policy
from undrift.model.times import now
from undrift.model.unmanaged import UnmanagedResource
from undrift.scan.inventory import Inventory, take_inventory
from undrift.scan.placement import planned_kinds, resolve
from undrift.scan.results import Unmanaged
from undrift.scan.selection import Selection
from undrift.scan.unmanaged.apps import Apps, Claim, Listed, Tracked, Unanswered
from undrift.scan.unmanaged.makers import Maker, Makers, is_deployed_unmarked, is_expected
from undrift.sources.target import Target

_KEPT_METADATA = ("name", "namespace", "uid", "creationTimestamp", "labels")


class _Candidate(Struct, frozen=True):
    """An object that no source declares, nothing owns and no known controller made."""

    resource: Resource
    ref: Ref
    # With its metadata alone.
    obj: Object
    manager: str | None
    maker: Maker


class Search:
    """One pass over one cluster."""

    def __init__(
        self, cluster: Cluster, declared: Collection[Ref], apps: Apps, policy: Policy
    ) -> None:
        self._cluster, self._declared, self._apps, self._policy = cluster, declared, apps, policy
        self._makers = Makers(policy)
        # The unknown managers that behave as a controller on any object that was listed.
        self._controllers: set[str] = set()

    def run(self, namespace: str | None, selection: Selection) -> Inventory[Unmanaged]:
        """Searches a namespace or, with None, the whole cluster. Raises UndriftError."""
        inventory = take_inventory(self._cluster, namespace, selection, self._sift)
        found = list(filter(None, map(self._judge, inventory.found)))
        found.sort(key=lambda item: (item.ref.namespace, item.ref.kind, item.ref.name))
        return Inventory(found, inventory.count, inventory.errors)

    def _sift(self, resource: Resource, items: list[Live]) -> list[_Candidate]:
        candidates = []
        for live in items:
            ref = Ref(resource.group, resource.kind, live.namespace, live.name)
            ownership = Ownership(live.managed_fields())
            self._controllers.update(self._makers.controllers(ownership, ref))
            if ref in self._declared:
                continue
            creation = self._makers.creation(ownership)
            maker = self._makers.maker(creation)
            if maker is Maker.CONTROLLER:
                continue
            metadata = live.body()["metadata"]
            obj = {"apiVersion": resource.api_version, "kind": ref.kind, "metadata": metadata}
            is_settled = metadata.get("ownerReferences") or metadata.get("deletionTimestamp")
            if not (is_settled or is_expected(ref, obj, maker)):
                manager = creation.manager if creation else None
                candidates.append(_Candidate(resource, ref, obj, manager, maker))
        return candidates

    def _judge(self, candidate: _Candidate) -> Unmanaged | None:
        ref, obj, maker = candidate.ref, candidate.obj, candidate.maker
        if candidate.manager in self._controllers or self._is_ignored(candidate):
            return None
        is_trusted = maker is Maker.DEPLOYER or (
            maker is Maker.RECORDED_DEPLOYER and is_deployed_unmarked(ref)
        )
        if is_trusted and not self._apps.marked(ref, obj):
            return None
        claim = self._apps.claim(self._cluster, ref, obj)
        reason = _reason(claim, maker)
        return self._result(candidate, reason, claim) if reason else None

    def _is_ignored(self, candidate: _Candidate) -> bool:
        """A rule that names no field covers the whole object, or all that its managers made."""
        return any(
            candidate.manager in rule.managed_fields_managers
            if rule.managed_fields_managers
            else not (rule.json_pointers or rule.jq_path_expressions)
            for rule in rules_for(candidate.ref, self._policy.ignore_differences)
            if rule.is_in_force(self._cluster.name, None, now())
        )

    def _result(self, candidate: _Candidate, reason: str, claim: Claim) -> Unmanaged:
        ref, manager, metadata = candidate.ref, candidate.manager, candidate.obj["metadata"]
        is_sure = not isinstance(claim, Unanswered)
        report = UnmanagedResource(
            cluster=self._cluster.name,
            api_version=candidate.resource.api_version,
            kind=ref.kind,
            namespace=ref.namespace or None,
            name=ref.name,
            status="Unmanaged" if is_sure else "Unknown",
            reason=reason,
            severity=object_severity(ref) if is_sure else None,
            manager=manager,
            actor=actor_named(manager, self._policy) if manager else "unknown",
            time=metadata.get("creationTimestamp"),
        )
        # An annotation may hold a copy of the whole object.
        kept = {field: metadata[field] for field in _KEPT_METADATA if field in metadata}
        live = Live.of({**candidate.obj, "metadata": kept})
        return Unmanaged(
            report=report, ref=ref, resource=candidate.resource, live=live, cluster=self._cluster
        )


def _reason(claim: Claim, maker: Maker) -> str | None:
    """Why the object is listed, or None if its app accounts for it."""
    if isinstance(claim, Listed):
        return None
    if isinstance(claim, Unanswered):
        return claim.reason
    if isinstance(claim, Tracked):
        # `kubectl get -o yaml | kubectl create` copies the marks too.
        copied = f"made by hand with the marks of {claim.app.title}, which does not list it"
        return copied if maker is Maker.PERSON else None
    if claim.marked:
        return f"its marks name {claim.marked}, which is gone or deploys elsewhere"
    return {
        Maker.PERSON: "made by hand",
        Maker.RECORDED_DEPLOYER: "a deployer wrote it, but no app marks or lists it",
    }.get(maker, "no deployer or controller is known to have made it")


def declared_by(targets: Sequence[Target]) -> set[Ref]:
    """What these targets declare, hooks included. Raises UndriftError."""
    planned = planned_kinds(targets)
    whole = (replace(target, objects=(*target.objects, *target.hooks)) for target in targets)
    return {item.ref for each in whole for item in resolve(each, each.cluster.discovery(), planned)}
