import base64
import json
from itertools import takewhile

import pytest
import yaml

from tests.support.plane import eventually
from tests.support.samples import deployment, gadget, secret
from undrift.cluster.snapshot import Snapshot
from undrift.model.errors import InputError
from undrift.model.policy import Policy
from undrift.report.blame import blame_of

ARGO = ["argocd-controller"]


def managers(cluster, kind, name):
    """Of the lines before `status`, where a controller may repeat one, such as `replicas: 2`."""
    everything = blame_of(cluster, kind, name, Policy()).lines
    lines = takewhile(lambda line: line.text != "status:", everything)
    return {line.text.strip(): [owner.manager for owner in line.owners] for line in lines}


def test_each_line_has_its_own_manager(each_space, cluster):
    each_space.deploy(deployment())
    each_space.kubectl("set", "env", "deploy/web", "MODE=slow")
    args = {"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--debug"}
    each_space.patch("deploy/web", [args])
    eventually(lambda: each_space.get("deployment/web")["status"].get("replicas", 0) >= 2)

    by = managers(cluster, "deploy", "web")
    assert by["value: slow"] == ["kubectl-set"]
    assert by["- name: MODE"] == by["value: eu"] == by["replicas: 2"] == ARGO
    assert by["- --port"] == by["- --debug"] == ["kubectl-patch"]
    assert by["kind: Deployment"] == []


def test_members_of_a_set_and_keyed_items_are_told_apart_with_or_without_a_schema(space, cluster):
    space.deploy(gadget(tags=["a"], routes=[{"host": "x"}]))
    space.patch(
        "gadget/g", {"spec": {"tags": ["a", "b"], "routes": [{"host": "x"}, {"host": "z"}]}}
    )
    no_crd = Snapshot.of([space.get("gadget/g")], "saved")
    for source in (cluster, no_crd):
        by = managers(source, "gadgets", "g")
        assert by["- a"] == by["- host: x"] == ARGO
        assert by["- b"] == by["- host: z"] == ["kubectl-patch"]


def test_a_secret_shows_its_managers_and_no_value(each_space):
    space = each_space
    space.deploy(secret(password="hunter2-old"))
    space.patch("secret/db", {"stringData": {"token": "hunter2-new"}})
    text = space.undrift("blame", "secret", "db", "-n", space.namespace, exits=0).stdout
    data = space.undrift("blame", "secret/db", "-n", space.namespace, "-o", "json").stdout

    shown = yaml.safe_load("\n".join(line["text"] for line in json.loads(data)["lines"]))
    assert shown["data"] == {"password": "***", "token": "***"}
    assert next(line for line in text.splitlines() if "token:" in line).startswith("kubectl-patch")
    assert "hunter2" not in text + data
    assert base64.b64encode(b"hunter").decode() not in text + data


def test_a_wrong_name_is_a_clear_error(space, cluster):
    with pytest.raises(InputError, match='no kind "deplyo"'):
        blame_of(cluster, "deplyo", "web", Policy())
    with pytest.raises(InputError, match=f'no Deployment/web in "{space.namespace}"'):
        blame_of(cluster, "deploy", "web", Policy())
    assert "like deploy/web" in space.undrift("blame", "web", exits=2).stderr
