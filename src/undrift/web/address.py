"""Where the server listens, and which Host headers it answers to."""

import ipaddress
import re
import socket
from collections.abc import Sequence

from undrift.model.errors import InputError

_AUTHORITY = re.compile(
    r"(?:\[(?P<v6>[0-9A-Fa-f:.]+)\]|(?P<name>[\w.-]*))(?::(?P<port>\d{1,5}))?", re.ASCII
)


def bind(listen: str, *, protected: bool, flag: str = "--listen") -> socket.socket:
    """A listening socket for `HOST:PORT`. Only a `protected` server may leave loopback."""
    match = _AUTHORITY.fullmatch(listen)
    if not match or not match["port"] or int(match["port"]) > 65535:
        raise InputError(
            f'cannot listen on "{listen}": write it like 127.0.0.1:8080, [::1]:8080 or :8080'
        )
    try:
        found = socket.getaddrinfo(
            _host(match) or "0.0.0.0", int(match["port"]), type=socket.SOCK_STREAM
        )
        family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        if not protected and not ipaddress.ip_address(address[0]).is_loopback:
            raise InputError(
                f"{listen} can be reached from other machines, so it needs a token: "
                "listen on 127.0.0.1, or give undrift watch --token-file or UNDRIFT_TOKEN"
            )
        everywhere = address[0] == "::" and socket.has_dualstack_ipv6()
        return socket.create_server(address, family=family, dualstack_ipv6=everywhere)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", None) or "no such host").partition(" (")[0].lower()
        raise InputError(
            f"cannot listen on {listen}: {cause}; choose another address with {flag}"
        ) from None


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_expected_host(header: str, names: Sequence[str]) -> bool:
    """Whether to answer this Host. Any IP address passes, because DNS rebinding needs a name."""
    host = _host_in(header)
    if not host:
        return False
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host in map(_host_in, names)
    return True


def _host_in(authority: str) -> str:
    match = _AUTHORITY.fullmatch(authority)
    return _host(match) if match else ""


def _host(match: re.Match[str]) -> str:
    return (match["v6"] or match["name"]).lower().removesuffix(".")
