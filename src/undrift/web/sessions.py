"""Browser sessions. A cookie is a signed expiry, so every replica with the token accepts it."""

import hashlib
import hmac
import secrets
from datetime import timedelta
from pathlib import Path

from undrift.daemon.logs import log
from undrift.model.folders import write_private
from undrift.model.times import now

LIFETIME = timedelta(hours=12)
# What a sign-out's file holds. The session is refused whatever version the file has.
_SIGN_OUT = b'{"version": 1}\n'


class Sessions:
    """Thread-safe.

    A session that was ended has a file in `folder` until it would have expired. So it stays
    ended after a restart, and for every replica that has the same folder.
    """

    def __init__(self, secret: bytes, folder: Path) -> None:
        # Stretched, so that a stolen cookie is a slow way to guess a weak token.
        self._key = hashlib.pbkdf2_hmac("sha256", secret, b"undrift session", 100_000)
        self._folder = folder
        # The ended sessions whose file could not be written.
        self._unstored: set[str] = set()
        # Ports share cookies, so each token has a cookie name of its own.
        self.cookie_name = f"undrift-{self._signature('name')[:6]}"

    def begin(self) -> str:
        """Returns the cookie of a new session."""
        session = f"{int((now() + LIFETIME).timestamp())}-{secrets.token_hex(8)}"
        return f"{session}.{self._signature(session)}"

    def accepts(self, cookie: str) -> bool:
        session, _, signature = cookie.partition(".")
        expected = self._signature(session).encode()
        return (
            hmac.compare_digest(signature.encode(errors="replace"), expected)
            and _is_current(session)
            and session not in self._unstored
            and not (self._folder / session).exists()
        )

    def end(self, cookie: str) -> None:
        """Refuses the cookie from now on, whoever has a copy of it."""
        if not self.accepts(cookie):
            return
        session = cookie.partition(".")[0]
        try:
            write_private(self._folder / session, _SIGN_OUT)
            for file in self._folder.glob("[0-9]*"):
                if not _is_current(file.name):
                    file.unlink(missing_ok=True)
        except OSError as error:
            self._unstored.add(session)
            log("warning", "a restart will forget a sign-out", reason=str(error))

    def _signature(self, text: str) -> str:
        return hmac.new(self._key, text.encode(errors="replace"), "sha256").hexdigest()


def _is_current(session: str) -> bool:
    expiry = session.partition("-")[0]
    return expiry.isdecimal() and int(expiry) > now().timestamp()
