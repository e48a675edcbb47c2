"""Turns credentials into what a request carries, and renews them when they run out."""

import base64
import math
import threading
import time
from pathlib import Path

from msgspec import Struct

from undrift.cluster.endpoint import Endpoint
from undrift.model.errors import ClusterError

_REREAD_SECONDS = 60
# Requests that wait together share one failure, so a broken plugin runs once.
_FAILURE_SECONDS = 2


class Auth(Struct, frozen=True):
    """An Authorization header and a client certificate. Either may be empty."""

    authorization: str = ""
    certificate: bytes = b""
    key: bytes = b""

    def __repr__(self) -> str:
        return "Auth(***)"


class Login:
    """Keeps an endpoint's current Auth. Thread-safe. Raises ClusterError if there is none."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._lock = threading.Lock()
        self._auth, self._failure, self._expiry = Auth(), "", 0.0

    def auth(self, rejected: Auth | None = None) -> Auth:
        """Returns the Auth to send. If many threads report it as `rejected`, it is renewed once."""
        with self._lock:
            if time.time() >= self._expiry or (rejected is self._auth and not self._failure):
                try:
                    self._auth, self._expiry = self._obtain()
                    self._failure = ""
                except ClusterError as error:
                    self._failure, self._expiry = str(error), time.time() + _FAILURE_SECONDS
            if self._failure:
                raise ClusterError(f'cannot log in to "{self._endpoint.name}": {self._failure}')
            return self._auth

    def _obtain(self) -> tuple[Auth, float]:
        given = self._endpoint.credentials
        certificate = given.certificate or _read(given.certificate_file, "client certificate")
        key = given.key or _read(given.key_file, "client key")
        authorization = _bearer(self._token())
        if not authorization and (given.username or given.password):
            pair = f"{given.username}:{given.password}".encode()
            authorization = f"Basic {base64.b64encode(pair).decode()}"
        if given.oidc and not authorization:
            from undrift.cluster.oidc import id_token

            token, expiry = id_token(given.oidc)
            return Auth(_bearer(token), certificate, key), expiry
        if given.plugin and not (authorization or certificate):
            from undrift.cluster.plugin import run_plugin

            issued = run_plugin(given.plugin, self._endpoint)
            return Auth(_bearer(issued.token), issued.certificate, issued.key), issued.expiry
        rotates = given.token_file or given.certificate_file
        expiry = time.time() + _REREAD_SECONDS if rotates else math.inf
        return Auth(authorization, certificate, key), expiry

    def _token(self) -> str:
        given = self._endpoint.credentials
        try:
            token = _read(given.token_file, "token file").decode("utf-8-sig", "replace").strip()
        except ClusterError:
            if not given.token:
                raise
            return given.token
        if given.token_file and not (token or given.token):
            raise ClusterError(f"the token file {given.token_file} is empty")
        return token or given.token


def _bearer(token: str) -> str:
    token = token.strip()
    if not (token.isascii() and token.isprintable()):
        raise ClusterError("the token holds a line break or a character that no token has")
    return token and f"Bearer {token}"


def _read(path: str, what: str) -> bytes:
    try:
        return Path(path).read_bytes() if path else b""
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", "not a file name")
        raise ClusterError(f"cannot read the {what} {path}: {cause}") from None
