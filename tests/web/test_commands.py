"""The commands that the page offers, given to a real shell."""

import html
import os
import re
import shlex
import subprocess
import sys

import pytest
from msgspec.structs import replace

from tests.support.daemon import watching
from tests.support.samples import config_map, gadget, secret
from tests.web.views import application, finding, resource, scanned
from undrift.model.holds import HOLD_ANNOTATION
from undrift.model.report import AppReport
from undrift.web.commands import Commands
from undrift.web.limits import limits_of

RELEASE = AppReport(name="shop", type="helm-release")
EVERYTHING = (
    "-f a.yaml -f --all-apps --all-helm-releases --all-apps -l team=a --shard 0/2 "
    "--argocd-namespace cd --only Deployment --exclude Secret --context hub -n other"
)
ONLY = "--only 0123456789"
HOLD = (
    "hold Deployment.apps/web -n shop --argocd-namespace cd --context prod "
    "--path spec.replicas --for 2h --reason WHY"
)
APP = "--app shop --argocd-namespace cd --exclude Secret --context hub -n other"
REST = "--exclude Secret -n other --context prod"


def lines(commands):
    return [command.line.removeprefix("undrift ") for command in commands]


@pytest.mark.parametrize(
    ("app", "expected"),
    [
        (application("shop"), [f"heal {APP} {ONLY}", HOLD, f"adopt {APP} --checkout . {ONLY}"]),
        (RELEASE, [f"heal --helm-release shop {REST} {ONLY}", HOLD]),
        (
            None,
            [
                f"heal -f a.yaml -f --all-apps {REST} {ONLY}",
                HOLD,
                f"adopt -f a.yaml -f --all-apps {REST} {ONLY}",
            ],
        ),
    ],
)
def test_a_command_names_only_its_own_source_and_cluster(app, expected):
    commands = Commands(resource("web"), app, EVERYTHING.split())
    assert lines(commands.for_finding(finding())) == expected


def test_a_daemon_in_a_pod_names_the_path_since_its_ids_match_nowhere_else():
    commands = Commands(resource("web", cluster="in-cluster"), application("shop"), ["--all-apps"])
    heal, hold, _ = lines(commands.for_finding(finding()))
    assert heal == "heal --app shop --only Deployment.apps/shop/web:spec.replicas"
    assert "--context" not in hold


@pytest.mark.parametrize(("status", "more"), [("Missing", ""), ("Orphaned", " --prune")])
def test_a_whole_object_is_named(status, more):
    commands = Commands(resource("web", status=status), application("shop"), [])
    heal = lines(commands.for_object())[0]
    assert heal == f"heal --app shop --only Deployment.apps/shop/web{more}"


@pytest.mark.parametrize(
    "path", ['a\'b "c" $(id) `id` !x; *', "x\n\x1b'\\!\N{RIGHT-TO-LEFT OVERRIDE}üa"]
)
def test_a_shell_reads_back_the_very_path(path):
    hold = Commands(resource("web"), None, []).for_finding(finding(path))[1].line
    assert hold.isprintable()
    script = f'undrift() {{ printf "%s\\0" "$@"; }}; {hold}'
    words = subprocess.check_output(["bash", "-c", script]).decode().split("\0")
    assert words[words.index("--path") + 1] == path


def test_only_what_would_work_is_offered_and_a_release_ends_its_hold(space):
    desired = [gadget(tags=["a", "b"]), secret(password="from-git-1")]
    space.deploy(*desired)
    space.patch("gadget/g", {"spec": {"tags": ["a", "b", "c"]}})
    space.patch("secret/db", {"stringData": {"password": "by-hand-2"}})

    def offered(kind):
        names = "gadget/g", "secret/db", "crd/gadgets.example.org"
        scan = scanned(desired, [space.get(name) for name in names])
        result = next(each for each in scan.checked if each.ref.kind == kind)
        (found,) = result.report.findings
        here = replace(result.report, cluster="in-cluster", namespace=space.namespace)
        commands = Commands(here, None, []).for_finding(found, limits_of(result, found.id))
        return {command.verb: command for command in commands}

    def run(command):
        words = [sys.executable, "-m", *shlex.split(command.line)]
        subprocess.run(words, env={**os.environ, "KUBECONFIG": str(space.plane.admin)}, check=True)

    assert list(offered("Secret")) == ["heal", "hold"]
    hold = offered("Gadget")["hold"]
    assert "--path 'spec.tags[=c]' " in hold.line
    run(hold)
    held = offered("Gadget")
    assert list(held) == ["hold", "release", "adopt"]
    run(held["release"])
    assert HOLD_ANNOTATION not in space.get("gadget/g")["metadata"].get("annotations", {})


def test_the_daemons_commands_each_deal_with_one_finding(space):
    keys = {
        verb: f"it's $({verb}) \N{RIGHT-TO-LEFT OVERRIDE}" for verb in ("heal", "hold", "adopt")
    }
    space.deploy(gadget(free={"kept": 1}), config_map())
    space.patch("gadget/g", {"spec": {"free": dict.fromkeys([*keys.values(), "left"], 1)}})
    space.kubectl("delete", "configmap/flags")

    with watching(space) as daemon:

        def offered(name):
            link = re.search(f'href="\\.([^"]*)">{name}<', daemon.get("/").data.decode())[1]
            page = daemon.get(html.unescape(link)).data.decode()
            return [html.unescape(text) for text in re.findall("<pre>(undrift .*)</pre>", page)]

        found = daemon.becomes("Gadget/g", "Drifted")["findings"]
        for_gadget, (create,) = offered("Gadget/g"), offered("ConfigMap/flags")

    ids = {verb: next(f["id"] for f in found if verb in f["path"]) for verb in keys}
    heal = next(c for c in for_gadget if c.startswith("undrift heal") and ids["heal"] in c)
    adopt = next(c for c in for_gadget if c.startswith("undrift adopt") and ids["adopt"] in c)
    hold = next(c for c in for_gadget if "$(hold)" in c)
    script = (
        f'undrift() {{ "$0" -m undrift "$@"; }}; {create} -y && {heal} -y && {adopt} -y && {hold}'
    )
    environment = {**os.environ, "KUBECONFIG": str(space.plane.admin)}
    subprocess.run(
        ["bash", "-c", script, sys.executable], cwd=space.folder, env=environment, check=True
    )

    after = {entry["kind"]: entry for entry in space.report()["resources"]}
    assert after["ConfigMap"]["status"] == "Synced"
    held = {f["id"]: bool(f["heldUntil"]) for f in after["Gadget"]["findings"]}
    assert (held.pop(ids["hold"]), list(held.values())) == (True, [False])
    assert set(space.get("gadget/g")["spec"]["free"]) == {
        "kept",
        "left",
        keys["hold"],
        keys["adopt"],
    }


def test_reveal_is_offered_only_for_a_finding_that_it_would_show():
    def offered(*revealable):
        commands = Commands(resource("web"), application("shop"), (), revealable)
        return lines(c for c in commands.for_finding(finding()) if c.verb == "reveal")

    assert offered() == []
    assert offered("0123456789") == [f"reveal --app shop {ONLY}"]
