"""`--only`, `--exclude` and `--manager`: which objects and findings a command looks at."""

import re
from collections.abc import Iterable

from msgspec import Struct

from undrift.cluster.resources import Resource
from undrift.compare.findings import Drift
from undrift.compare.patterns import any_glob
from undrift.model.errors import InputError
from undrift.model.objects import Ref
from undrift.model.paths import Path, is_within, parse_path

_FINDING_ID = re.compile(r"[0-9a-f]{10}")
_RBAC_PATH = re.compile(r":(metadata|rules|subjects|roleRef|aggregationRule)($|[.\[])")


class Selection(Struct, frozen=True):
    """The objects and findings that a command looks at.

    Each selector is `KIND[/NAME]`, or `KIND/NAMESPACE/NAME` where names repeat.
    One in `only` may also end in `:PATH`, or be a finding's id. KIND is as kubectl takes it.
    """

    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    # Globs. With any, only the findings that such a manager wrote are chosen.
    managers: tuple[str, ...] = ()
    # What `-n` narrows apps to. `Request` sets it, and `app_scope` applies it.
    app_namespace: str | None = None

    def __post_init__(self) -> None:
        for selector in self.exclude:
            kind, _, name = selector.partition("/")
            # Only the name of a role or a binding may hold a colon.
            path = _RBAC_PATH.search(name) if "role" in kind.lower() else ":" in name
            if path or _FINDING_ID.fullmatch(selector):
                raise InputError(
                    f'--exclude "{selector}": it leaves out whole objects, as KIND[/NAME]; '
                    "for one field, use --only, a hold or an ignore rule"
                )

    @property
    def ids(self) -> list[str]:
        return [selector for selector in self.only if _FINDING_ID.fullmatch(selector)]

    def wants_kind(self, resource: Resource) -> bool:
        """Whether any object of this kind may be selected."""
        ref = Ref(resource.group, resource.kind, "", "")
        if any("/" not in s and _is_kind(s, ref, resource) for s in self.exclude):
            return False
        named = any(_is_kind(s.partition("/")[0], ref, resource) for s in self.only)
        return named or not self.only or bool(self.ids)

    def wants(self, ref: Ref, resource: Resource | None) -> bool:
        """Whether the object must be checked. An id does not say which object it is of."""
        if self.exclude and self.excludes(ref, resource):
            return False
        return not self.only or bool(self.ids) or bool(self.paths(ref, resource))

    def paths(self, ref: Ref, resource: Resource | None) -> dict[str, Path]:
        """The selectors in `only` that name this object, with their paths: `()` for all of it."""
        found = ((selector, _path_in(selector, ref, resource)) for selector in self.only)
        return {selector: path for selector, path in found if path is not None}

    def names(self, ref: Ref, resource: Resource | None) -> bool:
        """Whether the user asked for just this whole object, by name."""
        return any("/" in s and not path for s, path in self.paths(ref, resource).items())

    def keeps(self, drift: Drift, paths: Iterable[Path]) -> bool:
        """Whether a finding is chosen. `paths` are those that `only` has for its object."""
        if self.managers and not self.names_manager(drift):
            return False
        if not self.only or drift.finding.id in self.only:
            return True
        found = drift.difference.path
        return any(is_within(found, path) or is_within(path, found) for path in paths)

    def names_manager(self, drift: Drift) -> bool:
        """Whether the user named a manager that wrote this finding."""
        return any(any_glob(self.managers, manager) for manager in drift.finding.managers)

    def idle_managers(self, drifts: Iterable[Drift]) -> list[str]:
        """The globs in `managers` that match none of these findings."""
        if not self.managers:
            return []
        seen = {manager for drift in drifts for manager in drift.finding.managers}
        return [glob for glob in self.managers if not any(any_glob((glob,), m) for m in seen)]

    def excludes(self, ref: Ref, resource: Resource | None) -> list[str]:
        """The selectors in `exclude` that name this object."""
        return [selector for selector in self.exclude if _path_in(selector, ref, resource) == ()]


def _is_kind(word: str, ref: Ref, resource: Resource | None) -> bool:
    name, _, group = word.lower().partition(".")
    spellings = (resource.plural, *resource.aliases) if resource else ()
    return name in (ref.kind.lower(), *spellings) and group in ("", ref.group)


def _path_in(selector: str, ref: Ref, resource: Resource | None) -> Path | None:
    kind, slash, rest = selector.partition("/")
    if not _is_kind(kind, ref, resource):
        return None
    if not slash:
        return ()
    for name in (ref.name, f"{ref.namespace}/{ref.name}"):
        if rest == name:
            return ()
        # RBAC names hold colons themselves: `ClusterRole/a:b` is not the path `b` of role `a`.
        if rest.startswith(f"{name}:") and _starts_a_path(path := rest[len(name) + 1 :], ref):
            return parse_path(path)
    return None


def _starts_a_path(text: str, ref: Ref) -> bool:
    return ref.group != "rbac.authorization.k8s.io" or _RBAC_PATH.match(f":{text}") is not None
