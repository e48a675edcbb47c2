"""`--only`, `--exclude` and the filters: which objects and findings a command looks at."""

import functools
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import timedelta
from itertools import compress
from typing import TYPE_CHECKING, get_args

from msgspec import Struct

from undrift.cluster.resources import Resource
from undrift.compare.patterns import any_glob, covers, glob_matches, parse_pattern
from undrift.model.errors import InputError
from undrift.model.objects import Ref
from undrift.model.paths import Path, format_path, is_within
from undrift.model.regex import regex
from undrift.model.report import SEVERITIES, Actor, Finding, Severity
from undrift.model.times import now, parse_time

if TYPE_CHECKING:
    from undrift.compare.findings import Drift

ACTORS: tuple[Actor, ...] = get_args(Actor)

_FINDING_ID = regex(r"[0-9a-f]{10}")
_KIND = regex(r"[^/:]*")
_RBAC_PATH = regex(r":(metadata|rules|subjects|roleRef|aggregationRule)($|[.\[])")


class Selection(Struct, frozen=True):
    """The objects and findings that a command looks at.

    Each selector is `KIND[/NAME]`, or `KIND/NAMESPACE/NAME` where names repeat.
    One in `only` may also end in `:PATH`, or be a finding's id. KIND is as kubectl takes it.
    Any part may have a `*`. Such a selector chooses, as a filter does, but it names nothing, so
    it gets no write past a rule that asks for a name.
    """

    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    # The filters follow. A finding must pass all that are set. `managers` are globs.
    managers: tuple[str, ...] = ()
    actors: tuple[Actor, ...] = ()
    # The lowest severity that is chosen.
    severity: Severity | None = None
    since: timedelta | None = None
    # What `-n` narrows apps to. `Request` sets it, and `app_scope` applies it.
    app_namespace: str | None = None

    def __post_init__(self) -> None:
        for selector in self.exclude:
            kind, _, name = selector.partition("/")
            # Only the name of a role or a binding may hold a colon.
            is_rbac = "role" in kind.lower() and ":" not in kind
            path = _RBAC_PATH.search(name) if is_rbac else ":" in selector
            if path or is_finding_id(selector):
                raise InputError(
                    f'--exclude "{selector}": it leaves out whole objects, as KIND[/NAME]; '
                    "for one field, use --only, a hold or an ignore rule"
                )
        for actor in set(self.actors).difference(ACTORS):
            raise InputError(f'"{actor}" is no actor: use one of {", ".join(ACTORS)}')
        if self.severity not in (None, *SEVERITIES):
            raise InputError(f'"{self.severity}" is no severity: use low, medium or high')

    @property
    def has_filters(self) -> bool:
        return bool(self.managers or self.actors or self.severity or self.since is not None)

    @property
    def named_managers(self) -> list[str]:
        """The globs in `managers`, except one that stands for every manager."""
        return [glob for glob in self.managers if glob.strip("*?")]

    @property
    def ids(self) -> list[str]:
        return [selector for selector in self.only if is_finding_id(selector)]

    def wants_kind(self, resource: Resource) -> bool:
        """Whether any object of this kind may be selected."""
        ref = Ref(resource.group, resource.kind, "", "")
        if any("/" not in s and _is_kind(s, ref, resource) for s in self.exclude):
            return False
        named = any(_is_kind(_split(s)[0], ref, resource) for s in self.only)
        return named or not self.only or bool(self.ids)

    def wants(self, ref: Ref, resource: Resource | None) -> bool:
        """Whether the object must be checked. With an id all must, since it names no object."""
        if self.exclude and self.excludes(ref, resource):
            return False
        return not self.only or bool(self.ids) or bool(self.paths(ref, resource))

    def paths(self, ref: Ref, resource: Resource | None) -> dict[str, Path]:
        """The selectors in `only` that name this object, with their paths: `()` for all of it."""
        found = ((selector, _path_in(selector, ref, resource)) for selector in self.only)
        return {selector: path for selector, path in found if path is not None}

    def names(self, ref: Ref, resource: Resource | None) -> bool:
        """Whether the user asked for just this whole object, by name."""
        return any(_is_name(s) and not path for s, path in self.paths(ref, resource).items())

    def names_finding(self, ref: Ref, resource: Resource | None, drift: "Drift") -> bool:
        """Whether the user asked for this chosen finding by its id, or by its object and path."""
        paths = self.paths(ref, resource)
        named = [path for selector, path in paths.items() if path and _is_name(selector)]
        if drift.finding.id in self.only or any(_reaches(path, drift) for path in named):
            return True
        # A selector may pick a list item by its index, which `_reaches` cannot follow. If every
        # selector is a name then one of them chose the finding, unless it came with a linked one.
        return bool(named) and len(named) == len(paths) and not drift.linked

    def chosen(self, drifts: Sequence["Drift"], paths: Collection[Path]) -> tuple["Drift", ...]:
        """The chosen drifts of one object. `paths` are those that `only` has for that object.

        To choose a finding is to choose those that are linked to it, since they are one change.
        """
        kept = [self._keeps(drift, paths) for drift in drifts]
        linked = {key for drift in compress(drifts, kept) for key in drift.finding.linked}
        return tuple(
            d for d, keep in zip(drifts, kept, strict=True) if keep or d.finding.id in linked
        )

    def _keeps(self, drift: "Drift", paths: Iterable[Path]) -> bool:
        if not self._passes(drift.finding):
            return False
        if not self.only or drift.finding.id in self.only:
            return True
        return any(_reaches(path, drift) for path in paths)

    def keeps_object(self, ref: Ref, resource: Resource | None, severity: Severity | None) -> bool:
        """Whether an object with no finding is chosen. It has a `severity` if it is not in sync."""
        if self.has_filters:
            # To be Missing or Orphaned is a change with no writer and no time.
            change = severity and Finding(id="", type="removed", severity=severity, path="")
            if not (change and self._passes(change)):
                return False
        paths = self.paths(ref, resource)
        if severity and paths:
            # `*:PATH` asks for a field, and not for every object that is Missing or Orphaned.
            return any(_is_name(selector) or not path for selector, path in paths.items())
        return not self.ids or bool(paths)

    def _passes(self, finding: Finding) -> bool:
        if self.managers and not any(any_glob(self.managers, m) for m in finding.managers):
            return False
        if self.actors and finding.actor not in self.actors:
            return False
        if SEVERITIES.index(finding.severity) < SEVERITIES.index(self.severity or "low"):
            return False
        if self.since is None:
            return True
        # A change with no time on record may be recent.
        latest = parse_time(finding.time)
        return latest is None or now() - latest <= self.since

    def names_manager(self, drift: "Drift") -> bool:
        """Whether the user named a manager that wrote this finding."""
        return any(any_glob(self.named_managers, manager) for manager in drift.finding.managers)

    def idle_managers(self, drifts: Iterable["Drift"]) -> list[str]:
        """The globs in `managers` that match none of these findings."""
        if not self.managers:
            return []
        seen = {manager for drift in drifts for manager in drift.finding.managers}
        return [glob for glob in self.managers if not any(any_glob((glob,), m) for m in seen)]

    def excludes(self, ref: Ref, resource: Resource | None) -> list[str]:
        """The selectors in `exclude` that name this object."""
        return [selector for selector in self.exclude if _path_in(selector, ref, resource) == ()]


def is_finding_id(text: str) -> bool:
    return _FINDING_ID.fullmatch(text) is not None


def _is_name(selector: str) -> bool:
    """Whether a selector has an object's name, and no wildcard anywhere."""
    kind, rest = _split(selector)
    return rest.startswith("/") and not ({*"*?["} & {*kind} or "*" in rest or "[]" in rest)


def _reaches(path: Path, drift: "Drift") -> bool:
    """Whether the path chooses the finding.

    A path with no wildcard also chooses a finding that contains it. A pattern would choose too
    many.
    """
    text = format_path(path)
    if "*" in text and covers([text], drift.difference.trail):
        return True
    return any(
        is_within(found, path) or ("*" not in text and is_within(path, found))
        for found in drift.difference.spellings
    )


@functools.cache
def _split(selector: str) -> tuple[str, str]:
    """The kind, and the rest with its leading `/` or `:`."""
    return _KIND.findall(selector)[0], _KIND.sub("", selector, count=1)


def _is_kind(word: str, ref: Ref, resource: Resource | None) -> bool:
    name, _, group = word.lower().partition(".")
    # `*s` is not meant for every kind whose plural ends so.
    spellings = (resource.plural, *resource.aliases) if resource else ()
    is_named = name in spellings or glob_matches(ref.kind.lower(), name)
    return is_named and (not group or glob_matches(ref.group, group))


def _path_in(selector: str, ref: Ref, resource: Resource | None) -> Path | None:
    kind, rest = _split(selector)
    if not _is_kind(kind, ref, resource):
        return None
    if not rest.startswith("/"):
        return parse_pattern(rest[1:]) if rest else ()
    for name, path in _readings(rest[1:]):
        full = f"{ref.namespace}/{ref.name}" if "/" in name else ref.name
        if full == name or ("*" in name and glob_matches(full, name)):
            if path is None:
                return ()
            if _starts_a_path(path, ref):
                return parse_pattern(path)
    return None


def _readings(text: str) -> Iterator[tuple[str, str | None]]:
    """Each way to read `NAME[:PATH]`. RBAC names hold colons: `a:b` may be one role's name."""
    yield text, None
    yield from ((text[:at], text[at + 1 :]) for at, char in enumerate(text) if char == ":")


def _starts_a_path(text: str, ref: Ref) -> bool:
    return ref.group != "rbac.authorization.k8s.io" or _RBAC_PATH.match(f":{text}") is not None
