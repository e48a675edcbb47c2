"""URLs: a server's address, the proxy that leads to it, and the paths of its objects."""

import ipaddress
import os
from urllib.parse import SplitResult, quote, urlsplit

from undrift.cluster.endpoint import Endpoint
from undrift.cluster.resources import Resource
from undrift.model.errors import ClusterError

_PORTS = {"https": 443, "http": 80, "socks5": 1080, "socks5h": 1080}


def parse_url(text: str, default_scheme: str) -> SplitResult | None:
    """Parses a URL, or gives None if it cannot be connected to."""
    text = text.strip()
    try:
        url = urlsplit(text if "://" in text else f"{default_scheme}://{text}")
        usable = url.scheme in _PORTS and url.port != 0 and (url.hostname or "").encode("idna")
    except ValueError:
        return None
    return url if usable and text.isprintable() and " " not in text else None


def port_of(url: SplitResult) -> int:
    return url.port or _PORTS[url.scheme]


def server_url(endpoint: Endpoint) -> SplitResult:
    """The server's URL without a login or a final slash, so that it may be shown."""
    url = parse_url(endpoint.server, "https")
    if url is None or url.scheme not in ("https", "http"):
        raise ClusterError(
            f'the server of "{endpoint.name}" is not an address: write it like https://host:6443'
        )
    return SplitResult(url.scheme, url.netloc.rpartition("@")[2], url.path.rstrip("/"), "", "")


def same_server(one: str, other: str) -> bool:
    urls = [parse_url(one, "https"), parse_url(other, "https")]
    keys = [(u.scheme, u.hostname, port_of(u), u.path.rstrip("/")) for u in urls if u]
    return len(keys) == 2 and keys[0] == keys[1]


def is_loopback(url: SplitResult) -> bool:
    try:
        return ipaddress.ip_address(url.hostname or "").is_loopback
    except ValueError:
        return url.hostname == "localhost"


def proxy_for(endpoint: Endpoint) -> SplitResult | None:
    """Returns the endpoint's proxy: its `proxy-url`, or else the environment's."""
    server = server_url(endpoint)
    try:
        return _proxy_url(endpoint.proxy_url) if endpoint.proxy_url else proxy_to(server)
    except ValueError:
        source = "proxy-url" if endpoint.proxy_url else f"{server.scheme.upper()}_PROXY"
        problem = "is not an http, https or socks5 URL"
        raise ClusterError(f'{source} for "{endpoint.name}" {problem}') from None


def proxy_to(server: SplitResult, proxy: str = "", no_proxy: str = "") -> SplitResult | None:
    """The proxy to use by Go's rules: the one given, else the environment's. Raises ValueError."""
    if not proxy:
        proxy, no_proxy = _variable(f"{server.scheme.upper()}_PROXY"), _variable("NO_PROXY")
    exempt = filter(None, (entry.strip().lower() for entry in no_proxy.split(",")))
    if not proxy or is_loopback(server) or any(_exempts(entry, server) for entry in exempt):
        return None
    return _proxy_url(proxy)


def _proxy_url(text: str) -> SplitResult:
    url = parse_url(text, "http")
    if url is None:
        raise ValueError("the proxy is not an address")
    return url


def _variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.lower(), "")


def _exempts(entry: str, server: SplitResult) -> bool:
    host = server.hostname or ""
    entry = entry.removesuffix(f":{port_of(server)}").strip("[]")
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        return entry in ("*", host) or host.endswith("." + entry.lstrip("*."))


def group_path(api_version: str) -> str:
    steps = "/".join(_segment(step, "API version") for step in api_version.split("/"))
    return f"/apis/{steps}" if "/" in api_version else f"/api/{steps}"


def collection_path(resource: Resource, namespace: str | None) -> str:
    """The path of a kind's objects in a namespace or, with None, in all of them."""
    scope = ""
    if resource.namespaced and namespace is not None:
        scope = f"/namespaces/{_segment(namespace, 'namespace')}"
    return f"{group_path(resource.api_version)}{scope}/{_segment(resource.plural, 'resource')}"


def object_path(resource: Resource, namespace: str, name: str) -> str:
    return f"{collection_path(resource, namespace or '')}/{_segment(name, 'name')}"


def _segment(text: str, what: str) -> str:
    # The server decodes %2F before it routes, so a slash would reach a subresource.
    if text in ("", ".", "..") or "/" in text:
        raise ClusterError(f'"{text}" is not a valid {what}')
    return quote(text, safe="", errors="replace")
