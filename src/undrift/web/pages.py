"""The routes that people read: the overview, and one object."""

import contextlib
import hashlib
import secrets
import threading
from collections.abc import Sequence

from flask import Blueprint, Response, abort, g, render_template, request

from undrift.daemon.view import View
from undrift.model.errors import UndriftError
from undrift.model.history import Episode, HistoryQuery
from undrift.model.scrub.output import scrubbed
from undrift.model.times import now
from undrift.web.causes import shown_causes
from undrift.web.filters import Filters
from undrift.web.latest import Latest
from undrift.web.object_page import object_page
from undrift.web.overview import (
    Overview,
    by_cluster,
    new_troubles,
    stale,
)
from undrift.web.paging import asked_page
from undrift.web.trend import SPANS, trend

_APPS, _OBJECTS = 12, 30
_STALE_NOTICES = 5
# A page is sent again after this long even if the report is the same, because it shows ages.
_REFRESH_SECONDS = 10
# An object's page may wait for its cluster. This leaves some of the server's threads for probes.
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
        period = at.timestamp() // _REFRESH_SECONDS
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
        errors, reasons = new_troubles(whole, g.stale[:_STALE_NOTICES])
        return render_template(
            "overview.html",
            whole=whole,
            filters=filters,
            apps=asked_page(apps, _APPS, "apps"),
            resources=asked_page(resources, _OBJECTS),
            stale_notices=g.stale[:_STALE_NOTICES],
            errors=asked_page(errors, 5, "errors"),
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
            return object_page(view, arguments)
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
