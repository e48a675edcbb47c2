"""The routes that programs read: the report, the history, metrics and probes."""

import hashlib

import msgspec
from flask import Blueprint, Response, request
from msgspec.structs import replace
from werkzeug.datastructures import MultiDict

from undrift.daemon.view import View
from undrift.model.errors import InputError
from undrift.model.history import HistoryQuery, parse_instant
from undrift.model.scrub.output import scrub_document, scrubbed
from undrift.model.times import now
from undrift.report.history import history_csv, history_text
from undrift.report.terminal import Paint
from undrift.web.latest import Latest

_HISTORY_PARAMETERS = ("since", "until", "app", "project", "manager", "user", "format")
_PROMETHEUS = "text/plain; version=0.0.4; charset=utf-8"


def probes(view: View) -> Blueprint:
    """The probes. They are open under any Host, because the kubelet carries no token."""
    routes = Blueprint("probes", __name__)

    @routes.get("/healthz")
    def healthz() -> Response:
        return _answer(view.alive, "undrift has stopped watching")

    @routes.get("/readyz")
    def readyz() -> Response:
        return _answer(unavailable(view) is None, unavailable(view))

    return routes


def api(view: View) -> Blueprint:
    routes = Blueprint("api", __name__)

    def encode() -> tuple[bytes, str]:
        shown = scrubbed(view.report())
        # The tag leaves out the report's time, so it changes only with the content.
        timeless = msgspec.json.encode(replace(shown, time=None))
        return msgspec.json.encode(shown), hashlib.sha256(timeless).hexdigest()[:32]

    encoded = Latest(view, encode)

    @routes.get("/api/v1/report")
    def report() -> Response:
        if why := unavailable(view):
            body = msgspec.json.encode({"error": why})
            return Response(body, 503, {"Retry-After": "2"}, mimetype="application/json")
        body, tag = encoded()
        response = Response(body, mimetype="application/json")
        response.set_etag(tag)
        response.make_conditional(request)
        return response

    @routes.get("/api/v1/history")
    def history() -> Response:
        try:
            query, output = _history_query(request.args)
        except InputError as error:
            body = msgspec.json.encode({"error": str(error)})
            return Response(body, 400, mimetype="application/json")
        found = scrubbed(view.past(query))
        if output == "csv":
            return Response(history_csv(found), mimetype="text/csv")
        if output == "text":
            lines = history_text(found, Paint(), now())
            return Response("".join(f"{line}\n" for line in lines), mimetype="text/plain")
        return Response(msgspec.json.encode(found), mimetype="application/json")

    @routes.get("/metrics")
    def metrics() -> Response:
        return Response(scrub_document(view.metrics().decode()), content_type=_PROMETHEUS)

    return routes


def unavailable(view: View) -> str | None:
    """Why the report cannot be trusted now. A partial or frozen one could read as "in sync"."""
    if not view.alive:
        return "undrift has stopped watching"
    return None if view.ready else "the first check is not over yet"


def _history_query(given: MultiDict[str, str]) -> tuple[HistoryQuery, str]:
    """The query and the format. A misspelt filter is an error, because it would filter nothing."""
    if unknown := sorted(given.keys() - set(_HISTORY_PARAMETERS)):
        raise InputError(f'"{unknown[0]}" is no parameter: use {", ".join(_HISTORY_PARAMETERS)}')
    if (output := given.get("format", "json")) not in ("json", "csv", "text"):
        raise InputError(f'"{output}" is no format: use json, csv or text')
    since, until = (given.get(name) for name in ("since", "until"))
    query = HistoryQuery(
        since=parse_instant(since, now()) if since else None,
        until=parse_instant(until, now()) if until else None,
        apps=tuple(given.getlist("app")),
        projects=tuple(given.getlist("project")),
        managers=tuple(given.getlist("manager")),
        users=tuple(given.getlist("user")),
    )
    return query, output


def _answer(good: bool, why_not: str | None) -> Response:
    return Response("ok\n" if good else f"{why_not}\n", 200 if good else 503, mimetype="text/plain")
