"""Prepares whole objects for display. Every one of them is masked."""

from collections.abc import Sequence
from typing import Any

from undrift.cluster.live import Live
from undrift.compare.canonical import canonical, without_defaults
from undrift.compare.difference import Difference, present
from undrift.compare.findings import Drift
from undrift.compare.masking import hidden_paths, masked, without_hidden
from undrift.model.line_diff import in_key_order
from undrift.model.objects import LAST_APPLIED, Object, Ref, identical
from undrift.model.paths import ABSENT, Key, Path, value_at, with_value
from undrift.model.report import MASK
from undrift.model.scrub.values import told_apart
from undrift.scan.results import ShownResult

_FIRST_FIELDS = ("apiVersion", "kind", "metadata")


def desired_view(checked: ShownResult) -> Object | None:
    """The manifest as written, with its final namespace. None for an orphan."""
    if checked.resolved is None:
        return None
    return masked(_hidden(checked.resolved.source.manifest, checked), *_versions(checked))


def live_view(live: Live, *others: Object, hidden: Sequence[Path] = ()) -> Object:
    """Returns the masked live object, without `managedFields` and last-applied.

    `others` are unmasked versions of the object, such as Git's, whose values must not show either.
    """
    obj = with_value(live.whole(), ("metadata", "managedFields"), ABSENT)
    obj = _remove(obj, ("metadata", "annotations", LAST_APPLIED), {})
    return _shown(without_hidden((), obj, hidden), *others)


def compared_views(checked: ShownResult) -> tuple[Object | None, Object | None]:
    """Returns the desired and the live object without defaults, differing only in the findings.

    A side that does not exist is None. Both are None for an object that could not be checked.
    """
    if checked.report.status == "Unknown":
        return None, None
    shape, versions = checked.shape, _versions(checked)
    source = checked.resolved and checked.resolved.source
    written = canonical(source.manifest, shape, defaults=False) if source else {}
    if checked.live is None:
        return masked(_headed(_hidden(written, checked)), *versions), None
    live = without_defaults(canonical(checked.live.body(), shape), shape)
    if source is None:
        return None, _shown(live, *versions)

    for drift in checked.drifts:
        live = _unfolded(live, drift.difference)
    desired = live
    for drift in sorted(checked.drifts, key=lambda drift: drift.difference.form == "order"):
        desired = _reverted(desired, drift, written)
    return _shown_apart(desired, live, checked)


def _shown_apart(desired: Object, live: Object, checked: ShownResult) -> tuple[Object, Object]:
    """Masks both sides, and marks each mask that hides a finding."""
    left, right = (_shown(_hidden(side, checked), *_versions(checked)) for side in (desired, live))
    for difference in (drift.difference for drift in checked.drifts):
        path = difference.path[: None if difference.form in ("value", "order") else -1]
        shown = value_at(left, path), value_at(right, path)
        marked = told_apart((value_at(desired, path), value_at(live, path)), shown)
        if marked != shown:
            left, right = with_value(left, path, marked[0]), with_value(right, path, marked[1])
    return left, right


def _hidden(obj: Object, checked: ShownResult) -> Object:
    """Masks the places of a version of the object whose desired values came from Secrets."""
    source = checked.resolved and checked.resolved.source
    shown: Object = without_hidden((), obj, hidden_paths(source, checked.shape) if source else ())
    return shown


def _versions(checked: ShownResult) -> list[Object]:
    if not checked.ref.is_secret:
        return []
    desired = [checked.resolved.source.manifest] if checked.resolved else []
    return [*desired, checked.live.body()] if checked.live else desired


def _shown(live: Object, *versions: Object) -> Object:
    """Masks an object. If a Secret was read without its values, its labels are masked too.

    Such a Secret has no `type`. A label may be a copy of a value, which cannot then be recognized.
    """
    shown = masked(_headed(live), *versions)
    if Ref.of(live).is_secret and not any("type" in obj for obj in (live, *versions)):
        for path in (("metadata", "labels"), ("metadata", "annotations")):
            if isinstance(values := value_at(shown, path), dict):
                shown = with_value(shown, path, dict.fromkeys(values, MASK))
    return shown


def _headed(obj: Object) -> Object:
    return {**{name: obj[name] for name in _FIRST_FIELDS}, **obj}


def _unfolded(live: Object, difference: Difference) -> Any:
    """Puts back a live value that was stripped as a default, if it is part of a finding."""
    if difference.form != "value" or difference.live is ABSENT:
        return live
    if difference.desired is ABSENT and value_at(live, difference.path) is not ABSENT:
        return live
    return with_value(live, difference.path, difference.live)


def _reverted(obj: Object, drift: Drift, written: Object) -> Any:
    difference, wanted = drift.difference, drift.wanted
    path = difference.path
    if difference.form == "order":
        return with_value(obj, path, _in_order(value_at(obj, path), wanted))
    if difference.form != "value":
        path = path[:-1]
        wanted = _reverted_items(present(value_at(obj, path), []), difference, wanted) or ABSENT
    elif difference.live is ABSENT and identical(wanted, difference.desired):
        wanted = present(value_at(written, path), wanted)
    if wanted is ABSENT:
        return _remove(obj, path, written)
    return with_value(obj, path, in_key_order(wanted, [value_at(obj, path)]))


def _reverted_items(items: list[Any], difference: Difference, wanted: Any) -> list[Any]:
    key = difference.path[-1]
    if not isinstance(key, Key):
        others = [item for item in items if not identical(item, difference.live)]
        return others if wanted is ABSENT else [*others, wanted]
    first = next((at for at, item in enumerate(items) if key.matches(item)), len(items))
    later = [item for item in items[first:] if not key.matches(item)]
    return [*items[:first], *present(wanted, []), *later]


def _in_order(items: list[Any], keys: list[Key]) -> list[Any]:
    """Reorders the items that `keys` pick, and leaves the others where they are."""
    picked = [at for key in keys for at, item in enumerate(items) if key.matches(item)]
    source = dict(zip(sorted(picked), picked, strict=True))
    return [items[source.get(at, at)] for at in range(len(items))]


def _remove(obj: Object, path: Path, written: Object) -> Any:
    """Removes `path`, and each parent that this leaves empty, unless Git has it empty too."""
    obj = with_value(obj, path, ABSENT)
    parent = path[:-1]
    if parent and value_at(obj, parent) in ({}, []) and value_at(written, parent) not in ({}, []):
        return _remove(obj, parent, written)
    return obj
