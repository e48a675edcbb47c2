import base64
import json
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.cluster.kinds import MAPS, add_maps, whoami
from tests.support import proxy as faults
from undrift.cluster import credentials, in_cluster, plugin
from undrift.cluster.endpoint import Credentials, Endpoint, ExecPlugin
from undrift.model.errors import ClusterError

V1 = "client.authentication.k8s.io/v1"
# Prints the next of the statuses that it is given, and logs what it was told.
PLUGIN = """
import json, os, sys
with open(os.environ["LOG"], "a+") as log:
    log.seek(0)
    runs = len(log.readlines())
    print(os.environ["KUBERNETES_EXEC_INFO"], file=log)
info = json.loads(os.environ["KUBERNETES_EXEC_INFO"])
print(json.dumps({**info, "status": json.loads(sys.argv[1])[runs]}))
"""


def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


def running(code, *args, **more):
    command = {"command": sys.executable, "args": ["-c", code, *args]}
    return {"exec": {"apiVersion": V1, **command, **more}}


@pytest.fixture
def issuing(tmp_path):
    """A user whose plugin prints these statuses in turn. `issuing.runs()` is what it was told."""
    log = tmp_path / "runs"

    def user(*statuses, **more):
        env = [{"name": "LOG", "value": str(log)}]
        return running(PLUGIN, json.dumps(statuses), env=env, **more)

    user.runs = lambda: [json.loads(line) for line in log.read_text().splitlines()]
    return user


@pytest.fixture(scope="module")
def carol(plane, tmp_path_factory):
    """A client certificate and its key."""
    folder = tmp_path_factory.mktemp("carol")
    certificate, key = folder / "carol.crt", folder / "carol.key"
    ask = ["req", "-new", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=carol", "-keyout", key]
    sign = ["x509", "-req", "-CA", plane.client_ca, "-CAkey", plane.client_ca_key]
    request = subprocess.run(["openssl", *ask], check=True, capture_output=True).stdout
    sign += ["-set_serial", "1", "-out", certificate]
    subprocess.run(["openssl", *sign], input=request, check=True, capture_output=True)
    return certificate, key


@pytest.mark.parametrize("in_memory", [True, False])
def test_client_certificates_leave_nothing_on_disk(
    plane, connect, carol, tmp_path, monkeypatch, in_memory
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    if not in_memory:
        monkeypatch.delattr("os.memfd_create", raising=False)
    certificate, key = carol
    for user in (
        {"client-certificate": str(certificate), "client-key": str(key)},
        {"client-certificate-data": encoded(certificate), "client-key-data": encoded(key)},
    ):
        assert whoami(connect(plane.kubeconfig("carol", user)))["username"] == "carol"
    assert list(tmp_path.iterdir()) == []


def test_a_key_that_does_not_fit_is_named(plane, connect, carol):
    user = {"client-certificate": str(carol[0]), "client-key": str(plane.client_ca_key)}
    with pytest.raises(ClusterError, match="needs its own key"):
        connect(plane.kubeconfig("odd", user)).discovery()


@pytest.mark.parametrize(
    ("user", "said"),
    [
        ({"token": "canary"}, "may have expired"),
        ({"username": "me", "password": "canary"}, "system:anonymous"),
        ({"token": "canary\r\nX: y"}, "line break"),
        ({"tokenFile": "absent"}, "cannot read the token file"),
        ({"auth-provider": {"name": "gcp", "config": {"access-token": "canary"}}}, "exec plugin"),
        (running("print('canary')"), "did not print an ExecCredential"),
        (running("raise SystemExit(3)", "canary"), "exit code 3"),
        (running("", interactiveMode="Always"), "needs a terminal"),
        (running("", command="no-such-plugin", installHint="brew it"), "not found: brew it"),
        (running("", apiVersion=f"{V1}alpha1"), f"use {V1}"),
        (running("""print('{"apiVersion": "v0", "status": {}}')"""), "did not answer in"),
    ],
)
def test_bad_credentials_are_one_error_that_quotes_none(plane, connect, user, said):
    with pytest.raises(ClusterError, match=said) as error:
        connect(plane.kubeconfig("bad", user)).discovery()
    assert "canary" not in str(error.value)


def test_an_oidc_id_token_is_used(plane, connect):
    provider = {"name": "oidc", "config": {"id-token": plane.tokens["reader"]}}
    cluster = connect(plane.kubeconfig("oidc", {"auth-provider": provider}))
    assert whoami(cluster)["username"] == "reader"


def test_an_expired_oidc_token_is_renewed_and_saved(proxy, connect, monkeypatch):
    def jwt(expiry):
        claims = base64.urlsafe_b64encode(json.dumps({"exp": expiry}).encode())
        return f"e30.{claims.decode().rstrip('=')}.c2ln"

    class Issuer(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            issued = {"access_token": "a", "id_token": fresh, "refresh_token": "second-refresh"}
            self.wfile.write(json.dumps({"token_endpoint": f"{url}/token", **issued}).encode())

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.do_GET()

    fresh = jwt(4_000_000_000)
    proxy.tokens = {fresh}
    with ThreadingHTTPServer(("127.0.0.1", 0), Issuer) as issuer:
        threading.Thread(target=issuer.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{issuer.server_port}"
        config = {"idp-issuer-url": url, "client-id": "c", "id-token": jwt(1), "refresh-token": "r"}
        kubeconfig = proxy.kubeconfig_for({"auth-provider": {"name": "oidc", "config": config}})
        with monkeypatch.context() as without_kubectl:
            without_kubectl.setenv("PATH", "")
            with pytest.raises(ClusterError, match="has expired, and renewing it takes kubectl"):
                connect(kubeconfig).version()
        assert whoami(connect(kubeconfig))["username"] == "admin"
        issuer.shutdown()
    assert "second-refresh" in kubeconfig.read_text()


def test_a_plugin_may_print_yaml(plane, connect):
    printed = f"apiVersion: {V1}\nkind: ExecCredential\nstatus:\n  token: {plane.tokens['reader']}"
    cluster = connect(plane.kubeconfig("yaml", running(f"print({printed!r})")))
    assert whoami(cluster)["username"] == "reader"


def test_a_token_file_is_read_again_when_rejected(proxy, connect, tmp_path):
    token = tmp_path / "token"
    cluster = connect(proxy.kubeconfig_for({"tokenFile": str(token)}))
    for value in ("first", "second"):
        token.write_text(f"{value}\n")
        proxy.tokens = {value}
        assert whoami(cluster)["username"] == "admin"


def test_a_token_file_is_read_again_in_time(plane, connect, tmp_path, monkeypatch):
    monkeypatch.setattr(credentials, "_REREAD_SECONDS", 0)
    cluster = connect(plane.kubeconfig("rotated", {"tokenFile": str(tmp_path / "token")}))
    for name, token in plane.tokens.items():
        (tmp_path / "token").write_text(token)
        assert whoami(cluster)["username"] == name


@pytest.mark.parametrize("api_version", [V1, f"{V1}beta1"])
def test_a_plugin_runs_once_and_is_told_the_cluster(plane, connect, issuing, api_version):
    status = {"token": plane.tokens["reader"], "expirationTimestamp": "2999-01-01T00:00:00Z"}
    user = issuing(status, apiVersion=api_version, provideClusterInfo=True)
    extensions = [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "a"}}]
    cluster = connect(plane.kubeconfig("plugin", user, extensions=extensions))
    cluster.discovery()
    assert whoami(cluster)["username"] == "reader"
    (told,) = issuing.runs()
    about = {"server": plane.url, "certificate-authority-data": encoded(plane.ca)}
    assert told["apiVersion"] == api_version
    assert told["spec"] == {"interactive": False, "cluster": {**about, "config": {"audience": "a"}}}


def test_a_plugin_runs_again_at_expiry_and_may_give_a_certificate(plane, connect, issuing, carol):
    past = {"token": plane.tokens["reader"], "expirationTimestamp": "2001-01-01T00:00:00Z"}
    pair = {"clientCertificateData": carol[0].read_text(), "clientKeyData": carol[1].read_text()}
    cluster = connect(plane.kubeconfig("plugin", issuing(past, pair)))
    assert [whoami(cluster)["username"] for _ in range(3)] == ["reader", "carol", "carol"]


def test_a_token_that_expires_in_mid_run_is_renewed_once(space, admin, proxy, connect, issuing):
    names = add_maps(admin, space.namespace, 12)
    proxy.tokens = {"first", "second"}
    proxy.fail(faults.expire_token, after=3)
    cluster = connect(proxy.kubeconfig_for(issuing({"token": "first"}, {"token": "second"})))
    assert set(cluster.read(MAPS, names).objects) == set(names)
    assert len(issuing.runs()) == 2


def test_a_failing_plugin_runs_once_for_all_who_wait(plane, connect, issuing):
    with pytest.raises(ClusterError, match="neither a token nor a certificate"):
        connect(plane.kubeconfig("plugin", issuing({}))).discovery()
    assert len(issuing.runs()) == 1


def test_a_plugin_has_a_time_limit(plane, connect, monkeypatch):
    monkeypatch.setattr(plugin, "_LEAST_SECONDS", 0)
    kubeconfig = plane.kubeconfig("slow", running("import time; time.sleep(60)"))
    with pytest.raises(ClusterError, match="did not finish"):
        connect(kubeconfig, request_timeout=0.1).discovery()


def test_impersonation_from_the_kubeconfig_and_from_flags(plane, connect):
    acting = {"as": "zoë", "as-uid": "7", "as-groups": ["a", "b"]}
    acting["as-user-extra"] = {"example.org/scope": ["x", "y"]}
    kubeconfig = plane.kubeconfig("acting", {"token": plane.tokens["admin"], **acting})
    assert whoami(connect(kubeconfig)) == {
        "username": "zoë",
        "uid": "7",
        "groups": ["a", "b", "system:authenticated"],
        "extra": acting["as-user-extra"],
    }
    flagged = whoami(connect(kubeconfig, as_user="ci", as_groups=("c",)))
    assert (flagged["username"], flagged["groups"][0]) == ("ci", "c")


def test_impersonation_that_cannot_be_is_an_error(plane, connect):
    with pytest.raises(ClusterError, match="pass --as too"):
        connect(plane.admin, as_groups=("a",))
    with pytest.raises(ClusterError, match="control character"):
        connect(plane.admin, as_user="a\nImpersonate-Group: system:masters")
    with pytest.raises(ClusterError, match="cannot impersonate"):
        connect(plane.reader, as_user="admin").discovery()


def test_in_a_pod_its_service_account_is_the_last_resort(plane, clusters, tmp_path, monkeypatch):
    (tmp_path / "token").write_text(plane.tokens["reader"])
    (tmp_path / "namespace").write_text("tools")
    (tmp_path / "ca.crt").write_bytes(plane.ca.read_bytes())
    monkeypatch.setattr(in_cluster, "_FOLDER", tmp_path)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(plane.port))
    found = clusters()
    pod = found.current()
    assert (pod.name, pod.namespace, whoami(pod)["username"]) == ("in-cluster", "tools", "reader")
    assert (found.find(server=plane.url), found.find(name="prod")) == (pod, None)
    with pytest.raises(ClusterError, match='no context "prod"'):
        clusters(context="prod").current()
    monkeypatch.setenv("KUBECONFIG", str(plane.admin))
    assert whoami(clusters().current())["username"] == "admin"


def test_no_repr_shows_a_credential():
    helper = ExecPlugin(command="aws", args=("canary",), env=(("KEY", "canary"),))
    given = Credentials(token="canary", key=b"canary", password="canary", plugin=helper)
    endpoint = Endpoint(name="prod", server="https://me:canary@127.0.0.1", credentials=given)
    assert "canary" not in f"{endpoint} {given} {helper} {credentials.Auth('canary')}"
