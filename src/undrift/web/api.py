"""The routes that programs read: the report, metrics and probes."""

import hashlib

import msgspec
from flask import Blueprint, Response, request
from msgspec.structs import replace

from undrift.daemon.view import View
from undrift.model.scrub.output import scrub_document, scrubbed
from undrift.web.latest import Latest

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
        # The tag stays the same while only the time does not.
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

    @routes.get("/metrics")
    def metrics() -> Response:
        return Response(scrub_document(view.metrics().decode()), content_type=_PROMETHEUS)

    return routes


def unavailable(view: View) -> str | None:
    """Why the report cannot be trusted now. A partial or frozen one could read as "in sync"."""
    if not view.alive:
        return "undrift has stopped watching"
    return None if view.ready else "the first check is not over yet"


def _answer(good: bool, why_not: str | None) -> Response:
    return Response("ok\n" if good else f"{why_not}\n", 200 if good else 503, mimetype="text/plain")
