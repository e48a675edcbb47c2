"""Who may read: the bearer of the token, or a browser that signed in with it."""

import hashlib
import hmac
import re
from datetime import timedelta

from flask import Blueprint, abort, redirect, render_template, request
from werkzeug import Response
from werkzeug.exceptions import Unauthorized

from undrift.model.times import now
from undrift.web.markup import link

_SESSION = timedelta(hours=12)
_OWN_PAGE = re.compile(r"\./(object)?(\?[!-~]*)?")


class Gate:
    """Checks tokens and sessions. A session is a signed expiry, so every replica accepts it."""

    def __init__(self, token: str) -> None:
        self._token = _digest(token)
        # Stretched, so that a stolen cookie is a slow way to guess a weak token.
        self._key = hashlib.pbkdf2_hmac("sha256", self._token, b"undrift session", 100_000)
        # Ports share cookies, so each token has a cookie name of its own.
        self.cookie = f"undrift-{self._signature('name')[:6]}"

    def is_token(self, text: str) -> bool:
        return hmac.compare_digest(_digest(text), self._token)

    def admits_request(self) -> bool:
        if self.is_token(_bearer()):
            return True
        expiry, _, signature = request.cookies.get(self.cookie, "").partition(".")
        signed = hmac.compare_digest(_digest(signature), _digest(self._signature(expiry)))
        return signed and expiry.isdecimal() and int(expiry) > now().timestamp()

    def session(self) -> str:
        expiry = str(int((now() + _SESSION).timestamp()))
        return f"{expiry}.{self._signature(expiry)}"

    def _signature(self, text: str) -> str:
        return hmac.new(self._key, text.encode(errors="replace"), "sha256").hexdigest()


def bears(token: str) -> bool:
    """Whether the request has this bearer token."""
    return hmac.compare_digest(_digest(_bearer()), _digest(token))


def _bearer() -> str:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    return given if scheme.lower() == "bearer" else ""


def _digest(text: str) -> bytes:
    """Hashes the text, so that the time of a comparison shows neither its content nor length."""
    return hashlib.sha256(text.strip().encode(errors="replace")).digest()


def refusal() -> Response:
    """Refuses a request: a browser is sent to the form, and a program is told what it lacks."""
    if request.blueprint == "pages" and "text/html" in request.headers.get("Accept", ""):
        return redirect(link("sign-in", next=f".{request.full_path}".removesuffix("?")), 303)
    raise Unauthorized('A token is needed: send the header "Authorization: Bearer TOKEN".')


def signing(gate: Gate) -> Blueprint:
    routes = Blueprint("signing", __name__)

    @routes.before_request
    def own_forms_only() -> None:
        site = request.headers.get("Sec-Fetch-Site", "same-origin")
        if request.method == "POST" and site != "same-origin":
            abort(403, "This form was sent from another site.")

    @routes.get("/sign-in")
    def form() -> str:
        return render_template("sign_in.html", next=_next_page(), refused=False)

    @routes.post("/sign-in")
    def sign_in() -> Response | tuple[str, int]:
        if not gate.is_token(request.form.get("token", "")):
            page = render_template("sign_in.html", next=_next_page(), refused=True)
            return page, 401
        response = redirect(_next_page(), 303)
        response.set_cookie(
            gate.cookie,
            gate.session(),
            max_age=_SESSION,
            httponly=True,
            # Strict would sign out whoever follows a link from an alert.
            samesite="Lax",
            # TLS ends at a proxy, so only the browser knows whether there is any.
            secure=request.headers.get("Origin", "").startswith("https://"),
        )
        return response

    @routes.post("/sign-out")
    def sign_out() -> Response:
        response = redirect(link("sign-in"), 303)
        response.delete_cookie(gate.cookie, httponly=True, samesite="Lax")
        return response

    return routes


def _next_page() -> str:
    wanted = request.values.get("next", "")
    return wanted if _OWN_PAGE.fullmatch(wanted) else "./"
