"""A proxy on loopback before the real API server, which records requests and fails on demand.

with FaultyProxy(plane) as proxy:
    proxy.fail(status(429, retry_after=1), path="/configmaps", times=2)
    ...  # Use proxy.kubeconfig, then look at proxy.seen("GET", "/configmaps").
"""

import contextlib
import http.client
import json
import re
import socket
import ssl
import struct
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_HOP_BY_HOP = ("connection", "content-length", "transfer-encoding", "host")


@dataclass(frozen=True)
class Seen:
    method: str
    # With its query, and without the proxy's prefix.
    path: str
    headers: http.client.HTTPMessage
    # The client's port, which tells connections apart.
    port: int


@dataclass
class _Rule:
    fault: object
    path: str
    method: str | None
    times: int | None
    after: int


class FaultyProxy:
    """`kubeconfig` reaches the plane through it as the administrator, below `prefix`."""

    def __init__(self, plane, prefix=""):
        self.plane, self.prefix = plane, prefix
        self.requests = []
        # Made-up tokens that stand for the administrator's. Remove one, and it has expired.
        self.tokens = set()
        self.stopping = threading.Event()
        self._rules, self._lock = [], threading.Lock()
        self.upstream_tls = ssl.create_default_context(cafile=plane.ca)
        self._server = _Server(self)
        self.url = f"https://127.0.0.1:{self._server.server_port}{prefix}"
        self.kubeconfig = self.kubeconfig_for({"token": plane.tokens["admin"]})

    def kubeconfig_for(self, user):
        return self.plane.kubeconfig(f"proxy-{self._server.server_port}", user, server=self.url)

    def fail(self, fault, path="", *, method=None, times=1, after=0):
        """Lets `after` matching requests pass, then fails `times` of them; None means all.

        `path` is a regular expression, searched for in the path and query.
        """
        with self._lock:
            self._rules.append(_Rule(fault, path, method, times, after))

    def mend(self):
        with self._lock:
            self._rules.clear()

    def seen(self, method=None, path=""):
        return [r for r in self.requests if method in (None, r.method) and re.search(path, r.path)]

    def fault_for(self, request):
        with self._lock:
            self.requests.append(request)
            for rule in self._rules:
                matches = rule.method in (None, request.method) and re.search(
                    rule.path, request.path
                )
                if not matches or rule.times == 0:
                    continue
                if rule.after:
                    rule.after -= 1
                    continue
                rule.times = rule.times and rule.times - 1
                return rule.fault
        return forward

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, proxy):
        super().__init__(("127.0.0.1", 0), _Exchange)
        self.proxy = proxy
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(proxy.plane.ca, proxy.plane.ca.with_suffix(".key"))

    def finish_request(self, request, address):
        # Clients hang up at any point, as they should when a fault lasts.
        with contextlib.suppress(OSError, http.client.HTTPException):
            request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self._tls.wrap_socket(request, server_side=True) as secured:
                super().finish_request(secured, address)


class _Exchange(BaseHTTPRequestHandler):
    """One request. A fault is a function that takes this and answers, or does not."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.proxy = self.server.proxy
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.proxy.stopping.is_set():
            reset(self)
        elif not self.path.startswith(f"{self.proxy.prefix}/"):
            page(404)(self)
        else:
            self.path = self.path.removeprefix(self.proxy.prefix)
            seen = Seen(self.command, self.path, self.headers, self.client_address[1])
            self.proxy.fault_for(seen)(self)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def log_message(self, *_):
        pass

    @contextlib.contextmanager
    def upstream(self):
        """The real server's reply to this request."""
        plane, tls = self.proxy.plane, self.proxy.upstream_tls
        connection = http.client.HTTPSConnection("127.0.0.1", plane.port, context=tls)
        with contextlib.closing(connection):
            connection.putrequest(self.command, self.path, skip_accept_encoding=True)
            for name, value in _end_to_end(self.headers.items()):
                if name == "Authorization" and value.removeprefix("Bearer ") in self.proxy.tokens:
                    value = f"Bearer {plane.tokens['admin']}"
                connection.putheader(name, value)
            connection.putheader("Content-Length", len(self.body))
            connection.endheaders(self.body)
            with connection.getresponse() as reply:
                yield reply

    def begin(self, code, headers):
        self.send_response_only(code)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()

    def answer(self, code, body, headers=()):
        self.begin(code, [*headers, ("Content-Length", len(body))])
        self.wfile.write(body)


def _end_to_end(headers):
    return [(name, value) for name, value in headers if name.lower() not in _HOP_BY_HOP]


def forward(exchange):
    """No fault at all."""
    with exchange.upstream() as reply:
        headers = _end_to_end(reply.getheaders())
        if not re.search("[?&]watch=", exchange.path):
            exchange.answer(reply.status, reply.read(), headers)
            return
        exchange.begin(reply.status, [*headers, ("Transfer-Encoding", "chunked")])
        while (chunk := reply.read1()) and not exchange.proxy.stopping.is_set():
            exchange.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        exchange.wfile.write(b"0\r\n\r\n")


def status(code, reason="InternalError", *, retry_after=None, message="made to fail"):
    """Refuses as an API server does."""
    said = {
        "kind": "Status",
        "apiVersion": "v1",
        "code": code,
        "reason": reason,
        "message": message,
    }
    headers = {} if retry_after is None else {"Retry-After": retry_after}
    return page(code, json.dumps(said).encode(), headers)


def page(code, body=b"<html>gateway</html>", headers=None):
    """Answers as a load balancer or a login page does."""
    return lambda exchange: exchange.answer(code, body, (headers or {}).items())


expired_continue = status(410, "Expired", message="The provided continue parameter is too old")


def reset(exchange):
    """Drops the connection without passing the request on."""
    exchange.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    exchange.close_connection = True


def drop_reply(exchange):
    """Lets the server do what was asked, and loses its reply."""
    with exchange.upstream() as reply:
        reply.read()
    reset(exchange)


def stall(exchange):
    exchange.proxy.stopping.wait()
    exchange.close_connection = True


def trickle(exchange):
    """Never finishes its headers, but is never silent for long."""
    exchange.close_connection = True
    exchange.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
    while not exchange.proxy.stopping.wait(0.05):
        exchange.wfile.write(b".")


def cut_body(exchange):
    """Sends half of the length that it promised."""
    with exchange.upstream() as reply:
        body = reply.read()
    exchange.begin(reply.status, [("Content-Length", len(body))])
    exchange.wfile.write(body[: len(body) // 2])
    exchange.close_connection = True


def rewrite(change):
    """Sends `change(body)` as if it were whole."""

    def fault(exchange):
        with exchange.upstream() as reply:
            exchange.answer(reply.status, change(reply.read()), _end_to_end(reply.getheaders()))

    return fault


def accept(media_type):
    """Asks the server for this type, as if it were too old to know the others."""

    def fault(exchange):
        exchange.headers.replace_header("Accept", media_type)
        forward(exchange)

    return fault


def expire_token(exchange):
    """From this request on, its token (one of `FaultyProxy.tokens`) is no longer valid."""
    exchange.proxy.tokens.discard(exchange.headers["Authorization"].removeprefix("Bearer "))
    forward(exchange)
