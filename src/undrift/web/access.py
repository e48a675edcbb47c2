"""Who may read: the bearer of the token, or a browser that signed in with it."""

import hashlib
import hmac
import re
import secrets
import threading
from datetime import datetime, timedelta

from flask import Blueprint, abort, redirect, render_template, request
from werkzeug import Response
from werkzeug.exceptions import TooManyRequests, Unauthorized

from undrift.model.times import now
from undrift.web.markup import link

_SESSION = timedelta(hours=12)
_OWN_PAGE = re.compile(r"\./(object)?(\?[!-~]*)?")
# How many different wrong tokens are tried in a window, from one address and from all together.
_GUESS_WINDOW, _GUESSES_EACH, _GUESSES_IN_ALL = timedelta(minutes=1), 10, 1000


class Gate:
    """Checks tokens and sessions. A session is a signed expiry, so every replica accepts it."""

    def __init__(self, token: str) -> None:
        self._token = _digest(token)
        self._lock = threading.Lock()
        # By address and digest, so a client that repeats an old token locks nobody out.
        self._guesses: dict[tuple[str | None, bytes], datetime] = {}
        self._signed_out: set[str] = set()
        # Stretched, so that a stolen cookie is a slow way to guess a weak token.
        self._key = hashlib.pbkdf2_hmac("sha256", self._token, b"undrift session", 100_000)
        # Ports share cookies, so each token has a cookie name of its own.
        self.cookie = f"undrift-{self._signature('name')[:6]}"

    def is_token(self, text: str) -> bool:
        """Raises TooManyRequests past the limit, even for the token, or guessing could go on."""
        address, digest, at = request.remote_addr, _digest(text), now()
        with self._lock:
            self._guesses = {g: t for g, t in self._guesses.items() if at - t < _GUESS_WINDOW}
            own = sum(source == address for source, _ in self._guesses)
            if own >= _GUESSES_EACH or len(self._guesses) >= _GUESSES_IN_ALL:
                raise TooManyRequests(
                    "Too many wrong tokens were tried. Wait a minute, and try again.",
                    retry_after=int(_GUESS_WINDOW.total_seconds()),
                )
            if hmac.compare_digest(digest, self._token):
                return True
            self._guesses.setdefault((address, digest), at)
            return False

    def admits_request(self) -> bool:
        return bool(self._own_session() or (_bearer() and self.is_token(_bearer())))

    def session(self) -> str:
        session = f"{int((now() + _SESSION).timestamp())}-{secrets.token_hex(8)}"
        return f"{session}.{self._signature(session)}"

    def end_session(self) -> None:
        """Refuses the request's session from now on, whoever has a copy of its cookie."""
        if session := self._own_session():
            with self._lock:
                self._signed_out = {session, *filter(_is_current, self._signed_out)}

    def _own_session(self) -> str | None:
        session, _, signature = request.cookies.get(self.cookie, "").partition(".")
        signed = hmac.compare_digest(_digest(signature), _digest(self._signature(session)))
        valid = signed and _is_current(session) and session not in self._signed_out
        return session if valid else None

    def _signature(self, text: str) -> str:
        return hmac.new(self._key, text.encode(errors="replace"), "sha256").hexdigest()


def _is_current(session: str) -> bool:
    expiry = session.partition("-")[0]
    return expiry.isdecimal() and int(expiry) > now().timestamp()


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
        gate.end_session()
        response = redirect(link("sign-in"), 303)
        response.delete_cookie(gate.cookie, httponly=True, samesite="Lax")
        return response

    return routes


def _next_page() -> str:
    wanted = request.values.get("next", "")
    return wanted if _OWN_PAGE.fullmatch(wanted) else "./"
