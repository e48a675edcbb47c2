"""The routes that people read: the overview, and one object."""

import contextlib
import hashlib
import secrets
import threading
from collections.abc import Callable, Sequence
from typing import Any

from flask import Blueprint, Response, abort, g, render_template, request
from msgspec.structs import replace

from undrift.daemon.view import View
from undrift.heal.exposure import offered
from undrift.model.errors import UndriftError
from undrift.model.history import Episode, HistoryQuery
from undrift.model.objects import Ref
from undrift.model.scrub.output import scrubbed
from undrift.model.times import now
from undrift.report.ignoring import ignore_rule
from undrift.report.lines import yaml_lines
from undrift.report.values import line_diff
from undrift.scan.results import CheckResult, Orphaned
from undrift.scan.views import desired_view
from undrift.web.causes import shown_causes
from undrift.web.commands import Commands
from undrift.web.latest import Latest
from undrift.web.limits import limits_of
from undrift.web.live import live_manifest, whole_orphan
from undrift.web.overview import (
    Filters,
    Overview,
    by_cluster,
    errors_about,
    stale,
    untold,
    worst_first,
)
from undrift.web.paging import Page
from undrift.web.sides import folded, side_by_side
from undrift.web.timeline import timeline
from undrift.web.trend import SPANS, trend

_APPS, _OBJECTS, _ENTRIES, _LINES = 12, 30, 25, 1000
_STALE_NOTICES = 5
# Ages and an object's status move on though the report does not.
_SECONDS_A_PAGE_HOLDS = 10
# An object's page may wait for its cluster. Fewer than the server's threads, so probes never do.
_OBJECTS_AT_ONCE = 5


def pages(view: View, arguments: Sequence[str]) -> Blueprint:
    routes = Blueprint("pages", __name__)
    latest = Latest(view, lambda: _overview(view))
    run = secrets.token_hex(8)
    slots = threading.Semaphore(_OBJECTS_AT_ONCE)

    @routes.before_request
    def unless_unchanged() -> Response | str | None:
        """Answers 304 if nothing has changed, because each page polls every few seconds."""
        at = now()
        g.freshness = scrubbed(list(view.freshness()))
        g.stale = stale(g.freshness, at)
        troubles = [(cluster.cluster, cluster.trouble) for cluster in g.stale]
        period = at.timestamp() // _SECONDS_A_PAGE_HOLDS
        state = run, view.generation, view.ready, view.alive, troubles, period
        g.edition = hashlib.sha256(ascii(state).encode()).hexdigest()[:16]
        if g.edition in request.if_none_match:
            return Response(status=304)
        if not view.alive:
            abort(503, "undrift has stopped watching, so nothing is known now. See its log.")
        return None if view.ready else render_template("starting.html")

    @routes.get("/")
    def overview() -> str:
        whole, filters = latest(), Filters.of(request.args)
        apps, resources = whole.select(filters)
        errors, reasons = untold(whole, g.stale[:_STALE_NOTICES])
        return render_template(
            "overview.html",
            whole=whole,
            filters=filters,
            apps=_page(apps, _APPS, "apps"),
            resources=_page(resources, _OBJECTS),
            stale_notices=g.stale[:_STALE_NOTICES],
            errors=_page(errors, 5, "errors"),
            reasons=reasons,
            trend=trend(view, request.args.get("span"), now()),
            spans=SPANS,
            by_cluster=by_cluster,
        )

    @routes.get("/object")
    def one_object() -> str:
        if not slots.acquire(blocking=False):
            abort(503, "Too many objects are being read at once. This page will try again.")
        try:
            return _object_page(view, arguments)
        finally:
            slots.release()

    return routes


def _overview(view: View) -> Overview:
    report, unfinished = view.report(), list[Episode]()
    if any(resource.status == "Unknown" for resource in report.resources):
        # The present is worth showing even if the history cannot be read.
        with contextlib.suppress(UndriftError):
            unfinished = [e for e in view.past(HistoryQuery(since=now())).episodes if not e.ended]
    return Overview(scrubbed(report), scrubbed(unfinished), shown_causes(view.differing()))


def _object_page(view: View, arguments: Sequence[str]) -> str:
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
        "explained": lambda: {"entries": _page(checked.report.explained, _ENTRIES)},
        "history": lambda: _history(view, cluster, app, view.history(cluster, ref)),
    }
    if tab not in tabs:
        abort(404)
    return render_template(
        f"object/{tab}.html",
        resource=checked.report,
        app=checked.target.report,
        errors=scrubbed(errors_about(checked.report, view.report())),
        warnings=scrubbed(view.report().warnings),
        tabs=list(tabs),
        tab=tab,
        line_diff=line_diff,
        **tabs[tab](),
    )


def _findings(checked: CheckResult, arguments: Sequence[str]) -> dict[str, Any]:
    findings = _page(worst_first(checked.report.findings), _ENTRIES)
    drifts = {drift.finding.path + drift.finding.id: drift for drift in checked.drifts}
    shown = [drifts[finding.path + finding.id] for finding in findings.items]
    return {
        "findings": findings,
        "rules": [ignore_rule(checked.ref, drift) for drift in shown],
        "reordered": [drift.difference.form == "order" for drift in shown],
        "limits": [limits_of(checked, finding.id) for finding in findings.items],
        "object_limits": limits_of(checked),
        "commands": Commands(checked.report, checked.target.report, arguments, offered(checked)),
    }


def _diff(checked: CheckResult) -> dict[str, Any]:
    whole = whole_orphan(checked) if isinstance(checked, Orphaned) else checked
    rows = side_by_side(whole or checked)
    shown = rows if request.args.get("lines") == "all" else folded(rows)
    return {"rows": _page(shown, _LINES), "partial": whole is None}


def _desired(checked: CheckResult) -> dict[str, Any]:
    manifest = desired_view(checked)
    return {"lines": _page(yaml_lines(manifest, checked.shape) if manifest else [], _LINES)}


def _live(checked: CheckResult) -> dict[str, Any]:
    live = live_manifest(checked, request.args.get("version"))
    return {"live": live, "lines": _page(live.lines, _LINES)}


def _history(
    view: View, cluster: str, app: str | None, episodes: Sequence[Episode]
) -> dict[str, Any]:
    entries = _page(timeline(view, cluster, app, episodes), _ENTRIES)
    return {"entries": entries, "has_episodes": bool(episodes)}


def _page(items: Sequence[Any], size: int, parameter: str = "page") -> Page[Any]:
    return Page(items, request.args.get(parameter, 1, type=int), size)
