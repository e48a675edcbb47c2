"""Who may read: the bearer of the token, or a browser that signed in with it."""

import hashlib
import hmac
import threading
from datetime import datetime, timedelta

from flask import request
from werkzeug.exceptions import TooManyRequests

from undrift.daemon.identity import state_folder
from undrift.model.times import now
from undrift.web.sessions import Sessions

# How many different wrong tokens are tried in a window, from one address and from all together.
_GUESS_WINDOW, _GUESSES_EACH, _GUESSES_IN_ALL = timedelta(minutes=1), 10, 1000


class Access:
    """Checks a request's token or session, and limits the guesses at the token."""

    def __init__(self, token: str) -> None:
        self._token = _digest(token)
        self._lock = threading.Lock()
        # Each wrong token counts once, so a client that repeats an old one locks nobody out.
        self._guesses: dict[tuple[str | None, bytes], datetime] = {}
        self.sessions = Sessions(self._token, state_folder() / "signed-out")

    def is_token(self, text: str) -> bool:
        """Past the limit it raises TooManyRequests even for the right token, to stop guessing."""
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
        has_session = self.sessions.accepts(request.cookies.get(self.sessions.cookie_name, ""))
        return has_session or bool(_bearer() and self.is_token(_bearer()))


def bears(token: str) -> bool:
    """Whether the request has this bearer token."""
    return hmac.compare_digest(_digest(_bearer()), _digest(token))


def _bearer() -> str:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    return given if scheme.lower() == "bearer" else ""


def _digest(text: str) -> bytes:
    """Hashes the text, so that the time of a comparison shows neither its content nor length."""
    return hashlib.sha256(text.strip().encode(errors="replace")).digest()
