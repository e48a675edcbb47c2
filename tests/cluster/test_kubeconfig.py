import collections
import json
import os
import random

import pytest

from tests.cluster.kinds import write_json
from undrift.cluster.endpoint import Endpoint
from undrift.cluster.kubeconfig import Kubeconfig
from undrift.model.errors import ClusterError
from undrift.model.yaml.reader import read_one

SAMPLE = """\
apiVersion: v1
kind: Config
current-context: prod
preferences: {}
clusters:
- name: east
  cluster:
    server: https://127.0.0.1:1/k8s
    certificate-authority-data: aGk=
    proxy-url: http://me:canary@127.0.0.1:2
contexts:
- name: prod
  context: {cluster: east, user: me, namespace: shop}
users:
- name: me
  user:
    token: canary
    client-key-data: canaryAA
    as: ci
    as-groups: [a]
    exec:
      apiVersion: client.authentication.k8s.io/v1
      command: bin/login
      args: [canary]
      env: null
"""


def config(current="", user=None, **servers):
    """Each context `x` has a cluster `x-cluster`."""
    return {
        "current-context": current,
        "clusters": [
            {"name": f"{n}-cluster", "cluster": {"server": s}} for n, s in servers.items()
        ],
        "contexts": [
            {"name": n, "context": {"cluster": f"{n}-cluster", "user": "me"}} for n in servers
        ],
        "users": None if user is None else [{"name": "me", "user": user}],
    }


def test_files_merge_with_the_first_winning_and_paths_beside_their_file(tmp_path, monkeypatch):
    first = write_json(tmp_path / "a/config", config(prod="https://127.0.0.1:1"))
    later = config("prod", {"tokenFile": "token"}, prod="https://127.0.0.1:2", dev="127.0.0.1:3")
    second = write_json(tmp_path / "b/config", later)
    third = write_json(tmp_path / "c/config", config("dev", {"token": "unused"}))
    listed = [first, tmp_path / "absent", "", os.devnull, second, third]
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, listed)))
    merged = Kubeconfig()
    endpoint = merged.endpoint(merged.current_context)
    assert (endpoint.name, endpoint.server) == ("prod", "https://127.0.0.1:1")
    assert endpoint.credentials.token_file == str(tmp_path / "b/token")
    assert [context.name for context in merged.contexts()] == ["prod", "dev"]
    assert Kubeconfig(str(third)).current_context == "dev"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_in_the_home_folder_is_the_default(tmp_path, monkeypatch, connect, encoding):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".kube").mkdir()
    (tmp_path / ".kube/config").write_text(SAMPLE, encoding, newline="\r\n")
    cluster = connect()
    assert (cluster.name, cluster.namespace) == ("prod", "shop")
    assert connect(namespace="other").namespace == "other"
    command = Kubeconfig().endpoint("prod").credentials.plugin.command
    assert command == str(tmp_path / ".kube/bin/login")


def test_no_kubeconfig_is_a_clear_error(connect, tmp_path):
    with pytest.raises(ClusterError, match=r"no kubeconfig .*\.kube/config: set KUBECONFIG"):
        connect()
    with pytest.raises(ClusterError, match=r"cannot read the kubeconfig .*absent: No such file"):
        connect(tmp_path / "absent")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("current-context: prod", "", "as in --context prod"),
        ("current-context: prod", "current-context: dev", 'no context "dev" .* it has prod'),
        ("user: me,", "user: you,", 'no user "you"'),
        ("server: https://127.0.0.1:1/k8s", "", "has no server"),
        (":1/k8s", ":port", "is not an address"),
        ("http://me", "ftp://me", "proxy-url .* is not"),
        ("aGk=", "'!'", "certificate-authority-data that is not base64"),
        ("aGk=", "aGk=\n    insecure-skip-tls-verify: true", "drop one"),
        ("token: canary", "token: [canary]", r"users\[0\].user.token"),
        ("token: canary", "token: canary: x", "config:17: "),
        ("users:\n", "users:\n- name: me\n", '"me" is there twice'),
    ],
)
def test_a_mistake_is_named(connect, tmp_path, old, new, said):
    (tmp_path / "config").write_text(SAMPLE.replace(old, new))
    with pytest.raises(ClusterError, match=said) as error:
        connect(tmp_path / "config")
    assert "canary" not in str(error.value)


def test_a_context_is_found_by_its_name_its_cluster_or_its_server(clusters, tmp_path):
    servers = {"twin": "https://127.0.0.1", "prod": "https://127.0.0.1", "dev": "127.0.0.1:2"}
    found = clusters(write_json(tmp_path / "config", config("prod", {}, **servers)))
    assert found.find(server="https://127.0.0.1:443/") is found.current()
    dev = found.find(name="dev")
    assert dev.name == "dev"
    assert dev is found.find(name="dev-cluster") is found.find(server="https://127.0.0.1:2")
    for unknown in ({}, {"name": "qa"}, {"server": "https://127.0.0.1:2/other"}):
        assert found.find(**unknown) is None
    assert clusters(tmp_path / "config", live="saved.yaml").find(name="dev") is None


def test_an_endpoint_is_opened_once(clusters):
    found, endpoint = clusters(), Endpoint(name="edge", server="https://127.0.0.1:1")
    assert found.open(endpoint) is found.open(endpoint)


def with_a_changed_value(chance):
    document = node = read_one(SAMPLE, "sample")
    while True:
        key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (node[key] and isinstance(node[key], (dict, list))) or chance.random() < 0.2:
            break
        node = node[key]
    odd = [None, 1, True, "", "\0", "é\n", "[::", "://", "a" * 300, [], [None], {}, {"a": "canary"}]
    node[key] = chance.choice(odd)
    return json.dumps(document).encode()


def with_changed_bytes(chance):
    data = bytearray(SAMPLE.encode())
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data))
        data[at : at + chance.randint(0, 2)] = chance.sample(b":-[]{}&*!\"'\n\t \0\xff#|", 2)
    return bytes(data)


@pytest.mark.parametrize("damaged", [with_a_changed_value, with_changed_bytes])
def test_any_damage_gives_a_cluster_or_an_error_without_credentials(connect, tmp_path, damaged):
    chance, outcomes = random.Random(1), collections.Counter()
    for _ in range(250):
        (tmp_path / "config").write_bytes(damaged(chance))
        try:
            connect(tmp_path / "config")
            outcomes["opened"] += 1
        except ClusterError as error:
            outcomes["leaked" if "canary" in str(error) else "refused"] += 1
    assert set(outcomes) == {"opened", "refused"}
