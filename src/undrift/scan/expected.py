"""Places each desired object in its cluster: its kind as served there, and its namespace."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.base import Name
from undrift.cluster.resources import Discovery, Resource
from undrift.model.errors import InputError
from undrift.model.objects import Desired, Notice, Ref, group_of, identical
from undrift.model.paths import ABSENT, value_at, with_value
from undrift.scan.deprecations import removed
from undrift.sources.target import Target

# Whether each kind that Git has a CRD for is namespaced, by group and kind.
Planned = dict[tuple[str, str], bool]


class Expected(Struct, frozen=True):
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


def expected_of(target: Target, discovery: Discovery, planned: Planned) -> list[Expected]:
    """Raises InputError if plain files declare one object twice, differently."""
    found: dict[Ref, Expected] = {}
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


def _place_all(target: Target, discovery: Discovery, planned: Planned) -> Iterator[Expected]:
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
        yield Expected(target, source, Ref.of(manifest), None if obstacle else resource, obstacle)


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
