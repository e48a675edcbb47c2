"""What the guard adds to a write, beside a webhook that allows everything.

Usage: python -m benchmarks.guard [OBJECTS] [EDITS]. Each edit makes drift, which is the most work
for the guard. The two webhooks take turns, in namespaces of their own, so both meet the same load.
"""

import argparse
import base64
import contextlib
import json
import multiprocessing
import os
import socket
import ssl
import statistics
import sys
import tempfile
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks.watch import Server, deploy
from tests.guard.helpers import flags
from tests.support.daemon import watching
from tests.support.plane import control_plane, eventually, free_port
from tests.support.space import Space
from tests.support.tools import put_tools_on_path

MOST_ADDED_MS = 10
_PEER, _PEER_OBJECTS, _WARM_UP, _EDITS_A_SECOND = "peer", 100, 20, 50


class _AllowAll(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        verdict = {"uid": review.pop("request")["uid"], "allowed": True}
        body = json.dumps({**review, "response": verdict}).encode()
        self.send_response_only(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def _serve(port, certificate):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, certificate.with_suffix(".key"))
    server = ThreadingHTTPServer(("127.0.0.1", port), _AllowAll)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.serve_forever()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def _allowing_all(plane):
    """The peer, in a process of its own. A call that fails also fails the write."""
    port = free_port()
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(port, plane.ca))
    process.start()
    rule = {"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["configmaps", "deployments"]}
    hook = {
        "name": "allow.example.org",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "failurePolicy": "Fail",
        "rules": [{**rule, "operations": ["CREATE", "UPDATE"]}],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": _PEER}},
        "clientConfig": {
            "url": f"https://127.0.0.1:{port}/",
            "caBundle": base64.b64encode(plane.ca.read_bytes()).decode(),
        },
    }
    head = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": _PEER}}
    try:
        eventually(lambda: _is_listening(port))
        configuration = {**head, "kind": "ValidatingWebhookConfiguration", "webhooks": [hook]}
        plane.kubectl("create", "-f", "-", stdin=configuration)
        yield
    finally:
        process.kill()
        process.join()


def _edit(server, obj, number):
    """Changes a label, and returns the milliseconds that it took."""
    began, change = time.perf_counter(), {"metadata": {"labels": {"edit": str(number)}}}
    server.patch(obj, change, "merge-patch+json", "kubectl-label")
    took = time.perf_counter() - began
    time.sleep(max(0, 1 / _EDITS_A_SECOND - took))
    return 1000 * took


def _measure(space, options):
    """The milliseconds of each write through the peer, and through the guard."""
    server = Server(space.plane)
    objects = deploy(space, server, options.objects)
    space.plane.kubectl("create", "namespace", _PEER)
    twins = [
        {**obj, "metadata": {**obj["metadata"], "namespace": _PEER}}
        for obj in objects[:_PEER_OBJECTS]
    ]
    for twin in twins:
        server.patch(twin, twin, "apply-patch+yaml", "argocd-controller")
    guard = ("-f", "git", *flags("warn", free_port()))
    with _allowing_all(space.plane), watching(space, *guard) as daemon:

        def warned():
            return daemon.metric("undrift_guard_reviews_total", result="warned")

        def both(n):
            pair = twins[n % len(twins)], objects[n % len(objects)]
            return [_edit(server, obj, n) for obj in pair]

        eventually(lambda: _edit(server, objects[0], time.time_ns()) and warned())
        for number in range(_WARM_UP):
            both(number)
        before = warned()
        times = [both(_WARM_UP + number) for number in range(options.edits)]
        assert warned() - before == options.edits, "the guard did not judge every edit"
    return zip(*times, strict=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objects", type=int, nargs="?", default=10_000)
    parser.add_argument("edits", type=int, nargs="?", default=1_000)
    options = parser.parse_args()
    put_tools_on_path()
    started = control_plane(controllers=False, validating_webhooks=True)
    with tempfile.TemporaryDirectory() as folder, started as plane:
        os.environ.update(UNDRIFT_STATE_DIR=f"{folder}/state", UNDRIFT_CACHE_DIR=f"{folder}/cache")
        print(f"{options.objects} objects, {options.edits} edits, {os.cpu_count()} cores")
        peer, guard = _measure(Space(plane, "default", Path(folder)), options)
    p95 = [statistics.quantiles(times, n=20)[-1] for times in (peer, guard)]
    for name, times, slow in zip(("allow-all", "guard"), (peer, guard), p95, strict=True):
        print(f"{name}: median {statistics.median(times):.1f} ms, p95 {slow:.1f} ms")
    added = p95[1] - p95[0]
    verdict = "ok" if added <= MOST_ADDED_MS else "FAILED"
    print(f"p95: {p95[1] / p95[0]:.2f}x, {added:+.1f} ms (at most +{MOST_ADDED_MS}): {verdict}")
    return int(added > MOST_ADDED_MS)


if __name__ == "__main__":
    sys.exit(main())
