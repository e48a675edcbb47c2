"""Rates how much a difference matters."""

from functools import cache, lru_cache

from msgspec import Struct

from undrift.compare.difference import Difference
from undrift.compare.inside import nodes
from undrift.compare.patterns import covers, kind_matches, names
from undrift.compare.tables import load_table
from undrift.model.objects import Ref
from undrift.model.report import Severity

_LOW = ("**.metadata.labels", "**.metadata.annotations")
# In these maps the user chooses the keys, so a key called `image` is not a container's image.
_FREE_KEYS = (*_LOW, "data", "binaryData", "**.matchLabels", "**.nodeSelector", "spec.selector")


class _High(Struct, frozen=True, forbid_unknown_fields=True):
    """One row of `data/severity.yaml`, which describes the fields."""

    kinds: tuple[str, ...] = ("*",)
    paths: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    items: tuple[str, ...] = ()
    objects: bool = False


@cache
def _table() -> tuple[_High, ...]:
    return load_table("severity.yaml", tuple[_High, ...])


@lru_cache(maxsize=1024)
def _for_kind(group: str, kind: str) -> _High:
    rows = [row for row in _table() if kind_matches(row.kinds, group, kind)]
    return _High(
        paths=tuple(path for row in rows for path in row.paths),
        fields=tuple(name for row in rows for name in row.fields),
        items=tuple(path for row in rows for path in row.items),
        objects=any(row.objects for row in rows),
    )


def severity_of(ref: Ref, difference: Difference) -> Severity:
    """The severity of the worst thing in a difference, such as a new volume's hostPath."""
    high = _for_kind(ref.group, ref.kind)
    for node in nodes(difference):
        if covers(high.paths, node.trail) or (node.one_sided and names(high.items, node.trail)):
            return "high"
        if any(step in high.fields for step in node.trail) and not covers(_FREE_KEYS, node.trail):
            return "high"
    return "low" if covers(_LOW, difference.trail) else "medium"


def object_severity(ref: Ref) -> Severity:
    """The severity of a whole object that is Missing or Orphaned."""
    return "high" if _for_kind(ref.group, ref.kind).objects else "medium"
