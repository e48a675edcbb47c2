"""Who made an object, as far as its metadata tells. The names are in `makers.yaml`."""

import enum
from functools import cache, lru_cache
from pathlib import Path

from msgspec import Struct

from undrift.compare.attribution import actor_named, is_named_like_controller
from undrift.compare.ownership import Entry, FieldSet, Ownership
from undrift.compare.patterns import any_glob, kind_matches
from undrift.compare.tables import load_table
from undrift.model.objects import Object, Ref, annotations_of, labels_of
from undrift.model.policy import Policy

# Only a controller writes these.
_CONTROLLERS_FIELDS = (("metadata", "finalizers"), ("metadata", "ownerReferences"))


class Maker(enum.Enum):
    PERSON = enum.auto()
    # A deployer whose apps undrift can ask.
    RECORDED_DEPLOYER = enum.auto()
    # A deployer that keeps its state elsewhere, such as Terraform.
    DEPLOYER = enum.auto()
    CONTROLLER = enum.auto()
    # No manager at all, or one whose name does not show whether it is a controller or a script.
    UNKNOWN = enum.auto()


class _Expected(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    kinds: tuple[str, ...]
    names: tuple[str, ...] = ("*",)
    namespaces: tuple[str, ...] = ("*",)
    labels: tuple[str, ...] = ()
    annotations: tuple[str, ...] = ()
    even_by_hand: bool = False


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    editors: tuple[str, ...]
    creators: tuple[str, ...]
    recorded: tuple[str, ...]
    installers: tuple[str, ...]
    expected: tuple[_Expected, ...]
    unmarked: tuple[str, ...]


@cache
def _table() -> _Table:
    return load_table(Path(__file__).with_suffix(".yaml"), _Table)


class Makers:
    """Classifies managers under one policy, each name once."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._known: dict[str, Maker] = {}

    def maker(self, entry: Entry | None) -> Maker:
        if entry is None:
            return Maker.UNKNOWN
        if entry.manager not in self._known:
            self._known[entry.manager] = self._classify(entry.manager)
        return self._known[entry.manager]

    def creation(self, ownership: Ownership) -> Entry | None:
        """The entry that most likely made the object. managedFields do not say which came first."""
        entries = [e for e in ownership.entries if not e.subresource and not e.is_servers]
        if len(entries) == 1:
            return entries[0]
        return max(entries, key=self._likelihood, default=None)

    def controllers(self, ownership: Ownership, ref: Ref) -> list[str]:
        """The unknown managers that behave as a controller does on this object."""
        return [
            entry.manager
            for entry in ownership.entries
            if self.maker(entry) is Maker.UNKNOWN
            and (
                entry.writes_status
                or (ref.group, ref.kind) == ("coordination.k8s.io", "Lease")
                or any(ownership.find(entry, path) is not None for path in _CONTROLLERS_FIELDS)
            )
        ]

    def _likelihood(self, entry: Entry) -> tuple[bool, bool, int]:
        table, deployers = _table(), (Maker.RECORDED_DEPLOYER, Maker.DEPLOYER)
        creates = entry.manager in table.creators or self.maker(entry) in deployers
        content = {name: part for name, part in entry.fields.items() if name != "f:status"}
        return creates, entry.manager not in table.editors, _size(content)

    def _classify(self, manager: str) -> Maker:
        actor, table = actor_named(manager, self._policy), _table()
        if actor == "person":
            return Maker.PERSON
        if any_glob(table.recorded, manager):
            return Maker.RECORDED_DEPLOYER
        if actor == "deployer":
            return Maker.DEPLOYER
        is_known = actor == "controller" or any_glob(table.installers, manager)
        if is_known or is_named_like_controller(manager, self._policy):
            return Maker.CONTROLLER
        return Maker.UNKNOWN


def is_expected(ref: Ref, obj: Object, maker: Maker) -> bool:
    """Whether the cluster or a deployer makes such an object for itself."""
    return any(
        (row.even_by_hand or maker is not Maker.PERSON)
        and _has_any(labels_of(obj), row.labels)
        and _has_any(annotations_of(obj), row.annotations)
        and any_glob(row.names, ref.name)
        and any_glob(row.namespaces, ref.namespace)
        for row in _rows_for(ref.group, ref.kind)
    )


def is_deployed_unmarked(ref: Ref) -> bool:
    """Whether deployers make objects of this kind that they neither mark nor record."""
    return kind_matches(_table().unmarked, ref.group, ref.kind)


@lru_cache(maxsize=1024)
def _rows_for(group: str, kind: str) -> tuple[_Expected, ...]:
    return tuple(row for row in _table().expected if kind_matches(row.kinds, group, kind))


def _has_any(present: dict[str, str], keys: tuple[str, ...]) -> bool:
    return not keys or any(key in present for key in keys)


def _size(fields: FieldSet) -> int:
    return sum(1 + _size(part) for part in fields.values() if isinstance(part, dict))
