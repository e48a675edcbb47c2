"""Tells whether each manager of an object is a person's tool, a deployer or a controller."""

from functools import cache, cached_property, lru_cache
from typing import Any

from msgspec import Struct

from undrift.compare.catalogue import catalogue
from undrift.compare.difference import Difference
from undrift.compare.gaps import gaps_for
from undrift.compare.ownership import Entry, FieldSet, Ownership, step_of
from undrift.compare.patterns import any_glob, parse_pattern
from undrift.compare.schema import ANY
from undrift.compare.tables import load_table
from undrift.model.objects import Object, group_of
from undrift.model.paths import ABSENT, Key, Path, index_in, is_within
from undrift.model.policy import Policy
from undrift.model.report import Actor

# The manager under which undrift itself writes.
UNDRIFT = "undrift"


class _Names(Struct, frozen=True, rename="camel"):
    deployers: dict[str, tuple[str, ...]]
    people: tuple[str, ...]
    may_deploy: tuple[str, ...]
    controllers: tuple[str, ...]
    generic: tuple[str, ...]
    likely_controllers: tuple[str, ...]
    shares_values: tuple[str, ...]


@cache
def _names() -> _Names:
    return load_table("managers.yaml", _Names)


@lru_cache(maxsize=4096)
def _edits_by_hand(manager: str) -> bool:
    return any_glob(_names().people, manager) and manager not in _names().may_deploy


def actor_named(manager: str, policy: Policy) -> Actor:
    """Classifies a manager by its name alone.

    The policy overrides the built-in names, but cannot make a deployer of `kubectl edit`.
    """
    if any_glob(policy.managers.people, manager) or _edits_by_hand(manager):
        return "person"
    if any_glob(policy.managers.deployers, manager):
        return "deployer"
    known = any(any_glob(entry.managers, manager) for entry in policy.controllers)
    actor = _built_in_actor(manager)
    return "controller" if known and actor == "unknown" else actor


@lru_cache(maxsize=4096)
def _built_in_actor(manager: str) -> Actor:
    names = _names()
    if manager == UNDRIFT or _deploy_tool(manager):
        return "deployer"
    if any_glob(names.people, manager):
        return "person"
    controllers = (*names.controllers, *(glob for e in catalogue() for glob in e.managers))
    return "controller" if any_glob(controllers, manager) else "unknown"


@lru_cache(maxsize=4096)
def _deploy_tool(manager: str) -> str | None:
    tools = _names().deployers
    return next((tool for tool, globs in tools.items() if any_glob(globs, manager)), None)


def _same_tool(one: str, other: str) -> bool:
    return (_deploy_tool(one) or one) == (_deploy_tool(other) or other)


def is_uncatalogued(manager: str, policy: Policy) -> bool:
    """Whether the name belongs to no known tool, or is one that many programs share."""
    actor = actor_named(manager, policy)
    return actor == "unknown" or (actor == "controller" and manager in _names().generic)


def is_named_like_controller(manager: str, policy: Policy) -> bool:
    return is_uncatalogued(manager, policy) and any_glob(_names().likely_controllers, manager)


def shares_values(manager: str) -> bool:
    """Whether it is a controller that keeps its state inside a value that Git declares."""
    return manager in _names().shares_values


class Attribution:
    """Classifies the managers of one live object, and finds who owns a difference.

    `declared` is what Git declares, or the live object if there is no Git. `deployed_by` is the
    manager that is known to deploy the object. If it is given, no other is inferred.
    """

    def __init__(
        self, ownership: Ownership, declared: Object, policy: Policy, deployed_by: str | None = None
    ) -> None:
        self.ownership = ownership
        self._declared, self._policy, self._deployed_by = declared, policy, deployed_by

    def actor(self, entry: Entry) -> Actor:
        named = actor_named(entry.manager, self._policy)
        if named == "deployer":
            # `kubectl scale` writes under the name that `kubectl apply --server-side` uses.
            return "person" if (entry.manager, entry.subresource) == ("kubectl", "scale") else named
        if self._may_deploy(entry) and entry is self.deployer:
            return "deployer"
        return named

    def is_machine(self, entry: Entry) -> bool:
        """Whether the entry's writer is a program other than a person's tool or a deployer."""
        return not entry.is_servers and self.actor(entry) in ("controller", "unknown")

    def is_other_deployer(self, entry: Entry) -> bool:
        """Whether the entry is from a deploy tool other than the one that deploys this object."""
        if entry.manager == UNDRIFT or self.actor(entry) != "deployer":
            return False
        own = self.deployer.manager if self.deployer else self._deployed_by
        return own is not None and not _same_tool(own, entry.manager)

    def owners(self, difference: Difference) -> list[Entry]:
        """The owners of the live value, deployers last. A deletion or a reordering has none."""
        if not difference.is_in_atomic and (
            difference.live is ABSENT or difference.form == "order"
        ):
            return []
        path = difference.unit or difference.path
        owners = self.ownership.owners(path)
        if not owners and difference.shape is ANY:
            # Without a schema, an owned leaf above may be an atomic value. It may also be a map
            # whose fields were all taken over, so this comes second.
            owners = self.ownership.owners(path, maybe_atomic=True)
        if not owners and path[0] == "data":
            # Server-side apply records a Secret's keys where the manifest had them.
            owners = self.ownership.owners(("stringData", *path[1:]))
        owners = owners or self._owners_as_respelt(path)
        if len(owners) > 1:
            owners.sort(key=lambda entry: self.actor(entry) == "deployer")
        return owners

    def _owners_as_respelt(self, path: Path) -> list[Entry]:
        """Finds owners that wrote through an API version in which the field has another name."""
        gaps = gaps_for(group_of(self._declared["apiVersion"]), self._declared["kind"])
        others = (
            parse_pattern(other)
            for spelling, others in gaps.spellings.items()
            if is_within(path, parse_pattern(spelling))
            for other in others
        )
        return list(dict.fromkeys(e for other in others for e in self.ownership.owners(other)))

    @cached_property
    def deployer(self) -> Entry | None:
        """The entry of the tool that deploys the object, if it has one besides undrift."""
        entries = [e for e in self.ownership.entries if not e.subresource and e.manager != UNDRIFT]
        known = [e for e in entries if actor_named(e.manager, self._policy) == "deployer"]
        # Argo CD writes an Application's status, which does not make it that object's deployer.
        deploying = [e for e in known if self._applies(e) or self._share(e)]
        if self._deployed_by:
            # A Helm release is written under the name of whichever program embeds Helm.
            named = [e for e in deploying if _same_tool(e.manager, self._deployed_by)]
            deploying = named or [e for e in deploying if self._share(e)]
        if deploying:
            return max(
                deploying, key=lambda e: (self._share(e) > 0, self._applies(e), e.time or "")
            )
        if self._deployed_by:
            return None
        shares = {e: self._share(e) for e in entries if not _edits_by_hand(e.manager)}
        best = max(filter(self._may_deploy, shares), key=shares.__getitem__, default=None)
        if best is None or not shares[best]:
            return None
        # An operator's apply of one field does not outrank the `kubectl create` of all the rest.
        leads = shares[best] == max(shares.values())
        return best if leads or self.ownership.owns_last_applied(best) else None

    @cached_property
    def intact(self) -> bool:
        """Whether `managedFields` is complete, so that a field with no owner never had one."""
        entries = [e for e in self.ownership.entries if not e.subresource]
        version = self._declared["apiVersion"]
        if any(e.is_servers or e.api_version != version for e in entries):
            return False
        # With the deployer's entry deleted, others may still own a little of what Git declares.
        spec = self._declared.get("spec")
        fields = spec.keys() - {"replicas"} if isinstance(spec, dict) else set()
        unowned = [name for name in fields if not self.ownership.owners(("spec", name))]
        if unowned and 2 * len(unowned) >= len(fields):
            return False
        declares_little = self._declared.keys() <= {"apiVersion", "kind", "metadata"}
        return bool(entries) and (declares_little or any(map(self._share, entries)))

    def _applies(self, entry: Entry) -> bool:
        return entry.operation == "Apply" or self.ownership.owns_last_applied(entry)

    def _may_deploy(self, entry: Entry) -> bool:
        by_hand = any_glob(self._policy.managers.people, entry.manager)
        return not by_hand and not _edits_by_hand(entry.manager) and self._applies(entry)

    def _share(self, entry: Entry) -> int:
        """Counts the declared fields that the entry owns."""
        return _count_declared(entry.fields, self._declared)


def _count_declared(owned: FieldSet, declared: Any) -> int:
    """How many of the fields in `owned` are in `declared`."""
    count = 0
    by_key: dict[tuple[str, ...], dict[Key, Any]] = {}
    for name, below in owned.items():
        step, value = step_of(name), ABSENT
        if isinstance(step, str) and step != "status":
            # Client-side apply records a Secret's keys under `data`, server-side as written.
            field = "data" if step == "stringData" else step
            value = ABSENT if index_in(declared, field) is None else declared[field]
        elif isinstance(step, Key) and isinstance(declared, list):
            fields = tuple(field for field, _ in step.pairs)
            if fields not in by_key:
                by_key[fields] = {Key.of(x, fields): x for x in declared if isinstance(x, dict)}
            value = by_key[fields].get(step, ABSENT)
        if value is not ABSENT and isinstance(below, dict):
            count += _count_declared(below, value) if below else 1
    return count
