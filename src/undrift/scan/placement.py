"""Places each desired object in its cluster: its kind as served there, and its namespace."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.base import Name
from undrift.cluster.resources import Discovery, Resource
from undrift.model.errors import InputError
from undrift.model.objects import Desired, Notice, Ref, group_of, identical
from undrift.model.paths import ABSENT, value_at, with_value
from undrift.scan.app_scope import in_scope, scope_of
from undrift.scan.deprecations import removed
from undrift.scan.lister import Declared
from undrift.scan.orphans import Claims
from undrift.scan.selection import Selection
from undrift.sources.app import AppRef
from undrift.sources.target import Target

# Whether each kind that Git has a CRD for is namespaced, by group and kind.
Planned = dict[tuple[str, str], bool]


class ResolvedObject(Struct, frozen=True):
    """A desired object whose manifest has its final namespace.

    `resource` is None if the cluster does not serve it. Then `obstacle` says why it cannot be
    checked, or is None because its CRD is in Git too, so that it is simply Missing.
    """

    target: Target
    source: Desired
    ref: Ref
    resource: Resource | None
    obstacle: str | None = None

    @property
    def name(self) -> Name:
        return self.ref.namespace, self.ref.name


class Placement:
    """All that one cluster's targets declare, placed in that cluster. It is immutable.

    It reuses each ResolvedObject of `previous` that is still the same, so that `is` tells a
    caller which objects need no new check.
    """

    def __init__(
        self,
        targets: Sequence[Target],
        discovery: Discovery,
        selection: Selection,
        previous: "Placement | None" = None,
    ) -> None:
        self.targets, self.discovery, self._selection = targets, discovery, selection
        # One for each target that could not be placed, and so has no objects here.
        self.errors: list[InputError] = []
        self._planned = planned_kinds(targets)
        placed = [(target, self._place(target, previous)) for target in targets]
        self._placed: dict[AppRef, tuple[Target, list[ResolvedObject]]] = {
            target.app.ref: (target, objects) for target, objects in placed
        }
        # Every declared object, in Git's order, and those of them that are to be checked.
        self.objects = [item for _, objects in placed for item in objects]
        self.selected = [
            item
            for item in self.objects
            if selection.wants(item.ref, item.resource)
            and in_scope(item.target, item.ref, selection)
        ]
        unresolved = [item.ref for item in self.objects if item.obstacle]
        self.claims = Claims(targets, [item.ref for item in self.objects], unresolved, selection)
        # The kinds in which to look for orphans.
        self.searched = [r for r in self.claims.resources(discovery) if selection.wants_kind(r)]

    @cached_property
    def declared(self) -> Declared:
        """The manifests by kind and namespace, for a Lister."""
        return Declared(
            ((item.ref.group, item.ref.kind, item.ref.namespace), item.source.manifest)
            for item in self.objects
        )

    @cached_property
    def namespaces(self) -> frozenset[str]:
        """Where to look for orphans when a kind may not be listed in all namespaces."""
        used = {item.ref.namespace for item in self.selected}
        homes = (scope_of(each, self._selection) or each.namespace for each in self.claims.targets)
        return frozenset(used.union(homes) - {""})

    @property
    def out_of_scope(self) -> list[Ref]:
        """The declared objects that `-n` leaves out."""
        objects = self.objects if self._selection.app_namespace else []
        return [
            item.ref for item in objects if not in_scope(item.target, item.ref, self._selection)
        ]

    def _place(self, target: Target, previous: "Placement | None") -> list[ResolvedObject]:
        old: list[ResolvedObject] = []
        if previous and target.app.ref in previous._placed:
            earlier, placed = previous._placed[target.app.ref]
            old = placed if earlier is target else []
            if old and previous.discovery is self.discovery and previous._planned == self._planned:
                return old
        try:
            new = resolve(target, self.discovery, self._planned)
        except InputError as error:
            self.errors.append(error)
            return []
        known = {item.ref: item for item in old}
        return [known[item.ref] if known.get(item.ref) == item else item for item in new]


def planned_kinds(targets: Iterable[Target]) -> Planned:
    manifests = (source.manifest for target in targets for source in target.objects)
    specs = (m.get("spec") for m in manifests if m["kind"] == "CustomResourceDefinition")
    return {
        (str(spec.get("group")), str(value_at(spec, ("names", "kind")))): (
            spec.get("scope") != "Cluster"
        )
        for spec in specs
        if isinstance(spec, dict)
    }


def resolve(target: Target, discovery: Discovery, planned: Planned) -> list[ResolvedObject]:
    """Places a target's objects. Raises InputError if files declare one twice, differently."""
    found: dict[Ref, ResolvedObject] = {}
    for item in _place_all(target, discovery, planned):
        first = found.get(item.ref)
        differs = first and not identical(first.source.manifest, item.source.manifest)
        if first and differs and target.report is None:
            raise InputError(
                f"{item.source.origin}: {item.ref} is also declared, differently, "
                f"at {first.source.origin}: keep one of them"
            )
        if first is None or differs:
            found[item.ref] = item
    return list(found.values())


def _place_all(target: Target, discovery: Discovery, planned: Planned) -> Iterator[ResolvedObject]:
    for source in target.objects:
        manifest = source.manifest
        api_version, kind = manifest["apiVersion"], manifest["kind"]
        resource = discovery.find(api_version, kind)
        obstacle = None
        if resource is None:
            obstacle, warnings = _not_served(source, discovery, planned)
            source = replace(source, warnings=(*source.warnings, *warnings))
        served = [resource] if resource else discovery.versions(group_of(api_version), kind)
        namespaced = (
            served[0].namespaced if served else planned.get((group_of(api_version), kind), True)
        )
        given = manifest["metadata"].get("namespace", ABSENT)
        namespace = (
            (manifest["metadata"].get("namespace") or target.namespace) if namespaced else ABSENT
        )
        if namespace != given:
            manifest = with_value(manifest, ("metadata", "namespace"), namespace)
            source = replace(source, manifest=manifest)
        if namespace == "":
            obstacle = f"{source.origin}: metadata.namespace is missing, and the app sets none"
        yield ResolvedObject(
            target, source, Ref.of(manifest), None if obstacle else resource, obstacle
        )


def _not_served(
    source: Desired, discovery: Discovery, planned: Planned
) -> tuple[str | None, list[Notice]]:
    api_version, kind = source.manifest["apiVersion"], source.manifest["kind"]
    if api_version in discovery.failures:
        return f"cannot discover {api_version}: {discovery.failures[api_version]}", []
    if notice := removed(api_version, kind, discovery):
        return f"{source.origin}: {notice.message}", [notice]
    if (group_of(api_version), kind) in planned:
        return None, []
    like = discovery.resolve(kind)
    way_out = (
        f"did you mean {like.api_version} {like.kind}?"
        if like
        else f"check the spelling, install its CRD, or pass --exclude {kind}"
    )
    return f"{source.origin}: the cluster has no kind {kind} in {api_version}: {way_out}", []
