"""The page of one object, and what each of its tabs shows."""

from collections.abc import Callable, Sequence
from typing import Any

from flask import abort, render_template, request
from msgspec import Struct
from msgspec.structs import replace

from undrift.daemon.view import View
from undrift.heal.exposure import offered
from undrift.model.history import Episode
from undrift.model.objects import Ref
from undrift.model.report import Failure, Finding, Report, ResourceReport, by_change
from undrift.model.scrub.output import scrubbed
from undrift.report.ignoring import ignore_rule
from undrift.report.lines import yaml_lines
from undrift.report.values import line_diff
from undrift.scan.results import CheckResult, Orphaned
from undrift.scan.views import desired_view
from undrift.web.commands import Commands
from undrift.web.filters import worst_first
from undrift.web.limits import Limits, limits_of
from undrift.web.live import live_manifest, whole_orphan
from undrift.web.paging import asked_page
from undrift.web.sides import folded, side_by_side
from undrift.web.timeline import timeline

_ENTRIES, _LINES = 25, 1000


class _Card(Struct, frozen=True, kw_only=True):
    """One change: a finding with those that are linked to it, and what can be done about them."""

    findings: tuple[Finding, ...]
    limits: Limits
    ignore_rule: list[str]
    is_reordering: bool


def object_page(view: View, arguments: Sequence[str]) -> str:
    query = request.args
    ref = Ref(*(query.get(field, "") for field in Ref.__struct_fields__))
    cluster, tab = query.get("cluster", ""), query.get("tab", "findings")
    app = query.get("app") or None
    checked = view.inspect(cluster, app, ref)
    if checked is None:
        if not (episodes := view.history(cluster, ref)):
            abort(404, "undrift does not watch this object. It may have left Git and the cluster.")
        history = _history(view, cluster, app, episodes)
        return render_template("object/gone.html", ref=ref, last=episodes[0], **history)
    checked = replace(checked, report=scrubbed(checked.report))
    tabs: dict[str, Callable[[], dict[str, Any]]] = {
        "findings": lambda: _findings(checked, arguments),
        "diff": lambda: _diff(checked),
        "desired": lambda: _desired(checked),
        "live": lambda: _live(checked),
        "explained": lambda: {"entries": asked_page(checked.report.explained, _ENTRIES)},
        "history": lambda: _history(view, cluster, app, view.history(cluster, ref)),
    }
    if tab not in tabs:
        abort(404)
    return render_template(
        f"object/{tab}.html",
        resource=checked.report,
        app=checked.target.report,
        errors=scrubbed(_errors_about(checked.report, view.report())),
        warnings=scrubbed(view.report().warnings),
        tabs=list(tabs),
        tab=tab,
        line_diff=line_diff,
        **tabs[tab](),
    )


def _findings(checked: CheckResult, arguments: Sequence[str]) -> dict[str, Any]:
    changes = asked_page(by_change(worst_first(checked.report.findings)), _ENTRIES)
    drifts = {(drift.finding.path, drift.finding.id): drift for drift in checked.drifts}

    def card(findings: tuple[Finding, ...]) -> _Card:
        drift = drifts[findings[0].path, findings[0].id]
        return _Card(
            findings=findings,
            limits=limits_of(checked, findings[0].id),
            ignore_rule=ignore_rule(checked.ref, drift),
            is_reordering=drift.difference.form == "order",
        )

    return {
        "changes": changes,
        "cards": list(map(card, changes.items)),
        "object_limits": limits_of(checked),
        "commands": Commands(checked.report, checked.target.report, arguments, offered(checked)),
    }


def _diff(checked: CheckResult) -> dict[str, Any]:
    whole = whole_orphan(checked) if isinstance(checked, Orphaned) else checked
    rows = side_by_side(whole or checked)
    shown = rows if request.args.get("lines") == "all" else folded(rows)
    return {"rows": asked_page(shown, _LINES), "partial": whole is None}


def _desired(checked: CheckResult) -> dict[str, Any]:
    manifest = desired_view(checked)
    return {"lines": asked_page(yaml_lines(manifest, checked.shape) if manifest else [], _LINES)}


def _live(checked: CheckResult) -> dict[str, Any]:
    live = live_manifest(checked, request.args.get("version"))
    return {"live": live, "lines": asked_page(live.lines, _LINES)}


def _history(
    view: View, cluster: str, app: str | None, episodes: Sequence[Episode]
) -> dict[str, Any]:
    entries = asked_page(timeline(view, cluster, app, episodes), _ENTRIES)
    return {"entries": entries, "has_episodes": bool(episodes)}


def _errors_about(resource: ResourceReport, report: Report) -> list[Failure]:
    """The errors that may put an object's verdict in doubt, such as a failed render."""
    return [
        error
        for error in report.errors
        if error.app in (None, resource.app) and error.cluster in (None, resource.cluster)
    ]
