"""HTTP downloads with a time limit and a size limit."""

import ssl
import tempfile
import time
import urllib.request
import warnings
from collections.abc import Mapping
from typing import TypeVar
from urllib.parse import unquote, urljoin

import msgspec
import urllib3
from msgspec import Struct

from undrift.fetch.credentials import Credentials
from undrift.fetch.urls import Url, parse_url
from undrift.model.errors import RenderError
from undrift.model.version import VERSION
from undrift.tools.process import Limits
from undrift.tools.redact import without_secrets

T = TypeVar("T")

_MOST_REDIRECTS = 10
_CONNECT_SECONDS = 15
_RETRIES = urllib3.Retry(
    total=2,
    read=0,
    other=0,
    redirect=False,
    backoff_factor=0.1,
    status_forcelist=(429, 502, 503, 504),
    raise_on_status=False,
    respect_retry_after_header=False,
)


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
    """Follows redirects, but shows the login only to the server that `url` names."""
    deadline, place = time.monotonic() + limits.seconds, url
    try:
        for _ in range(_MOST_REDIRECTS):
            sent = {"User-Agent": f"undrift/{VERSION}", **(headers or {})}
            if credentials.authorization and place.origin == url.origin:
                sent["Authorization"] = credentials.authorization
            reply = _request(place, credentials, sent, deadline, limits.output_bytes)
            if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
                return reply
            place = parse_url(urljoin(place.text, reply.headers["location"]), "https", "http")
        cause = "too many redirects"
    except ValueError:  # Its text would quote the header.
        cause = "the address, the proxy or the credentials are malformed"
    except (urllib3.exceptions.HTTPError, OSError) as error:
        reason = getattr(error, "reason", None) or error
        cause = str(reason.__cause__ or reason) if isinstance(reason, Exception) else str(error)
    shown = url.text.partition("?")[0]
    raise RenderError(without_secrets(f"cannot download {shown}: {cause}", credentials.secrets))


def decode_json(body: bytes | str, shape: type[T], sender: str) -> T:
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        raise RenderError(f"{sender} did not answer with the JSON that was expected") from None


def _request(
    url: Url, credentials: Credentials, headers: dict[str, str], deadline: float, most_bytes: int
) -> Reply:
    left = max(0.01, deadline - time.monotonic())
    timeout = urllib3.Timeout(connect=min(left, _CONNECT_SECONDS), read=left)
    with _pool(url, credentials) as pool:
        response = pool.request(
            "GET",
            url.text,
            headers=headers,
            redirect=False,
            retries=_RETRIES,
            timeout=timeout,
            preload_content=False,
        )
        with response:
            body = bytearray()
            while chunk := response.read1(1 << 16, decode_content=False):
                body += chunk
                if len(body) > most_bytes:
                    raise OSError(f"it is larger than {most_bytes} bytes")
                if time.monotonic() > deadline:
                    raise OSError("it took too long")
    return Reply(response.status, {k.lower(): v for k, v in response.headers.items()}, bytes(body))


def _pool(url: Url, credentials: Credentials) -> urllib3.PoolManager:
    context = _tls(credentials) if url.scheme == "https" else None
    proxies = urllib.request.getproxies_environment()
    if credentials.proxy:
        proxies = {url.scheme: credentials.proxy, "no": credentials.no_proxy}
    bypass = urllib.request.proxy_bypass_environment  # type: ignore[attr-defined]
    address = proxies.get(url.scheme)
    if not address or url.is_loopback or bypass(url.authority, proxies):
        return urllib3.PoolManager(ssl_context=context)
    proxy = urllib3.util.parse_url(address if "://" in address else f"http://{address}")
    login = urllib3.make_headers(proxy_basic_auth=unquote(proxy.auth)) if proxy.auth else None
    return urllib3.ProxyManager(
        proxy._replace(auth=None).url, proxy_headers=login, ssl_context=context
    )


def _tls(credentials: Credentials) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if credentials.authorities:
        context.load_verify_locations(cadata=credentials.authorities)
    if credentials.insecure:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)
    if credentials.client_key:
        with tempfile.NamedTemporaryFile("w") as pair:
            pair.write(f"{credentials.client_certificate}\n{credentials.client_key}")
            pair.flush()
            context.load_cert_chain(pair.name, password="")
    return context
