"""Checks for the first question: is the desired state what was deployed?"""

import re
from collections.abc import Callable, Sequence
from datetime import timedelta

from undrift.compare.canonical import canonical
from undrift.compare.difference import differences
from undrift.compare.engine import problems_of
from undrift.compare.findings import Drift
from undrift.compare.keys import keyed
from undrift.compare.validation import Problem
from undrift.compare.writers import Writer
from undrift.heal.changes import Change, Creation, Repair, Revelation, Revert, TakeBack
from undrift.heal.deployers import app_method
from undrift.heal.evidence.facts import Upcoming
from undrift.heal.revert_fields import touches
from undrift.model.objects import LAST_APPLIED, Ref, annotations_of
from undrift.model.paths import ABSENT, is_within, key_text, value_at
from undrift.scan.record import record_of
from undrift.sources.write_policy import Ground, Objection

# Argo CD compares every app at least each three minutes, unless it is set up otherwise.
_DEPLOYER_PERIOD = timedelta(minutes=10)
_MASK = re.compile(r"\+{8}")


def objected(ground: Ground) -> Callable[[Change, Sequence[Objection]], str | None]:
    """The check for a deployer's objections of one ground."""

    def check(change: Change, objections: Sequence[Objection]) -> str | None:
        reason = next((each.message for each in objections if each.ground == ground), None)
        if not (reason and ground == "sync-window" and isinstance(change, TakeBack)):
            return reason
        # A bad heal need not stand until the window ends.
        return None if change.named else f"{reason}; to insist, undo with --only {change.ref}"

    return check


def not_opted_in(change: Repair) -> str | None:
    status = change.target.app.status
    # An app without self-heal only shows a revealed field, until a person syncs it.
    if not (status.self_heal or isinstance(change, Revelation)):
        return (
            "its app does not opt in, by selfHeal or driftDetection: set that, or run undrift heal"
        )
    if change.action == "delete" and not status.prune:
        return "its app does not have prune on: run undrift heal --prune"
    return None


def first_sync(_: Repair, awaited: bool) -> str | None:
    return "its app awaits its first sync to this destination: sync it" if awaited else None


def changed(change: Change) -> str | None:
    return change.conflict


def broken_ignore_rule(change: Revert) -> str | None:
    failed = (w.message for w in change.result.report.warnings if w.type == "ignore-rule")
    return next((f"an ignore rule may cover this, so correct it first: {m}" for m in failed), None)


def masked(change: Revert | Creation) -> str | None:
    if not change.result.resolved.source.masked or change.value is ABSENT:
        return None
    if change.path[:1] in ((), ("data",)) or _MASK.search(key_text(change.value)):
        return (
            "Argo CD's API masks this Secret's values: sync it in Argo CD, or drop --argocd-server"
        )
    return None


def encrypted(change: Revert | Creation) -> str | None:
    if change.result.resolved.source.encrypted:
        return "Git holds it encrypted, and undrift decrypts nothing: deploy the app again"
    return None


def paused(change: Repair) -> str | None:
    mark = change.live and change.target.app.object_options(change.live).paused
    return f"it has {mark}, so its deployer leaves it alone: remove that first" if mark else None


def variable(_: Revert | Creation, app: str | None) -> str | None:
    if app is None:
        return None
    return f"its deployer fills in the ${{variable}} here, and the files do not: heal it with {app}"


def volatile(change: Revert | Creation) -> str | None:
    source = change.result.resolved.source
    if change.drift.volatile if isinstance(change, Revert) else source.volatile:
        return (
            "its chart makes up or looks up a value here, so the deployed one is not known: "
            "deploy the app again, or set the value in Git"
        )
    return None


def typo(change: Revert | Creation) -> str | None:
    """Refuses to write where Git has an unknown key.

    A misspelt or misplaced key looks like a field that Git no longer wants.
    """
    result = change.result
    if all(warning.type != "unknown-field" for warning in result.report.warnings):
        return None
    problems = problems_of(result.resolved.source, result.shape)
    if isinstance(change, Creation):
        insists, way = change.named, "name this object with --only"
    else:
        problems = [problem for problem in problems if _bears_on(problem, change)]
        insists = change.drift.finding.id in change.selection.only
        way = "name this finding's id with --only"
    return f"{problems[0].message}; correct Git, or {way}" if problems and not insists else None


def render_mismatch(_: Repair, wrong: Ref | None) -> str | None:
    if wrong is None:
        return None
    return (
        f"undrift's render of {wrong} is not what was deployed, so the rest may not be either: "
        "see that object in undrift diff, or choose the desired state with --revision"
    )


def never_deployed_field(change: Revert) -> str | None:
    """Refuses to add a field that a running deployer does not miss.

    A server-side apply keeps no record of what it once set, so a field that only undrift's render
    has looks as if someone had removed it. But the deployer notices a real removal within seconds.
    """
    drift, record = change.drift, record_of(change.target)
    if change.named or not (_is_unset(drift) and record and record.compared_at):
        return None
    # A client-side apply does keep a record, and the scan has checked the render against it.
    method = app_method(change.result)
    if method and method.last_applied and LAST_APPLIED in annotations_of(change.live):
        return None
    ids = {drift.finding.id, *drift.finding.linked}
    whole = [each for each in change.result.drifts if each.finding.id in ids]
    # Someone has put another value in its place, which shows that it was there.
    written = (d for d in whole if d.difference.live is not ABSENT and d.finding.managers)
    if any(each.writer is not Writer.DEPLOYER for each in written):
        return None
    is_running = abs(change.now - record.compared_at) <= _DEPLOYER_PERIOD
    if not is_running or record.objects.get(change.ref) != "synced":
        return None
    naming = " ".join(f"--only {each.finding.id}" for each in whole if _is_unset(each))
    return (
        "its deployer calls it in sync without this field, so undrift's render may not be what "
        "was deployed: if the field was only just removed, heal again; to insist, "
        f"pass {naming}"
    )


def _is_unset(drift: Drift) -> bool:
    """Whether a declared field is absent, or holds a value that nobody wrote, as a default is."""
    finding = drift.finding
    is_default = finding.type == "changed" and drift.difference.form == "value"
    return drift.declared and (finding.type == "removed" or (is_default and not finding.managers))


def newer_commit(change: Repair, upcoming: Upcoming | None) -> str | None:
    if upcoming is None:
        return None
    newer = upcoming.manifest
    if isinstance(change, Revert):
        shape, own = change.result.shape, change.drift.difference
        live = canonical(change.live, shape)
        agrees = newer is not None and not any(
            touches(own, other) for other in differences(canonical(newer, shape), live, shape)
        )
    else:
        agrees = (newer is None) == (change.action == "create")
    if agrees:
        return (
            "a newer commit agrees with the cluster here: sync the app, "
            "or choose the commit to heal to with --revision"
        )
    return None


def _bears_on(problem: Problem, change: Revert) -> bool:
    manifest, path = change.result.resolved.source.manifest, change.path
    parent = keyed(manifest, problem.path[:-1], change.result.shape)
    if change.drift.declared:
        # The value is written without the key: a Role's rule, say, without its resourceNames.
        return is_within(parent, path)
    beside = is_within(path, parent) and len(path) > len(parent)
    undeclared = beside and value_at(manifest, path[: len(parent) + 1]) is ABSENT
    # A key at the wrong depth leaves what the deployer once wrote anywhere in the object.
    return undeclared or change.drift.finding.actor == "deployer"
