"""The Flask application: its routes, and the checks that come before them."""

import hmac
from collections.abc import Sequence

from flask import Flask, abort, request

from undrift.watch.view import View
from undrift.web.address import is_expected_host
from undrift.web.machines import api, probes


def application(
    view: View, *, token: str | None, arguments: Sequence[str], allowed_hosts: Sequence[str] = ()
) -> Flask:
    app = Flask(__name__)
    app.register_blueprint(probes(view))
    app.register_blueprint(api(view))

    @app.before_request
    def guard() -> None:
        if request.blueprint == "probes":
            return
        if not is_expected_host(request.headers.get("Host", ""), allowed_hosts):
            abort(403)
        given = request.headers.get("Authorization", "").encode()
        if token and request.path != "/metrics":
            if not hmac.compare_digest(given, f"Bearer {token}".encode()):
                abort(401)

    return app
