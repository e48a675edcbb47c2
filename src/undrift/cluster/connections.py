"""Pooled connections whose replies have a deadline, and can be cut short from another thread.

They are http.client's: importing urllib3 would add a quarter to the time of a small run.
"""

import contextlib
import http.client
import io
import selectors
import socket
import ssl
import threading
import time
import weakref
from collections.abc import Iterable
from typing import Any
from urllib.parse import SplitResult, quote

from undrift.cluster.addresses import port_of

Headers = Iterable[tuple[str, str]]

_POOL_SIZE = 32
_CONNECT_SECONDS = 5
_SLACK_SECONDS = 0.05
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
        # Setting it is a system call, and a large reply comes in thousands of pieces.
        allowed = self._socket.gettimeout()
        if left is None or allowed is None or abs(allowed - left) > _SLACK_SECONDS:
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


class _Connection(http.client.HTTPConnection):
    """Speaks over a socket that is open already, and never opens another."""

    auto_open = 0
    inflow: Inflow

    def __init__(self, server: SplitResult, sock: socket.socket, owner: "Connections") -> None:
        self.default_port = 443 if server.scheme == "https" else 80
        super().__init__(server.hostname or "", port_of(server))
        self.sock, self.track = sock, owner.track

    def response_class(self, sock: socket.socket, **options: Any) -> http.client.HTTPResponse:  # type: ignore[override]
        response = http.client.HTTPResponse(sock, **options)
        self.inflow = Inflow(sock, response.fp.detach())
        response.fp = io.BufferedReader(self.inflow, 65536)
        self.track(self.inflow)
        return response

    def was_dropped(self) -> bool:
        """An idle connection has nothing to read, unless the server has closed it."""
        with selectors.DefaultSelector() as selector:
            selector.register(self.sock, selectors.EVENT_READ)
            return bool(selector.select(0))


class Response:
    """A reply whose body is unread. Close it: if it was read to its end, its connection is kept."""

    def __init__(self, connection: _Connection, owner: "Connections") -> None:
        self._reply = connection.getresponse()
        self._connection: _Connection | None = connection
        self._owner, self._ended = owner, False
        self.status, self.inflow = self._reply.status, connection.inflow

    def header(self, name: str) -> str:
        return self._reply.getheader(name, "")

    def read(self) -> bytes:
        """Whatever has arrived, and at the end nothing. Raises if the body was cut short."""
        chunk = self._reply.read1(1 << 18)
        if not chunk and self._reply.length:
            raise http.client.IncompleteRead(b"")
        self._ended = not chunk
        return chunk

    def close(self) -> None:
        """Closing again does nothing: by then another request may have the connection."""
        connection, self._connection = self._connection, None
        self._reply.close()
        if connection and self._ended and not self._reply.will_close:
            self._owner.keep(connection)
        elif connection:
            connection.close()


class Connections:
    """Keep-alive connections to one server, with one client certificate."""

    def __init__(
        self,
        server: SplitResult,
        proxy: SplitResult | None,
        context: ssl.SSLContext | None,
        tls_name: str,
    ) -> None:
        self._server, self._proxy, self._context = server, proxy, context
        self._tls_name = tls_name or server.hostname or ""
        self._idle: list[_Connection] = []
        self._inflows: weakref.WeakSet[Inflow] = weakref.WeakSet()
        self._lock = threading.Lock()
        self._closed = False

    def send(
        self, method: str, target: str, headers: Headers, body: bytes | None, seconds: float | None
    ) -> Response:
        """One attempt. Redirects are never followed. Raises NotConnected if nothing was sent."""
        connection = self._idle_one() or self._connect(seconds)
        try:
            connection.sock.settimeout(seconds)
            target = quote(self._server.path, safe="/%:@") + target
            connection.putrequest(method, target, skip_accept_encoding=True)
            for name, value in headers:
                connection.putheader(name, value)
            if body is not None:
                connection.putheader("Content-Length", str(len(body)))
            # A server that refuses a large body answers and hangs up before it is all sent.
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                connection.endheaders(body)
            return Response(connection, self)
        except BaseException:
            connection.close()
            raise

    def _idle_one(self) -> _Connection | None:
        with self._lock:
            while self._idle:
                connection = self._idle.pop()
                if not connection.was_dropped():
                    return connection
                connection.close()
        return None

    def _connect(self, seconds: float | None) -> _Connection:
        first = self._proxy or self._server
        timeout = min(seconds or _CONNECT_SECONDS, _CONNECT_SECONDS)
        try:
            with contextlib.ExitStack() as on_failure:
                sock = socket.create_connection((first.hostname, port_of(first)), timeout)
                on_failure.callback(lambda: sock.close())
                for option in _SOCKET_OPTIONS:
                    sock.setsockopt(*option)
                if self._proxy:
                    from undrift.cluster.proxies import tunnel

                    sock = tunnel(sock, self._proxy, self._server)
                if self._context:
                    sock = _secured(sock, self._context, self._tls_name)
                on_failure.pop_all()
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise NotConnected from error
        return _Connection(self._server, sock, self)

    def keep(self, connection: _Connection) -> None:
        with self._lock:
            if self._closed or len(self._idle) >= _POOL_SIZE:
                connection.close()
            else:
                self._idle.append(connection)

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
            while self._idle:
                self._idle.pop().close()


def _secured(sock: socket.socket, context: ssl.SSLContext, name: str) -> Any:
    if not isinstance(sock, ssl.SSLSocket):
        return context.wrap_socket(sock, server_hostname=name)
    # The ssl module cannot put TLS inside the TLS of an https proxy.
    from urllib3.util.ssltransport import SSLTransport

    return SSLTransport(sock, context, name)
