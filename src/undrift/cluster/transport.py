"""Requests to one API server: credentials, time-outs, retries and the size of replies."""

import itertools
import random
import re
import ssl
import threading
import time
import zlib
from collections.abc import Callable, Mapping
from typing import Generic, NoReturn, TypeVar
from urllib.parse import quote, urlencode

import msgspec
from msgspec import Struct

from undrift.cluster.addresses import is_loopback, proxy_for, server_url
from undrift.cluster.credentials import Auth, Login
from undrift.cluster.endpoint import Endpoint, Impersonation
from undrift.cluster.errors import ApiError, NoReply, ReplyTooLarge, refusal
from undrift.cluster.http import Client, Headers, HttpError, NotConnected, Response
from undrift.cluster.tls import tls_context
from undrift.model.errors import ClusterError
from undrift.model.limits import MAX_REPLY_BYTES, format_size
from undrift.model.regex import regex

T = TypeVar("T")

BROKEN = (HttpError, zlib.error)
# What a decoder raises. The text may quote the reply, so it is never shown.
UNREADABLE = (msgspec.DecodeError, ValueError, RecursionError)

_ATTEMPTS = 5
_ATTEMPTS_WHEN_TOLD_TO_WAIT = 11
_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 30
_LONGEST_WAIT = 60
# For this long, a server that could not be reached is not tried again.
_OUTAGE_SECONDS = 2
_WARNING = regex(r'299 \S+ "((?:[^"\\]|\\.)*)"')


class Request(Struct, frozen=True):
    """A request to an API server. Empty values in `query` are left out."""

    method: str
    path: str
    query: Mapping[str, str] = {}
    headers: Mapping[str, str] = {}
    body: bytes | None = None
    # The time for the whole reply, if it is not the endpoint's.
    seconds: float | None = None

    @property
    def is_write(self) -> bool:
        return self.method != "GET" and self.query.get("dryRun") != "All"

    def __repr__(self) -> str:
        return f"{self.method} {self.path}"


class Reply(Struct, Generic[T], frozen=True):
    """A successful reply."""

    value: T
    warnings: tuple[str, ...]
    etag: str


class _Retryable(Exception):
    """A failure that may pass if the request is repeated. `pause` is the server's Retry-After."""

    def __init__(self, error: ClusterError, pause: float | None = None, down: bool = False) -> None:
        self.error, self.pause, self.down = error, pause, down


class Transport:
    """Sends requests, and retries those that may be sent twice. Thread-safe.

    Every failure is a ClusterError. A write is sent again only if the server refused it.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint, self._url = endpoint, server_url(endpoint)
        self.server = self._url.geturl()
        self.label = f'"{endpoint.name}" at {self.server}'
        self._proxy = proxy_for(endpoint)
        self._impersonation = _impersonation_headers(endpoint.impersonation)
        self._local = is_loopback(self._url)
        # Credentials never cross a network in the clear.
        confidential = self._url.scheme == "https" or (self._local and not self._proxy)
        self._login = Login(endpoint) if confidential else None
        self._clients: dict[tuple[bytes, bytes], Client] = {}
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._reached = False
        self._outage = (0.0, "")

    def fetch(self, request: Request, parse: Callable[[bytes], T]) -> Reply[T]:
        """Sends a request and parses its reply. Any status but 2xx is an ApiError.

        A body that `parse` rejects counts as cut short.
        """

        def read(response: Response) -> Reply[T]:
            value = parse(self._body(request, response))
            return Reply(value, _warnings(response), response.header("ETag"))

        return self._with_retries(request, read)

    def stream(self, request: Request) -> Response:
        """Sends a request, and returns its reply with the body unread. The caller closes it."""
        return self._with_retries(request, lambda response: response)

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            for client in self._clients.values():
                client.close()

    def _with_retries(self, request: Request, read: Callable[[Response], T]) -> T:
        waited = 0.0
        for attempt in itertools.count(1):
            until, why = self._outage
            if time.monotonic() < until:
                raise ClusterError(why)
            try:
                return self._authenticated(request, read)
            except _Retryable as retryable:
                failure = retryable
            backoff = _FIRST_PAUSE * 2 ** min(attempt - 1, 3) * random.uniform(0.8, 1.2)
            pause = max(backoff, min(failure.pause or 0, _LONGEST_PAUSE))
            waited += pause
            attempts = _ATTEMPTS if failure.pause is None else _ATTEMPTS_WHEN_TOLD_TO_WAIT
            patience = min(_LONGEST_WAIT, 2 * self.endpoint.timeout or _LONGEST_WAIT)
            if attempt >= attempts or waited > patience or self._closed.wait(pause):
                break
        if failure.down:
            self._declare_down(failure.error)
        raise failure.error

    def _declare_down(self, error: ClusterError) -> NoReturn:
        self._outage = (time.monotonic() + _OUTAGE_SECONDS, str(error))
        raise error from None

    def _authenticated(self, request: Request, read: Callable[[Response], T]) -> T:
        auth = self._login.auth() if self._login else Auth()
        try:
            return self._attempt(request, auth, read)
        except ApiError as error:
            if error.status != 401 or not self._login:
                raise
            renewed = self._login.auth(rejected=auth)
            if renewed == auth:
                raise
        return self._attempt(request, renewed, read)

    def _attempt(self, request: Request, auth: Auth, read: Callable[[Response], T]) -> T:
        query = urlencode({name: value for name, value in request.query.items() if value})
        target = f"{request.path}?{query}" if query else request.path
        seconds = request.seconds or self.endpoint.timeout or None
        headers = self._headers(request, auth)
        try:
            response = self._client(auth).send(
                request.method, self.server + target, headers, request.body, seconds
            )
            self._reached = True
            if not 200 <= response.status < 300:
                self._refused(request, response)
            return read(response)
        except NotConnected as error:
            self._unreachable(error)
        except BROKEN as error:
            self._broken(request, error)
        except UNREADABLE:
            self._broken(
                request, ValueError("it is cut short, or not from a Kubernetes API server")
            )

    def _headers(self, request: Request, auth: Auth) -> Headers:
        usual = {"Accept": "application/json"}
        if not self._local:
            usual["Accept-Encoding"] = "gzip"
        if auth.authorization:
            usual["Authorization"] = auth.authorization
        return [*{**usual, **request.headers}.items(), *self._impersonation]

    def _client(self, auth: Auth) -> Client:
        key = (auth.certificate, auth.key)
        with self._lock:
            if self._closed.is_set():
                raise ClusterError(f"the connection to {self.label} was closed")
            if key not in self._clients:
                # The previous certificate's requests may still be under way; older ones are not.
                for old in list(self._clients)[:-1]:
                    self._clients.pop(old).close()
                tls = tls_context(self.endpoint, auth) if self._url.scheme == "https" else None
                name = self.endpoint.tls_server_name
                self._clients[key] = Client(self._proxy, tls, tls_name=name)
            return self._clients[key]

    def _body(self, request: Request, response: Response) -> bytes:
        chunks, size = [], 0
        packed = response.header("Content-Encoding") == "gzip"
        unpack = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress if packed else None
        try:
            for chunk in response.chunks():
                chunks.append(unpack(chunk, MAX_REPLY_BYTES + 1 - size) if unpack else chunk)
                size += len(chunks[-1])
                if size > MAX_REPLY_BYTES:
                    failure = NoReply if request.is_write else ReplyTooLarge
                    limit = format_size(MAX_REPLY_BYTES)
                    raise failure(f"the reply of {self.label} to {request} is larger than {limit}")
        finally:
            response.close()
        return b"".join(chunks)

    def _refused(self, request: Request, response: Response) -> NoReturn:
        status = response.status
        error = refusal(request.path, status, self._body(request, response), _warnings(response))
        if status == 401:
            problem = "rejected the credentials, which may have expired (HTTP 401): log in again"
            raise ApiError(f"{self.label} {problem}", status, error.reason)
        # If a webhook cannot be called, nothing was stored, and an immediate retry will not help.
        faulty = status >= 500 and "failed calling webhook" not in str(error)
        if faulty and request.is_write:
            raise NoReply(f"{request} may or may not have been applied by {self.label}: {error}")
        if faulty or status == 429:
            after = response.header("Retry-After").strip()
            raise _Retryable(error, float(after) if after.isascii() and after.isdigit() else None)
        raise error

    def _unreachable(self, failure: NotConnected) -> NoReturn:
        cause = failure.cause
        hint = "check the address, and your network or VPN"
        if untrusted := isinstance(cause, ssl.SSLCertVerificationError):
            hint = "check the cluster's certificate-authority and tls-server-name"
        via = f" through the proxy {self._proxy.hostname}" if self._proxy else ""
        error = ClusterError(f"cannot reach {self.label}{via}: {failure}: {hint}")
        absent = isinstance(cause, ConnectionRefusedError) and not self._reached
        if untrusted or absent or isinstance(cause, TimeoutError):
            self._declare_down(error)
        raise _Retryable(error, down=True) from None

    def _broken(self, request: Request, cause: BaseException) -> NoReturn:
        late = isinstance(cause, HttpError) and isinstance(cause.cause, TimeoutError)
        why = f"none came within {request.seconds or self.endpoint.timeout:g}s" if late else cause
        message = f"no usable reply from {self.label} to {request}: {why}"
        if request.is_write:
            raise NoReply(f"{message}; it may or may not have been applied") from None
        if late:
            hint = "" if request.seconds else ": try again, or raise --request-timeout"
            raise ClusterError(message + hint) from None
        raise _Retryable(ClusterError(message)) from None


def _warnings(response: Response) -> tuple[str, ...]:
    header = response.header("Warning").encode("latin-1").decode(errors="replace")
    return tuple(re.sub(r"\\(.)", r"\1", text) for text in _WARNING.findall(header))


def _impersonation_headers(acting: Impersonation) -> list[tuple[str, str]]:
    headers = [
        ("Impersonate-User", acting.user),
        ("Impersonate-Uid", acting.uid),
        *(("Impersonate-Group", group) for group in acting.groups),
        *((f"Impersonate-Extra-{quote(key, safe='')}", value) for key, value in acting.extra),
    ]
    headers = [(name, value) for name, value in headers if value]
    if headers and not acting.user:
        raise ClusterError("a group cannot be impersonated without a user: pass --as too")
    if not all(value.isprintable() for _, value in headers):
        raise ClusterError("the user or group to impersonate holds a control character")
    return [(name, value.encode().decode("latin-1")) for name, value in headers]
