"""Works out what takes one write back, given the object as it is now. It does no I/O."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.live import Live
from undrift.compare.canonical import canonical
from undrift.compare.difference import Difference, differences, present
from undrift.compare.engine import compare
from undrift.compare.findings import finding_id
from undrift.compare.links import links_among
from undrift.compare.masking import Mask
from undrift.compare.schema import Shape
from undrift.compare.severity import severity_of
from undrift.compare.sides import Context
from undrift.heal.journal import Write
from undrift.heal.last_applied import LAST_APPLIED_PATH
from undrift.heal.outcome import Verdict
from undrift.heal.retry import without_server_fields
from undrift.heal.revert_fields import restored, touches
from undrift.model.objects import Desired, Object, Origin
from undrift.model.paths import ABSENT, Path, format_path, parse_path, value_at, with_value
from undrift.model.policy import Policy
from undrift.model.report import Finding, FindingType
from undrift.model.times import parse_time
from undrift.scan.jq_paths import select_paths

# How far a creation time may be from the journal's, given a slow request and unequal clocks.
_SLACK = timedelta(minutes=2)
# What the server derives from a Job's uid, and refuses on any other Job.
_JOB_LABELS = ("controller-uid", "batch.kubernetes.io/controller-uid")
_MOVED = "it has changed again since the heal: set it yourself, or keep it"


class Reversal(Struct, frozen=True):
    """What takes a patch back. In its findings, `desired` is the value that comes back."""

    obj: Object
    findings: tuple[Finding, ...]
    # Those that stay, by the reason why.
    stopped: dict[Verdict, tuple[Finding, ...]]
    # Where a later undo of the same heal must not write again.
    settled: tuple[str, ...]


def reversal(
    write: Write,
    live: Object,
    shape: Shape,
    judge: Callable[[Difference, str | None], Verdict | None],
) -> Reversal:
    """Works out which fields of a patch can be taken back.

    `judge` is asked about each field, and is told if it has changed again since the heal. Linked
    fields are taken back together or not at all, so a later edit that is linked to one stops it.
    """
    before, after = write.intent.before, write.reply or write.intent.after
    assert before
    assert after
    old, healed, current = (canonical(obj, shape) for obj in (before, after, live))
    made = [d for d in differences(old, healed, shape) if _place(d) not in write.undone_paths]
    since = differences(healed, current, shape)
    found = differences(old, current, shape)
    ours = {at for at, each in enumerate(found) if any(touches(each, other) for other in made)}
    links, verdicts = links_among(found, current), dict[int, Verdict | None]()
    for at in sorted(ours):
        moved = any(_conflicts_with(other, found[at], made) for other in since)
        verdicts[at] = judge(found[at], _MOVED if moved or not ours.issuperset(links[at]) else None)
    judged: dict[Verdict | None, list[Difference]] = {}
    for at in verdicts:
        verdict = next(filter(None, map(verdicts.get, (at, *links[at]))), None)
        judged.setdefault(verdict, []).append(found[at])
    changes = judged.pop(None, [])
    staying = [difference for group in judged.values() for difference in group]
    obj = restored(live, before, shape, changes)
    annotation = [value_at(version, LAST_APPLIED_PATH) for version in (before, after, live)]
    if changes and annotation[0] != annotation[1] == annotation[2]:
        obj = with_value(obj, LAST_APPLIED_PATH, annotation[0])
    mask = Mask(
        write.intent.ref, before, after, live, hidden=list(map(parse_path, write.intent.hidden))
    )
    return Reversal(
        obj,
        tuple(_finding(write, difference, mask) for difference in changes),
        {why: tuple(_finding(write, d, mask) for d in ds) for why, ds in judged.items() if why},
        tuple(_place(d) for d in made if not any(touches(d, other) for other in staying)),
    )


def _conflicts_with(later: Difference, difference: Difference, made: list[Difference]) -> bool:
    ours = (other for other in made if touches(other, difference))
    return touches(later, difference) or any(touches(later, other) for other in ours)


def _place(difference: Difference) -> str:
    """Names a difference for the journal. A member of a set is named by value, not by index."""
    return format_path(difference.unit or () if difference.form == "member" else difference.path)


def _finding(write: Write, difference: Difference, mask: Mask) -> Finding:
    shown: tuple[Any, ...] = (difference.desired, difference.live)
    if difference.form == "order":
        shown = tuple([format_path((key,)) for key in keys] for keys in shown)
    else:
        shown = mask.pair(difference.path, *shown)
    ref = write.intent.ref
    one_sided: FindingType = "added" if difference.desired is ABSENT else "removed"
    return Finding(
        id=finding_id(write.intent.cluster.name, ref, _place(difference)),
        type=one_sided if difference.one_sided else "changed",
        severity=severity_of(ref, difference),
        path=format_path(difference.path),
        desired=present(shown[0], None),
        live=present(shown[1], None),
    )


def is_the_one_created(write: Write, live: Live) -> bool:
    """Whether the heal created this very object, by its uid or else by its creation time."""
    if write.reply:
        return bool(live.uid == write.reply["metadata"].get("uid"))
    sent = parse_time(write.intent.time)
    born = parse_time(live.body()["metadata"].get("creationTimestamp"))
    return bool(sent and born and abs(born - sent) <= _SLACK)


def changes_from(model: Object, live: Live, shape: Shape, policy: Policy) -> list[str]:
    """Where `live` differs from `model`. What controllers did does not count, unless it is data."""
    body, strict = live.body(), replace(policy, ignore_differences=())
    context = Context(cluster="", select=select_paths, policy=strict)
    source = Desired(model, Origin("the journal"))
    drifts = compare(source, body, live.managed_fields, shape, context).drifts
    found = differences(canonical(model, shape), canonical(body, shape), shape)
    data = (d for d in found if d.path[0] in ("data", "binaryData"))
    return [format_path(d.path) for d in (*(drift.difference for drift in drifts), *data)]


def forms_to_recreate(pruned: Object) -> list[Object]:
    """Gives the manifests to try for a pruned object, the best first.

    A Service asks for its old addresses, which another may have taken by now.
    """
    obj = without_server_fields(pruned)
    kind = obj["apiVersion"], obj["kind"]
    if kind == ("batch/v1", "Job") and value_at(obj, ("spec", "manualSelector")) is not True:
        holders = (("metadata", "labels"), ("spec", "template", "metadata", "labels"))
        labels = [(*holder, label) for holder in holders for label in _JOB_LABELS]
        return [_without(obj, [("spec", "selector"), *labels])]
    if kind == ("v1", "Service") and value_at(obj, ("spec", "clusterIP")) not in ("None", ABSENT):
        unaddressed = _without(obj, [("spec", "clusterIP"), ("spec", "clusterIPs")])
        ports = range(len(obj["spec"].get("ports", ())))
        node_ports: list[Path] = [("spec", "ports", i, "nodePort") for i in ports]
        return [
            obj,
            unaddressed,
            _without(unaddressed, [*node_ports, ("spec", "healthCheckNodePort")]),
        ]
    return [obj]


def _without(obj: Object, paths: list[Path]) -> Object:
    for path in paths:
        obj = with_value(obj, path, ABSENT)
    return obj
