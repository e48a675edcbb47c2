"""Pooled connections whose replies have a deadline, and can be cut short from another thread."""

import contextlib
import http.client
import io
import socket
import ssl
import threading
import time
import weakref
from typing import Any
from urllib.parse import SplitResult, unquote

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection

from undrift.cluster.addresses import port_of

_POOL_SIZE = 32
# The kernel notices a peer that vanished during a quiet watch in about a minute.
_KEEPALIVE = {"TCP_KEEPIDLE": 30, "TCP_KEEPINTVL": 10, "TCP_KEEPCNT": 3}
_SOCKET_OPTIONS = [
    (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1),
    (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
    *(
        (socket.IPPROTO_TCP, getattr(socket, k), v)
        for k, v in _KEEPALIVE.items()
        if k in vars(socket)
    ),
]


class NotConnected(Exception):
    """No request was sent. Its `__cause__` says why."""


class Inflow(io.RawIOBase):
    """The bytes of one reply. A socket's time-out starts anew with each byte; this one does not."""

    def __init__(self, sock: socket.socket, raw: io.RawIOBase) -> None:
        self._socket, self._raw = sock, raw
        self.allow(sock.gettimeout())

    def allow(self, seconds: float | None) -> None:
        self._deadline = None if seconds is None else time.monotonic() + seconds

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        left = None if self._deadline is None else self._deadline - time.monotonic()
        if left is not None and left <= 0:
            raise TimeoutError
        self._socket.settimeout(left)
        return self._raw.readinto(buffer)

    def close(self) -> None:
        super().close()
        self._raw.close()

    def interrupt(self) -> None:
        """Wakes the thread that is reading. It goes below TLS, whose state is that thread's."""
        if not self.closed:
            with contextlib.suppress(OSError):
                outermost = getattr(self._socket, "socket", self._socket)
                socket.socket.shutdown(outermost, socket.SHUT_RDWR)


class _Connection(HTTPConnection):
    """What plain and TLS connections share."""

    inflow: Inflow

    def __init__(self, *args: Any, owner: "Connections", **options: Any) -> None:
        super().__init__(*args, **options)
        self._owner = owner

    def connect(self) -> None:
        try:
            super().connect()
        except (OSError, ValueError, http.client.HTTPException, urllib3.exceptions.HTTPError) as e:
            self.close()
            raise NotConnected from e

    def _new_conn(self) -> socket.socket:
        if self._owner.socks is None:
            return super()._new_conn()
        from undrift.cluster.socks import tunnel

        return tunnel(self._owner.socks, self.host, self.port, self.timeout, _SOCKET_OPTIONS)

    def response_class(self, sock: socket.socket, **options: Any) -> http.client.HTTPResponse:  # type: ignore[override]
        response = http.client.HTTPResponse(sock, **options)
        self.inflow = Inflow(sock, response.fp.detach())
        response.fp = io.BufferedReader(self.inflow, 65536)
        self._owner.track(self.inflow)
        return response


class _TlsConnection(_Connection, HTTPSConnection):
    """Its certificate is checked, unless the kubeconfig says in so many words not to."""

    def connect(self) -> None:
        super().connect()
        # Otherwise urllib3 prints a warning with each request, where kubectl prints none.
        self.is_verified = True


class Connections:
    """Keep-alive connections to one server, with one client certificate."""

    def __init__(
        self,
        server: SplitResult,
        proxy: SplitResult | None,
        context: ssl.SSLContext | None,
        tls_name: str,
    ) -> None:
        self.socks = proxy if proxy and proxy.scheme.startswith("socks") else None
        self._inflows: weakref.WeakSet[Inflow] = weakref.WeakSet()
        self._lock = threading.Lock()
        self._closed = False
        options: dict[str, Any] = {"maxsize": _POOL_SIZE, "socket_options": _SOCKET_OPTIONS}
        if context:
            options.update(ssl_context=context, cert_reqs=context.verify_mode)
            options.update(server_hostname=tls_name or None)
        self._prefix = server.path
        if proxy and not self.socks:
            manager: urllib3.PoolManager = _through(proxy, options)
            if not context:
                self._prefix = server.geturl()
        else:
            manager = urllib3.PoolManager(**options)
        self._pool = manager.connection_from_host(server.hostname, port_of(server), server.scheme)
        self._pool.ConnectionCls = _TlsConnection if self._pool.scheme == "https" else _Connection
        self._pool.conn_kw["owner"] = self

    def send(
        self,
        method: str,
        target: str,
        headers: urllib3.HTTPHeaderDict,
        body: bytes | None,
        timeout: urllib3.Timeout,
    ) -> urllib3.BaseHTTPResponse:
        """One attempt, with the body left unread. Redirects are never followed."""
        return self._pool.urlopen(
            method,
            self._prefix + target,
            body,
            headers,
            retries=False,
            redirect=False,
            assert_same_host=False,
            timeout=timeout,
            preload_content=False,
        )

    def track(self, inflow: Inflow) -> None:
        with self._lock:
            self._inflows.add(inflow)
            if self._closed:
                inflow.interrupt()

    def close(self) -> None:
        """Also ends the requests under way, so that Ctrl-C does not wait for a slow server."""
        with self._lock:
            self._closed = True
            for inflow in self._inflows:
                inflow.interrupt()
        self._pool.close()


def inflow_of(response: urllib3.BaseHTTPResponse) -> Inflow:
    """Only while the body is unread."""
    assert isinstance(response.connection, _Connection)
    return response.connection.inflow


def _through(proxy: SplitResult, options: dict[str, Any]) -> urllib3.ProxyManager:
    headers = {}
    if proxy.username:
        pair = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}"
        headers = urllib3.make_headers(proxy_basic_auth=pair.encode().decode("latin-1"))
    address = f"{proxy.scheme}://{proxy.netloc.rpartition('@')[2]}"
    return urllib3.ProxyManager(address, proxy_headers=headers, **options)
