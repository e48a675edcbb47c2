"""The Flask application: its routes, the checks before them, and the headers after."""

from collections.abc import Sequence

from flask import Flask, abort, g, jsonify, make_response, render_template, request
from werkzeug import Response
from werkzeug.exceptions import HTTPException, InternalServerError, ServiceUnavailable

from undrift.daemon.logs import log
from undrift.daemon.view import View
from undrift.model.errors import UndriftError, bug
from undrift.model.scrub.output import scrub_document, scrubbed
from undrift.web import markup
from undrift.web.access import Access
from undrift.web.address import is_expected_host
from undrift.web.api import api, probes
from undrift.web.extension import Proxy, extension
from undrift.web.pages import pages
from undrift.web.sign_in import refusal, signing

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# Every other route needs the token, so a new one is closed until it is named here.
_OPEN = {"static", "signing.form", "signing.sign_in", "signing.sign_out"}


def application(
    view: View,
    *,
    token: str | None,
    arguments: Sequence[str],
    allowed_hosts: Sequence[str] = (),
    proxy: Proxy | None = None,
    private_metrics: bool = False,
) -> Flask:
    app = Flask(__name__)
    app.config["PROVIDE_AUTOMATIC_OPTIONS"] = False
    markup.install(app)
    access = Access(token) if token else None
    for routes in (
        probes(view),
        api(view),
        pages(view, arguments),
        extension(view, proxy, arguments),
    ):
        app.register_blueprint(routes)
    if access:
        app.register_blueprint(signing(access))

    # Argo CD's proxy forwards any path, and the metrics name every app.
    open_routes = _OPEN if proxy or private_metrics else {*_OPEN, "api.metrics"}

    @app.before_request
    def check_access() -> Response | None:
        if request.blueprint == "probes":
            return None
        if not is_expected_host(request.headers.get("Host", ""), allowed_hosts):
            abort(403, "undrift does not answer to this host name: add it with --allowed-host.")
        if request.blueprint == "extension":
            return None  # It has a token of its own.
        if access is None or request.endpoint is None or request.endpoint in open_routes:
            return None
        g.signed_in = access.admits_request()
        return None if g.signed_in else refusal()

    app.after_request(_with_headers)
    app.after_request(_scrub_page)
    app.register_error_handler(HTTPException, _error_page)
    app.register_error_handler(Exception, _failure_page)
    return app


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    if response.status_code == 401:
        response.headers["WWW-Authenticate"] = 'Bearer realm="undrift"'
    return response


def _scrub_page(response: Response) -> Response:
    """Masks any Secret value that is left in a finished page. JSON is scrubbed before encoding."""
    if response.mimetype == "text/html":
        response.set_data(scrub_document(response.get_data(as_text=True)))
    return response


def _error_page(error: HTTPException) -> Response:
    for_program = request.path.startswith("/api/") or request.blueprint in ("api", "extension")
    body = (
        jsonify(error=scrubbed(error.description))
        if for_program
        else render_template("error.html", error=error)
    )
    response = make_response(body, error.code or 500)
    response.headers.update([pair for pair in error.get_headers() if pair[0] != "Content-Type"])
    return response


def _failure_page(error: Exception) -> Response:
    """Answers after an exception. A bug is logged by its place, as its text may hold a Secret."""
    if isinstance(error, UndriftError):
        return _error_page(ServiceUnavailable(str(error)))
    log("error", "a request failed", route=request.endpoint, error=bug(error))
    return _error_page(
        InternalServerError("This is a bug in undrift. Its log says where: please report it.")
    )
