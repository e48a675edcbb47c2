"""The one HTTP client, on urllib3: API servers, downloads and the webhook all use it.

It adds what urllib3 lacks: a deadline for a whole reply, and cancelling it from another thread.
"""

import contextlib
import functools
import io
import socket
import ssl
import threading
import time
import weakref
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import Any, Self
from urllib.parse import SplitResult, unquote, urlsplit

import urllib3

from undrift.cluster.addresses import port_of, proxy_to
from undrift.cluster.tls import system_context
from undrift.model.version import VERSION

Headers = Iterable[tuple[str, str]]

_POOL_SIZE = 32
_CHUNK_BYTES = 1 << 18
_SLACK_SECONDS = 0.05
# The kernel notices a peer that has vanished in about a minute, even with no deadline.
_KEEPALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 3}
_SOCKET_OPTIONS = [
    (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1),
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    *((socket.IPPROTO_TCP, vars(socket)[k], v) for k, v in _KEEPALIVE.items() if k in vars(socket)),
]


class HttpError(OSError):
    """A request failed. Its text quotes no URL, header or reply, as each may hold a credential."""

    def __init__(self, error: BaseException) -> None:
        self.cause = _root_cause(error)
        super().__init__(_describe(self.cause))


class NotConnected(Exception):
    """No request was sent. It is no OSError, since urllib3 would take one for a broken reply."""

    def __init__(self, error: BaseException) -> None:
        self.cause = _root_cause(error)
        super().__init__(_describe(self.cause))


class _Exchange:
    """One request's deadline, and the socket from which its reply is being read."""

    def __init__(self, seconds: float | None, connect_seconds: float) -> None:
        self.deadline = None if seconds is None else time.monotonic() + seconds
        self.connect_seconds = min(seconds or connect_seconds, connect_seconds)
        self._lock = threading.Lock()
        self._socket: socket.socket | None = None
        self._interrupted = False

    def read_from(self, sock: socket.socket | None) -> None:
        with self._lock:
            self._socket = sock
        if self._interrupted:
            self.interrupt()

    def interrupt(self) -> None:
        """Wakes the reading thread. It shuts the raw socket, as TLS state is not thread-safe."""
        with self._lock, contextlib.suppress(OSError):
            self._interrupted = True
            if self._socket:
                outermost = getattr(self._socket, "socket", self._socket)
                socket.socket.shutdown(outermost, socket.SHUT_RDWR)


# urllib3 passes nothing from a request to its connection.
_exchange: ContextVar[_Exchange] = ContextVar("exchange")


class _TimedReader(io.RawIOBase):
    """Reads a reply within one deadline. A socket's own timeout restarts with each byte."""

    def __init__(self, sock: socket.socket, raw: io.RawIOBase) -> None:
        self._socket, self._raw, self._exchange = sock, raw, _exchange.get()
        self._exchange.read_from(sock)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        if self._exchange.deadline is not None:
            left = self._exchange.deadline - time.monotonic()
            if left <= 0:
                raise TimeoutError
            # Setting it is a system call, and a large reply comes in thousands of pieces.
            if (self._socket.gettimeout() or left + 1) - left > _SLACK_SECONDS:
                self._socket.settimeout(left)
        return self._raw.readinto(buffer)

    def close(self) -> None:
        if not self.closed:
            self._exchange.read_from(None)
        super().close()
        self._raw.close()


@functools.cache
def _timed(pool: Any) -> Any:
    """A subclass of one of urllib3's pools, whose connections keep to the request's deadline."""

    class Connection(pool.ConnectionCls):  # type: ignore[misc]
        timeout: float | None

        def connect(self) -> None:
            seconds, self.timeout = self.timeout, _exchange.get().connect_seconds
            try:
                super().connect()
            except Exception as error:
                raise NotConnected(error) from None
            self.timeout = seconds
            self.sock.settimeout(seconds)
            # The TLS context decides what is verified. urllib3 would warn at each request.
            self.is_verified = True

        def response_class(self, sock: socket.socket, *args: Any, **options: Any) -> Any:
            response = super().response_class(sock, *args, **options)
            response.fp = io.BufferedReader(_TimedReader(sock, response.fp.detach()), 65536)
            return response

    return type(pool.__name__, (pool,), {"ConnectionCls": Connection})


class Response:
    """A reply whose body is unread. Close it: if it was read to its end, its connection is kept."""

    def __init__(self, reply: urllib3.BaseHTTPResponse, exchange: _Exchange) -> None:
        self._reply, self.status, self.headers = reply, reply.status, reply.headers
        # Cancels a `read` that is under way. It is the only method that another thread may call.
        self.interrupt = exchange.interrupt

    def header(self, name: str) -> str:
        return self.headers.get(name, "")

    def read(self) -> bytes:
        """Returns what has arrived, or nothing at the end. Raises HttpError if it is cut short."""
        with _translated():
            return self._reply.read1(_CHUNK_BYTES, decode_content=False)

    def chunks(self) -> Iterator[bytes]:
        """The whole body in large pieces, which is faster than `read`."""
        with _translated():
            while chunk := self._reply.read(_CHUNK_BYTES, decode_content=False):
                yield chunk

    def close(self) -> None:
        self._reply.close()
        self._reply.release_conn()


class Client:
    """Keep-alive connections through one proxy, with one TLS context. Thread-safe."""

    def __init__(
        self,
        proxy: SplitResult | None,
        tls: ssl.SSLContext | None,
        *,
        tls_name: str = "",
        connect_seconds: float = 5,
    ) -> None:
        options: dict[str, Any] = {"maxsize": _POOL_SIZE, "socket_options": _SOCKET_OPTIONS}
        if tls:
            options |= {"ssl_context": tls, "cert_reqs": tls.verify_mode}
            options |= {"server_hostname": tls_name or None}
        self._manager = _manager(proxy, options)
        pools = self._manager.pool_classes_by_scheme
        self._manager.pool_classes_by_scheme = {name: _timed(pools[name]) for name in pools}
        self._connect_seconds = connect_seconds
        self._exchanges: weakref.WeakSet[_Exchange] = weakref.WeakSet()
        self._lock, self._closed = threading.Lock(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def send(
        self, method: str, url: str, headers: Headers, body: bytes | None, seconds: float | None
    ) -> Response:
        """Sends a request once. Its reply must be read within `seconds`, and is never redirected.

        Raises NotConnected if nothing was sent, and HttpError if something may have been.
        """
        exchange = _Exchange(seconds, self._connect_seconds)
        with self._lock:
            if self._closed:
                raise NotConnected(OSError("the connection was closed"))
            self._exchanges.add(exchange)
        _exchange.set(exchange)
        with _translated():
            reply = self._manager.urlopen(
                method,
                url,
                headers=urllib3.HTTPHeaderDict([("User-Agent", f"undrift/{VERSION}"), *headers]),
                body=body,
                timeout=urllib3.Timeout(connect=seconds, read=seconds),
                retries=False,
                redirect=False,
                preload_content=False,
            )
        return Response(reply, exchange)

    def close(self) -> None:
        """Also ends the requests under way, so that Ctrl-C does not wait for a slow server."""
        with self._lock:
            self._closed = True
            for exchange in self._exchanges:
                exchange.interrupt()
            for key in self._manager.pools.keys():  # noqa: SIM118 (it cannot be iterated)
                self._manager.pools[key].close()


def post(url: str, json: bytes, seconds: float) -> int:
    """Sends `json` once, and returns the status. Raises HttpError."""
    try:
        server = urlsplit(url)
        tls = system_context() if server.scheme == "https" else None
        with Client(proxy_to(server), tls) as client:
            reply = client.send("POST", url, [("Content-Type", "application/json")], json, seconds)
            reply.close()
            return reply.status
    except NotConnected as error:
        raise HttpError(error.cause) from None
    except ValueError as error:
        raise HttpError(error) from None


def _manager(proxy: SplitResult | None, options: dict[str, Any]) -> urllib3.PoolManager:
    if proxy is None:
        return urllib3.PoolManager(**options)
    host = f"[{proxy.hostname}]" if ":" in (proxy.hostname or "") else proxy.hostname
    address = f"{host}:{port_of(proxy)}"
    user, password = (unquote(part or "") for part in (proxy.username, proxy.password))
    if proxy.scheme.startswith("socks"):
        from urllib3.contrib.socks import SOCKSProxyManager

        # The proxy resolves the name, as it does for kubectl.
        return SOCKSProxyManager(f"socks5h://{address}", user, password, **options)
    login = urllib3.make_headers(proxy_basic_auth=f"{user}:{password}") if user else None
    tls = system_context() if proxy.scheme == "https" else None
    return urllib3.ProxyManager(
        f"{proxy.scheme}://{address}", proxy_headers=login, proxy_ssl_context=tls, **options
    )


@contextlib.contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
        raise HttpError(error) from None


def _root_cause(error: BaseException) -> BaseException:
    """What the socket or TLS raised, which urllib3 and PySocks wrap."""
    while type(error).__module__.partition(".")[0] in ("urllib3", "socks"):
        inner = error.__cause__ or error.__context__
        if inner is None:
            break
        error = inner
    return error


def _describe(cause: BaseException) -> str:
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({cause.verify_message})"
    if isinstance(cause, ssl.SSLError):
        return f"TLS failed ({(cause.reason or 'closed').lower().replace('_', ' ')})"
    if isinstance(cause, TimeoutError):
        return "timed out"
    if isinstance(cause, OSError):
        return cause.strerror or str(cause)
    if isinstance(cause, ValueError):
        return "the address, the proxy or the credentials are malformed"
    return "the connection broke"
