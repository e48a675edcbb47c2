"""A connection through a SOCKS5 proxy, such as `ssh -D` (RFC 1928 and 1929)."""

import socket
from collections.abc import Iterable
from typing import Any
from urllib.parse import SplitResult, unquote_to_bytes

from undrift.cluster.addresses import port_of

_OPEN, _PASSWORD = 0, 2
_ADDRESS_BYTES = {1: 4, 4: 16}


def tunnel(
    proxy: SplitResult, host: str, port: int, timeout: Any, options: Iterable[tuple[int, int, int]]
) -> socket.socket:
    """The proxy resolves `host`, as it does for kubectl. Raises OSError."""
    sock = socket.create_connection((proxy.hostname, port_of(proxy)), timeout)
    try:
        for option in options:
            sock.setsockopt(*option)
        _log_in(sock, proxy)
        sock.sendall(b"\5\1\0\3" + _counted(host.encode("idna")) + port.to_bytes(2))
        _, outcome, _, family = _receive(sock, 4)
        if outcome:
            raise OSError(f"the SOCKS proxy could not connect (code {outcome})")
        _receive(sock, (_ADDRESS_BYTES.get(family) or _receive(sock, 1)[0]) + 2)
    except BaseException:
        sock.close()
        raise
    return sock


def _log_in(sock: socket.socket, proxy: SplitResult) -> None:
    sock.sendall(b"\5" + _counted(bytes([_OPEN, _PASSWORD] if proxy.username else [_OPEN])))
    version, method = _receive(sock, 2)
    if (version, method) == (5, _PASSWORD):
        pair = (unquote_to_bytes(part or "") for part in (proxy.username, proxy.password))
        sock.sendall(b"\1" + b"".join(map(_counted, pair)))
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
