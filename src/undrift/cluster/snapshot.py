"""A cluster as it was saved. What was never saved is unknown, not missing."""

import re
from collections.abc import Collection, Iterable, Iterator

from undrift.cluster.base import Early, Listing, Name, OnPage, Reading
from undrift.cluster.definitions import Definition
from undrift.cluster.live import Live
from undrift.cluster.resources import CRDS, READ_VERBS, Discovery, Resource
from undrift.cluster.saved import HOW_TO_SAVE, read_saved
from undrift.cluster.selectors import selector
from undrift.compare.schema import Shape, builtin_kinds, builtin_shape, crd_shape
from undrift.model.errors import InputError
from undrift.model.objects import Object, group_of, identical

_GroupKind = tuple[str, str]


class Snapshot:
    """A `Cluster` that never changes."""

    def __init__(self, objects: Collection[Live], name: str, namespace: str | None = None) -> None:
        self.name = name
        namespaces = {live.namespace for live in objects} - {""}
        self.namespace = namespace or (namespaces.pop() if len(namespaces) == 1 else "default")
        self._crds = dict(_definitions(objects))
        self._shapes: dict[Resource, Shape | None] = {}
        defined = [r for definition, _ in self._crds.values() for r in definition.resources()]
        self._discovery = _SavedDiscovery(_resources(defined, objects), self._crds)
        self._kinds: dict[_GroupKind, dict[str, dict[Name, Live]]] = {}
        for live in objects:
            self._add(live)
        self.notes: tuple[str, ...] = ()
        if objects and not any(live.managed_fields() for live in objects):
            self.notes = (
                f"{name} has no managedFields, so nobody can be named for a change, and a "
                f"controller's work may show as drift: save it with `{HOW_TO_SAVE}`",
            )

    @classmethod
    def of(cls, objects: Iterable[Object], name: str, namespace: str | None = None) -> "Snapshot":
        return cls([Live.of(obj) for obj in objects], name, namespace)

    @classmethod
    def load(cls, location: str, namespace: str | None = None) -> "Snapshot":
        """Loads a snapshot from a file, a folder or `-`. Raises InputError."""
        objects = read_saved(location)
        if not objects:
            problem = f"the snapshot {location} holds no object"
            raise InputError(f"{problem}: save it with `{HOW_TO_SAVE}`")
        return cls(objects, "snapshot", namespace)

    def version(self) -> None:
        return None

    def discovery(self, *, refresh: bool = False) -> Discovery:
        return self._discovery

    def shape(self, resource: Resource) -> Shape | None:
        if resource not in self._shapes:
            shape = builtin_shape(resource.api_version, resource.kind)
            if defined := self._crds.get((resource.group, resource.kind)):
                shape = crd_shape(defined[1].body(), resource.version)
            self._shapes[resource] = shape
        return self._shapes[resource]

    def read(self, resource: Resource, names: Collection[Name], early: Early = None) -> Reading:
        versions = self._kinds.get((resource.group, resource.kind), {})
        held = versions.get(resource.api_version, {})
        objects = {name: held[name] for name in names if name in held}
        reasons = {
            name: _why_unknown(resource, name, versions) for name in names if name not in held
        }
        failures = {name: reason for name, reason in reasons.items() if reason}
        return Reading(objects, failures, self._warnings(resource))

    def list(
        self,
        resource: Resource,
        namespace: str | None = None,
        *,
        labels: str = "",
        fields: str = "",
        metadata_only: bool = False,
        on_page: OnPage = None,
    ) -> Listing:
        """Lists saved objects, each at the version it was saved in: nothing can convert them."""
        versions = self._kinds.get((resource.group, resource.kind), {})
        held = {name: live for saved in versions.values() for name, live in saved.items()}
        held.update(versions.get(resource.api_version, {}))
        everywhere = namespace is None or not resource.namespaced
        items = [held[name] for name in sorted(held) if everywhere or name[0] == namespace]
        if labels or fields:
            selected = selector(labels, fields)
            items = [live for live in items if selected(live.whole())]
        if on_page:
            on_page(items)
        return Listing(tuple(items), warnings=self._warnings(resource))

    def dry_run_replace(self, resource: Resource, manifest: Object) -> None:
        return None

    def _warnings(self, resource: Resource) -> tuple[str, ...]:
        defined = self._crds.get((resource.group, resource.kind))
        return defined[0].warnings(resource.version) if defined else ()

    def _add(self, live: Live) -> None:
        kind = (group_of(live.api_version), live.kind)
        if not live.namespace and self._discovery.versions(*kind)[0].namespaced:
            obj = live.whole()
            obj["metadata"]["namespace"] = self.namespace
            live = Live.of(obj)
        held = self._kinds.setdefault(kind, {}).setdefault(live.api_version, {})
        earlier = held.setdefault((live.namespace, live.name), live)
        if earlier is not live and not _same(earlier, live):
            raise InputError(
                f"the snapshot holds {live.kind}/{live.name} twice, and the two differ: "
                "use what was saved from one cluster at one time"
            )


class _SavedDiscovery(Discovery):
    """Assumes that a custom kind is served in any version, unless its CRD was saved."""

    def __init__(self, resources: Iterable[Resource], defined: Collection[_GroupKind]) -> None:
        super().__init__(resources)
        self._defined = defined
        self._builtin_groups = {group_of(known.api_version) for known in builtin_kinds()}

    def find(self, api_version: str, kind: str) -> Resource | None:
        found, group = super().find(api_version, kind), group_of(api_version)
        custom = "." in group and group not in self._builtin_groups
        if found or not custom or (group, kind) in self._defined:
            return found
        return _guess(api_version, kind, all(r.namespaced for r in self.versions(group, kind)))


def _same(one: Live, other: Live) -> bool:
    """Compares two copies apart from their status. `kubectl get all,deployments` saves both."""
    bodies = one.body(), other.body()
    for body in bodies:
        body["metadata"].pop("resourceVersion", None)
    return identical(*bodies)


def _why_unknown(resource: Resource, name: Name, versions: dict[str, dict[Name, Live]]) -> str:
    if not versions:
        problem = f"the snapshot holds no {resource.kind} at all"
        return f"{problem}: save {resource.plural} too, or pass --exclude {resource.kind}"
    for api_version, held in versions.items():
        if name in held:
            wanted = f"{resource.plural}.{resource.version}.{resource.group}"
            return (
                f"the snapshot holds it as {api_version}, not {resource.api_version}: "
                f"save it with `kubectl get {wanted}`"
            )
    return ""


def _definitions(objects: Iterable[Live]) -> Iterator[tuple[_GroupKind, tuple[Definition, Live]]]:
    for live in objects:
        is_crd = live.kind == CRDS.kind and live.api_version == CRDS.api_version
        if is_crd and (definition := Definition.of(live.body())):
            yield (definition.group, definition.names.kind), (definition, live)


def _resources(defined: list[Resource], objects: Iterable[Live]) -> list[Resource]:
    found: dict[tuple[str, str], Resource] = {}
    for known in builtin_kinds():
        group, _, version = known.api_version.rpartition("/")
        aliases = (known.kind.lower(), *known.short_names)
        found[known.api_version, known.kind] = Resource(
            group, version, known.kind, known.plural, known.namespaced, READ_VERBS, aliases
        )
    for resource in defined:
        found.setdefault((resource.api_version, resource.kind), resource)
    for live in objects:
        if (live.api_version, live.kind) not in found:
            guessed = _guess(live.api_version, live.kind, bool(live.namespace))
            found[live.api_version, live.kind] = guessed
    return list(found.values())


def _guess(api_version: str, kind: str, namespaced: bool) -> Resource:
    """Guesses the resource of a kind whose CRD was not saved."""
    group, _, version = api_version.rpartition("/")
    word = re.sub(r"(?<=[^aeiou])y$", "ie", kind.lower())
    plural = f"{word}es" if word.endswith(("s", "x", "ch", "sh")) else f"{word}s"
    return Resource(group, version, kind, plural, namespaced, READ_VERBS)
