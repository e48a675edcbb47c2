"""A real mutating admission webhook, on loopback."""

import base64
import contextlib
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.plane import eventually
from tests.support.samples import deployment


@contextlib.contextmanager
def mutating(space, patch):
    """Applies the JSON patch to every Deployment that is written in the space's namespace."""
    asked = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            verdict = {"uid": review.pop("request")["uid"], "allowed": True}
            verdict |= {"patchType": "JSONPatch", "patch": _encode(json.dumps(patch).encode())}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({**review, "response": verdict}).encode())
            asked.set()

        def log_message(self, *_):
            pass

    def in_force():
        space.kubectl("create", "--dry-run=server", "-f", "-", stdin=deployment(), check=False)
        return asked.is_set()

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(space.plane.ca, space.plane.ca.with_suffix(".key"))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        space.kubectl("create", "-f", "-", stdin=_configuration(space, server.server_port))
        try:
            eventually(in_force)
            yield
        finally:
            space.kubectl("delete", "mutatingwebhookconfiguration", space.namespace)
            server.shutdown()


def _encode(data):
    return base64.b64encode(data).decode()


def _configuration(space, port):
    rule = {"apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["deployments"]}
    hook = {
        "name": "mutate.example.org",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "rules": [{**rule, "operations": ["CREATE", "UPDATE"]}],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": space.namespace}},
        "clientConfig": {
            "url": f"https://127.0.0.1:{port}/",
            "caBundle": _encode(space.plane.ca.read_bytes()),
        },
    }
    return {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": space.namespace},
        "webhooks": [hook],
    }
