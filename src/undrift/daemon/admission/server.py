"""The guard's HTTPS server. Each connection has a thread, and stays open for the next review.

The TLS handshake is made on that thread, so a client that stalls delays no other.
"""

import contextlib
import hmac
import socket
import ssl
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from undrift.daemon.admission.review import Answer, Review, encode_answer, read_review
from undrift.model.errors import InputError

# Two objects of the 3 MiB that an API server takes, and the rest of a review.
LONGEST_BODY = 7 * 1024 * 1024
MOST_CONNECTIONS = 256
_REQUEST_SECONDS = 5
# Longer than the 90 s after which an API server drops an idle connection, so that it closes first.
_IDLE_SECONDS = 120


class Server(ThreadingTCPServer):
    """Serves on a bound socket. `tls` and `path` are asked each time, because they change."""

    daemon_threads, block_on_close = True, False

    def __init__(
        self,
        listener: socket.socket,
        tls: Callable[[], ssl.SSLContext],
        path: Callable[[], str],
        answer: Callable[[Review], Answer],
    ) -> None:
        super().__init__(listener.getsockname()[:2], _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket, self.tls, self.path, self.answer = listener, tls, path, answer
        self._places = threading.Semaphore(MOST_CONNECTIONS)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        """Refuses a connection beyond the limit. The API server then lets its write pass."""
        return self._places.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            with contextlib.suppress(OSError):
                request.settimeout(_REQUEST_SECONDS)
                request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                with self.tls().wrap_socket(request, server_side=True) as connection:
                    _Handler(connection, client_address, self)
        finally:
            self._places.release()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    # Buffered, so that the headers and the body leave as one packet.
    wbufsize = -1

    def do_POST(self) -> None:
        self.connection.settimeout(_REQUEST_SECONDS)
        path, length = self.path.partition("?")[0], self.headers.get("Content-Length", "")
        if not (length.isascii() and length.isdigit() and len(length) < 20):
            return self._refuse(411, "the request has no Content-Length")
        if int(length) > LONGEST_BODY:
            return self._refuse(413, "the body is too large")
        if not hmac.compare_digest(path.encode(), self.server.path().encode()):
            return self._refuse(404, "only the API server sends reviews here")
        try:
            review = read_review(self.rfile.read(int(length)))
        except InputError as error:
            return self._refuse(400, str(error))
        self._send(200, "application/json", encode_answer(review, self.server.answer(review)))
        self.connection.settimeout(_IDLE_SECONDS)
        return None

    def handle_expect_100(self) -> bool:
        """Sends no `100 Continue`, so that a body that will be refused need not be sent."""
        return True

    def log_message(self, format: str, *args: Any) -> None:
        """Logs nothing, because a request's line has the secret path."""

    def _refuse(self, status: int, reason: str) -> None:
        self.close_connection = True
        self._send(status, "text/plain", f"{reason}\n".encode())

    def _send(self, status: int, media: str, body: bytes) -> None:
        self.send_response_only(status)
        self.send_header("Content-Type", media)
        self.send_header("Content-Length", str(len(body)))
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)
