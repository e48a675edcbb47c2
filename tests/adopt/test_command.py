"""`undrift adopt` against the real server."""

import subprocess

import pytest
import yaml

from tests.adopt.support import config_map, deployment, pod_of, variables
from tests.support.repos import git

IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Test"), ("EMAIL", "test@example.com"))
}
DEBUG = {"data": {"level": "debug"}}


def adopt(space, *flags, exits=0, source="git.yaml", **options):
    return space.undrift(
        "adopt", "-f", source, "-n", space.namespace, *flags, exits=exits, **options
    )


def committed(space):
    git(space.folder, "init", "--quiet")
    git(space.folder, "add", "--all")
    git(space.folder, "commit", "--quiet", "--message=Start")


def test_nothing_that_the_server_added_reaches_git(each_space):
    space = each_space
    service = {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "web"},
        "spec": {"ports": [{"port": 80}]},
    }
    space.deploy(deployment(), service)
    side = {
        "name": "side",
        "image": "side:1",
        "ports": [{"containerPort": 9}],
        "env": variables(ON="yes"),
    }
    pod = {"containers": [side], "volumes": [{"name": "tmp", "emptyDir": {}}]}
    space.patch("deployment/web", {"spec": {"template": {"spec": pod}}}, strategy="strategic")
    space.kubectl("set", "image", "deployment/web", "app=web:latest")
    space.kubectl("rollout", "restart", "deployment/web")
    space.patch("service/web", {"spec": {"type": "NodePort"}})
    version = space.get("service/web")["metadata"]["resourceVersion"]

    adopt(space, "--yes")

    space.undrift("diff", "-f", "git.yaml", "-n", space.namespace, exits=0)
    web = deployment(image="web:latest", imagePullPolicy="IfNotPresent")
    pod_of(web).update(containers=[side, *pod_of(web)["containers"]], volumes=pod["volumes"])
    service["spec"]["type"] = "NodePort"
    assert list(yaml.safe_load_all((space.folder / "git.yaml").read_text())) == [web, service]
    assert space.get("service/web")["metadata"]["resourceVersion"] == version


def test_an_ignored_part_of_an_atomic_list_stays_as_git_has_it(space):
    web = deployment()
    pod_of(web)["tolerations"] = [{"key": "a", "value": "git"}]
    space.deploy(web)
    rule = {
        "group": "apps",
        "kind": "Deployment",
        "jsonPointers": ["/spec/template/spec/tolerations/0/value"],
    }
    space.write(".undrift.yaml", [{"ignoreDifferences": [rule]}])
    live = [{"key": "a", "value": "live"}, {"key": "b", "operator": "Exists"}]
    space.patch("deployment/web", {"spec": {"template": {"spec": {"tolerations": live}}}})
    adopt(space, "--yes")
    written = yaml.safe_load((space.folder / "git.yaml").read_text())
    assert pod_of(written)["tolerations"] == [{"key": "a", "value": "git"}, live[1]]


def test_a_held_finding_is_printed_as_a_patch_and_nothing_is_written_unasked(space):
    space.deploy(config_map(level="info"))
    committed(space)
    space.patch("configmap/flags", DEBUG)
    hold = ("hold", "ConfigMap/flags", "-n", space.namespace, "--for", "1h", "--reason", "incident")
    space.undrift(*hold, exits=0)

    assert "--yes" in adopt(space, exits=2).stderr
    patch = adopt(space, "--dry-run").stdout

    assert git(space.folder, "status", "--porcelain") == ""
    subprocess.run(["git", "apply"], cwd=space.folder, input=patch, text=True, check=True)
    assert yaml.safe_load((space.folder / "git.yaml").read_text()) == config_map(level="debug")


def test_a_commit_holds_the_edit_alone_and_names_who_made_it(space):
    space.deploy(config_map(level="info"))
    committed(space)
    space.patch("configmap/flags", DEBUG)
    file = space.folder / "git.yaml"
    clean = file.read_text()
    file.write_text(f"{clean}# Unfinished.\n")
    assert "uncommitted" in adopt(space, "--yes", "--commit", exits=2, **IDENTITY).stderr
    assert "debug" not in file.read_text()

    file.write_text(clean)
    git(space.folder, "add", space.write("other.txt", "staged"))
    adopt(space, "--yes", "--commit", **IDENTITY)

    assert git(space.folder, "status", "--porcelain") == "A  other.txt"
    message = git(space.folder, "log", "-1", "--format=%B")
    time = space.get("configmap/flags")["metadata"]["managedFields"][-1]["time"]
    assert "ConfigMap/flags" in message
    assert f"data.level: changed by kubectl-patch at {time}" in message


def test_standard_input_gets_a_patch_and_a_secret_none(space):
    secret = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "db"},
        "stringData": {"pin": "1"},
    }
    space.deploy(config_map(level="info"), secret)
    space.patch("configmap/flags", DEBUG)
    space.patch("secret/db", {"stringData": {"pin": "canary"}})
    done = adopt(space, "--yes", source="-", stdin=(space.folder / "git.yaml").read_text(), exits=2)
    assert all(text in done.stderr for text in ("standard input", "level: debug", "Secret/db"))
    assert not any(text in done.stdout + done.stderr for text in ("canary", "Y2FuYXJ5"))


@pytest.mark.parametrize("flag", ["--exclude=ConfigMap", "--manager=helm", "--since=1h"])
def test_into_refuses_a_flag_that_it_would_not_heed(space, flag):
    space.kubectl("create", "configmap", "flags")
    flags = ["-n", space.namespace, "--only=cm/flags", "--into=m", "--yes", flag]
    assert flag.partition("=")[0] in space.undrift("adopt", *flags, exits=2).stderr
    assert not (space.folder / "m").exists()
