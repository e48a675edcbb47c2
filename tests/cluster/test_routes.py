"""Whom the client trusts, and which way it goes."""

import base64
import contextlib
import select
import socket
import socketserver
import ssl
import threading

import pytest

from tests.cluster.kinds import whoami
from tests.support.plane import free_port
from undrift.cluster import transport
from undrift.cluster.addresses import proxy_for
from undrift.cluster.endpoint import Endpoint
from undrift.model.errors import ClusterError

NO_CA = {"certificate-authority": None}


@pytest.fixture
def reach(plane, connect):
    """Logs in with these settings for the cluster, and gives the user's name."""
    user = {"token": plane.tokens["reader"]}
    return lambda cluster: whoami(connect(plane.kubeconfig("route", user, **cluster)))["username"]


@contextlib.contextmanager
def serving(handle):
    """Calls `handle(socket, reader)` for each connection, and gives the address."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError):
                handle(self.request, self.rfile)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def relay(client, plane):
    with socket.create_connection(("127.0.0.1", plane.port)) as server:
        while data := (ready := select.select([client, server], [], [])[0][0]).recv(65536):
            (server if ready is client else client).sendall(data)


def head_of(reader):
    return b"".join(iter(lambda: reader.readline().strip(b"\r\n") + b"\n", b"\n")).decode()


def test_certificates_are_checked(plane, reach):
    for cluster in (NO_CA, {"certificate-authority": str(plane.client_ca)}):
        with pytest.raises(ClusterError, match="its certificate is not trusted"):
            reach(cluster)
    with pytest.raises(ClusterError, match="not a PEM certificate"):
        reach({"certificate-authority-data": "aGk="})
    assert reach({**NO_CA, "insecure-skip-tls-verify": True}) == "reader"


def test_a_certificate_that_is_no_root_may_be_the_authority(plane, reach):
    end = b"-----END CERTIFICATE-----"
    leaf = "# Zürich\n".encode() + plane.ca.read_bytes().partition(end)[0] + end
    assert reach({"certificate-authority-data": base64.b64encode(leaf).decode()}) == "reader"


def test_tls_server_name_is_the_name_checked(reach):
    assert reach({"tls-server-name": "kubernetes.default.svc"}) == "reader"
    with pytest.raises(ClusterError, match=r"not valid for 'other\.test'"):
        reach({"tls-server-name": "other.test"})


def test_an_http_proxy_sees_its_own_password_and_no_token(plane, reach):
    heads = []

    def tunnel(client, reader):
        heads.append(head_of(reader))
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        relay(client, plane)

    with serving(tunnel) as address:
        assert reach({"proxy-url": f"http://me:p%40ss@{address}"}) == "reader"
    (head,) = heads
    assert head.startswith(f"CONNECT 127.0.0.1:{plane.port} ")
    assert base64.b64encode(b"me:p@ss").decode() in head
    assert plane.tokens["reader"] not in head


def test_an_https_proxy_and_a_refused_tunnel(plane, reach, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(plane.ca))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(plane.ca, plane.ca.with_suffix(".key"))

    def tunnel(plain, _):
        with tls.wrap_socket(plain.dup(), server_side=True) as client:
            allowed = b"proxy-authorization" in client.recv(4096).lower()
            client.sendall(b"HTTP/1.1 %d X\r\n\r\n" % (200 if allowed else 407))
            relay(client, plane)

    with serving(tunnel) as address:
        assert reach({"proxy-url": f"https://me:pw@{address}"}) == "reader"
        with pytest.raises(ClusterError, match=r"Tunnel connection failed: 407"):
            reach({"proxy-url": f"https://{address}"})


def test_a_socks_proxy(plane, reach):
    heard = []

    def tunnel(client, reader):
        for size, answer in ((4, b"\5\2"), (7, b"\1\0"), (10, b"\5\0\0\1" + bytes(6))):
            heard.append(reader.read(size))
            client.sendall(answer)
        relay(client, plane)

    with serving(tunnel) as address:
        assert reach({"proxy-url": f"socks5://me:pw@{address}"}) == "reader"
    assert heard[1:] == [b"\1\2me\2pw", b"\5\1\0\1\x7f\0\0\1" + plane.port.to_bytes(2)]


@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
def test_a_proxy_that_is_down_is_named(reach, scheme):
    with pytest.raises(ClusterError, match=r"through the proxy 127\.0\.0\.1: .*refused"):
        reach({"proxy-url": f"{scheme}://me:pw@127.0.0.1:{free_port()}"})


@pytest.mark.parametrize("local", [True, False])
def test_credentials_go_in_the_clear_on_loopback_only(plane, connect, monkeypatch, local):
    monkeypatch.setattr(transport, "is_loopback", lambda _: local)
    heads = []

    def answer(client, reader):
        heads.append(head_of(reader))
        client.sendall(b'HTTP/1.0 200 OK\r\n\r\n{"gitVersion": "v1.2.3"}')

    with serving(answer) as address:
        kubeconfig = plane.kubeconfig("plain", {"token": "canary"}, server=f"http://{address}")
        assert connect(kubeconfig).version() == "v1.2.3"
    assert ("canary" in heads[0]) == local


@pytest.mark.parametrize(
    ("server", "no_proxy", "proxied"),
    [
        ("api.example.test", "", True),
        ("127.0.0.2:6443", "", False),
        ("localhost", "", False),
        ("[::1]:6443", "", False),
        ("api.example.test", "*", False),
        ("api.example.test", "a.test, Example.test", False),
        ("api.example.test", ".example.test", False),
        ("example.test", ".example.test", True),
        ("notexample.test", "example.test", True),
        ("api.example.test:6443", "example.test:6443", False),
        ("api.example.test", "example.test:6443", True),
        ("192.0.2.7", "192.0.2.0/24", False),
        ("192.0.2.7", "192.0.2.8", True),
    ],
)
def test_the_environment_chooses_a_proxy_by_gos_rules(monkeypatch, server, no_proxy, proxied):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    monkeypatch.delenv("no_proxy", raising=False)
    assert bool(proxy_for(Endpoint(name="x", server=f"https://{server}"))) == proxied
