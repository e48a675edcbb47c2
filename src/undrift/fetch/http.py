"""HTTP downloads with a time limit and a size limit."""

import contextlib
import ssl
import time
from collections.abc import Mapping
from typing import TypeVar
from urllib.parse import urljoin, urlsplit

import msgspec
from msgspec import Struct

from undrift.cluster.addresses import proxy_to
from undrift.cluster.http import Client, NotConnected
from undrift.cluster.tls import load_client_certificate, system_context
from undrift.fetch.credentials import Credentials
from undrift.fetch.urls import Url, parse_url
from undrift.model.errors import RenderError
from undrift.tools.process import Limits
from undrift.tools.redact import without_secrets

T = TypeVar("T")

_MOST_REDIRECTS = 10
_CONNECT_SECONDS = 15
_RETRY_PAUSES = (0.1, 0.2)
_BUSY = (429, 502, 503, 504)


class Reply(Struct, frozen=True):
    """A response of any status. Header names are in lower case."""

    status: int
    headers: Mapping[str, str]
    body: bytes

    def content(self, what: object) -> bytes:
        """The body of a success. Raises RenderError, which names `what`, for any other."""
        if self.status in (401, 403):
            raise RenderError(f"cannot download {what}: HTTP {self.status}: check the credentials")
        if self.status != 200:
            raise RenderError(f"cannot download {what}: HTTP {self.status}")
        return self.body


def get(
    url: Url, credentials: Credentials, limits: Limits, headers: Mapping[str, str] | None = None
) -> Reply:
    """Downloads `url`. It follows redirects, but sends the login only to the first server."""
    deadline, place = time.monotonic() + limits.seconds, url
    try:
        for _ in range(_MOST_REDIRECTS):
            sent = dict(headers or {})
            if credentials.authorization and place.origin == url.origin:
                sent["Authorization"] = credentials.authorization
            reply = _request(place, credentials, sent, deadline, limits.output_bytes)
            if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
                return reply
            place = parse_url(urljoin(place.text, reply.headers["location"]), "https", "http")
        cause = "too many redirects"
    except ValueError:  # Its text would quote the header.
        cause = "the address, the proxy or the credentials are malformed"
    except (NotConnected, OSError) as error:
        cause = str(error)
    message = f"cannot download {url.without_query}: {cause}"
    raise RenderError(without_secrets(message, credentials.secrets))


def decode_json(body: bytes | str, shape: type[T], sender: str) -> T:
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        raise RenderError(f"{sender} did not answer with the JSON that was expected") from None


def _request(
    url: Url, credentials: Credentials, headers: dict[str, str], deadline: float, most_bytes: int
) -> Reply:
    proxy = proxy_to(urlsplit(url.text), credentials.proxy, credentials.no_proxy)
    tls = _tls(credentials) if url.scheme == "https" else None
    with Client(proxy, tls, connect_seconds=_CONNECT_SECONDS) as client:
        for pause in _RETRY_PAUSES:
            with contextlib.suppress(NotConnected):
                reply = _attempt(client, url, headers, deadline, most_bytes)
                if reply.status not in _BUSY:
                    return reply
            time.sleep(pause)
        return _attempt(client, url, headers, deadline, most_bytes)


def _attempt(
    client: Client, url: Url, headers: dict[str, str], deadline: float, most_bytes: int
) -> Reply:
    left = max(0.01, deadline - time.monotonic())
    with contextlib.closing(client.send("GET", url.text, headers.items(), None, left)) as response:
        body = bytearray()
        for chunk in response.chunks():
            body += chunk
            if len(body) > most_bytes:
                raise OSError(f"it is larger than {most_bytes} bytes")
    return Reply(response.status, {k.lower(): v for k, v in response.headers.items()}, bytes(body))


def _tls(credentials: Credentials) -> ssl.SSLContext:
    context = system_context()
    if credentials.authorities:
        context.load_verify_locations(cadata=credentials.authorities)
    if credentials.insecure:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if credentials.client_key:
        pair = f"{credentials.client_certificate}\n{credentials.client_key}"
        load_client_certificate(context, pair.encode())
    return context
