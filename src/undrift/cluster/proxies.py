"""A tunnel through an HTTP proxy, or a SOCKS5 one such as `ssh -D` (RFC 1928 and 1929)."""

import base64
import http.client
import socket
import ssl
from urllib.parse import SplitResult, unquote_to_bytes

from undrift.cluster.addresses import port_of

_OPEN, _PASSWORD = 0, 2
_ADDRESS_BYTES = {1: 4, 4: 16}


def tunnel(sock: socket.socket, proxy: SplitResult, server: SplitResult) -> socket.socket:
    """`sock` is connected to the proxy, which resolves the name, as it does for kubectl."""
    host, port = (server.hostname or "").encode("idna"), port_of(server)
    if proxy.scheme.startswith("socks"):
        _socks(sock, proxy, host, port)
        return sock
    if proxy.scheme == "https":
        sock = ssl.create_default_context().wrap_socket(sock, server_hostname=proxy.hostname)
    try:
        _connect(sock, proxy, b"%s:%d" % (b"[%s]" % host if b":" in host else host, port))
    except BaseException:
        sock.close()
        raise
    return sock


def _connect(sock: socket.socket, proxy: SplitResult, authority: bytes) -> None:
    lines = [b"CONNECT %s HTTP/1.1" % authority, b"Host: " + authority]
    if proxy.username:
        lines.append(b"Proxy-Authorization: Basic " + base64.b64encode(b":".join(_login(proxy))))
    sock.sendall(b"\r\n".join([*lines, b"", b""]))
    with http.client.HTTPResponse(sock, method="CONNECT") as reply:
        reply.begin()
        if reply.status != 200:
            raise OSError(f"the proxy refused the tunnel (HTTP {reply.status})")


def _socks(sock: socket.socket, proxy: SplitResult, host: bytes, port: int) -> None:
    _log_in(sock, proxy)
    sock.sendall(b"\5\1\0\3" + _counted(host) + port.to_bytes(2))
    _, outcome, _, family = _receive(sock, 4)
    if outcome:
        raise OSError(f"the SOCKS proxy could not connect (code {outcome})")
    _receive(sock, (_ADDRESS_BYTES.get(family) or _receive(sock, 1)[0]) + 2)


def _login(proxy: SplitResult) -> list[bytes]:
    return [unquote_to_bytes(part or "") for part in (proxy.username, proxy.password)]


def _log_in(sock: socket.socket, proxy: SplitResult) -> None:
    sock.sendall(b"\5" + _counted(bytes([_OPEN, _PASSWORD] if proxy.username else [_OPEN])))
    version, method = _receive(sock, 2)
    if (version, method) == (5, _PASSWORD):
        sock.sendall(b"\1" + b"".join(map(_counted, _login(proxy))))
        if _receive(sock, 2)[1]:
            raise OSError("the SOCKS proxy refused the user name and password")
    elif (version, method) != (5, _OPEN):
        raise OSError("the proxy does not speak SOCKS5, or wants a user name and password")


def _counted(data: bytes) -> bytes:
    return bytes([len(data)]) + data


def _receive(sock: socket.socket, count: int) -> bytes:
    data = b""
    while len(data) < count:
        more = sock.recv(count - len(data))
        if not more:
            raise OSError("the SOCKS proxy closed the connection")
        data += more
    return data
