"""A disposable Kubernetes control plane, listening on loopback only."""

import contextlib
import json
import secrets
import socket
import ssl
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

_AUDIT_POLICY = """
apiVersion: audit.k8s.io/v1
kind: Policy
rules:
  - level: Request
    verbs: [patch]
    resources: [{group: apps, resources: [deployments], resourceNames: [audited]}]
  - level: Metadata
    users: [admin]
    verbs: [create, update, patch, delete]
    resources: [{group: "", resources: [configmaps]}, {group: apps, resources: [deployments/scale]}]
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def eventually(probe, seconds=30):
    """Polls until `probe` gives something true, and returns it."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, f"still {result!r} after {seconds} s"
        time.sleep(0.1)
    return result


class Plane:
    """`admin` may do anything, and `reader` may only get, list and watch: both are kubeconfigs."""

    def __init__(self, folder, name, validating_webhooks=False, admins=(), audit_policy=None):
        self.folder, self.name, self._validating_webhooks = folder, name, validating_webhooks
        self.port, self.etcd_url = free_port(), f"http://127.0.0.1:{free_port()}"
        self.url = f"https://127.0.0.1:{self.port}"
        self.ca = folder / "certs" / "apiserver.crt"
        # Certificates signed with this pair are accepted as client certificates.
        self.client_ca, self.client_ca_key = folder / "client-ca.crt", folder / "client-ca.key"
        self.tokens = {user: secrets.token_hex(16) for user in ("admin", "reader", *admins)}
        self._audit_policy = audit_policy or _AUDIT_POLICY
        self.admin = self.kubeconfig("admin", {"token": self.tokens["admin"]})
        self.reader = self.kubeconfig("reader", {"token": self.tokens["reader"]})
        self.audit_log = folder / "audit.log"
        self._processes = {}

    def kubeconfig(self, name, user, **cluster):
        """Writes a kubeconfig for this server with the given `user` block."""
        cluster = {"server": self.url, "certificate-authority": str(self.ca), **cluster}
        path = self.folder / f"{name}.kubeconfig"
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": self.name,
            "contexts": [{"name": self.name, "context": {"cluster": self.name, "user": name}}],
            "clusters": [{"name": self.name, "cluster": cluster}],
            "users": [{"name": name, "user": user}],
        }
        path.write_text(json.dumps(config))
        return path

    def kubectl(self, *args, stdin=None, check=True):
        """Runs kubectl as the administrator and returns its output. `stdin` may be objects."""
        if isinstance(stdin, list):
            stdin = {"apiVersion": "v1", "kind": "List", "items": stdin}
        own = ["--kubeconfig", self.admin, "--cache-dir", self.folder / "kubectl-cache"]
        done = subprocess.run(
            ["kubectl", *map(str, [*own, *args])],
            input=json.dumps(stdin) if isinstance(stdin, dict) else stdin or "",
            capture_output=True,
            text=True,
        )
        assert not (check and done.returncode), f"kubectl {args}: {done.stderr}"
        return done.stdout

    def install_crds(self, crds):
        """Applies CRDs, and waits until the server publishes the schema of each version."""
        self.kubectl("apply", "--server-side", "-f", "-", stdin=crds)
        for spec in (crd["spec"] for crd in crds):
            for version in (v["name"] for v in spec["versions"] if v["served"]):
                get = ("get", "--raw", f"/openapi/v3/apis/{spec['group']}/{version}")
                kind = f'"{spec["names"]["kind"]}"'
                eventually(lambda get=get, kind=kind: kind in self.kubectl(*get, check=False))

    def start(self, *, controllers):
        peers = f"http://127.0.0.1:{free_port()}"
        openssl = [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "rsa:2048",
            "-nodes",
            "-subj",
            "/CN=client-ca",
        ]
        keys = ["-keyout", self.client_ca_key, "-out", self.client_ca]
        subprocess.run([*openssl, *keys], check=True, capture_output=True)
        (self.folder / "tokens.csv").write_text(
            "".join(
                f"{token},{user},{uid}{'' if user == 'reader' else ',system:masters'}\n"
                for uid, (user, token) in enumerate(self.tokens.items(), 1)
            )
        )
        (self.folder / "audit.yaml").write_text(self._audit_policy)
        self._spawn(
            "etcd",
            "--data-dir=etcd",
            "--unsafe-no-fsync",
            f"--listen-client-urls={self.etcd_url}",
            f"--advertise-client-urls={self.etcd_url}",
            f"--listen-peer-urls={peers}",
            f"--initial-advertise-peer-urls={peers}",
            f"--initial-cluster=default={peers}",
        )
        self.start_api_server()
        self.kubectl("create", "clusterrole", "reader", "--verb=get,list,watch", "--resource=*.*")
        self.kubectl(
            "create", "clusterrolebinding", "reader", "--clusterrole=reader", "--user=reader"
        )
        if controllers:
            self._spawn(
                "kube-controller-manager",
                f"--kubeconfig={self.admin}",
                "--secure-port=0",
                "--leader-elect=false",
                "--kube-api-qps=200",
                "--kube-api-burst=400",
                f"--service-account-private-key-file={self.client_ca_key}",
                f"--root-ca-file={self.ca}",
            )

    def start_api_server(self, *extra_flags):
        self._spawn(
            "kube-apiserver",
            f"--etcd-servers={self.etcd_url}",
            "--cert-dir=certs",
            f"--secure-port={self.port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--service-account-key-file={self.client_ca_key}",
            f"--service-account-signing-key-file={self.client_ca_key}",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--token-auth-file=tokens.csv",
            "--audit-policy-file=audit.yaml",
            f"--audit-log-path={self.audit_log}",
            f"--client-ca-file={self.client_ca}",
            "--authorization-mode=RBAC",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--allow-privileged",
            # These two keep a manifest's webhook or APIService from sending traffic off loopback.
            "--enable-aggregator-routing",
            f"--{'en' if self._validating_webhooks else 'dis'}able-admission-plugins"
            "=ValidatingAdmissionWebhook",
            *extra_flags,
        )
        eventually(self._ready, seconds=180)

    def stop_api_server(self):
        self._kill("kube-apiserver")

    def stop(self):
        for program in reversed(list(self._processes)):
            self._kill(program)

    def _ready(self):
        log = self.folder / "kube-apiserver.log"
        assert self._processes["kube-apiserver"].poll() is None, log.read_text()[-2000:]
        headers = {"Authorization": f"Bearer {self.tokens['admin']}"}
        request = urllib.request.Request(f"{self.url}/readyz", headers=headers)
        try:
            https = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=self.ca))
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}), https)
            with direct.open(request, timeout=5):
                return True
        except urllib.error.HTTPError as refusal:
            refusal.close()
            return False
        except OSError:
            return False

    def _spawn(self, program, *flags):
        with (self.folder / f"{program}.log").open("a") as log:
            self._processes[program] = subprocess.Popen(
                [program, *flags], cwd=self.folder, stdout=log, stderr=log
            )

    def _kill(self, program):
        process = self._processes.pop(program)
        process.kill()
        process.wait()


@contextlib.contextmanager
def control_plane(name="test", *, controllers=True, **options):
    """`name` is the context in its kubeconfigs. Call `put_tools_on_path` first.

    With `validating_webhooks` the server calls them, so register only those that are on loopback.
    `admins` names more administrators, who have `tokens`, and `audit_policy` says what is logged.
    """
    with tempfile.TemporaryDirectory(prefix="undrift-plane-") as folder:
        plane = Plane(Path(folder), name, **options)
        try:
            plane.start(controllers=controllers)
            yield plane
        finally:
            plane.stop()
