"""Triage at a terminal, batches and holds, on the real API server."""

import contextlib
import json
import os
import pty
import subprocess
import sys

from tests.support.repos import application, git, serving
from tests.support.samples import config_map, deployment

APPS = ("cart", "search", "shop")
PROJECT = {
    "apiVersion": "argoproj.io/v1alpha1",
    "kind": "AppProject",
    "metadata": {"name": "default"},
    "spec": {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]},
}


def converse(space, arguments, *dialogue):
    """Types each answer once its cue is shown. Returns the exit code and all that was shown."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [sys.executable, "-m", "undrift", *map(str, arguments)],
        cwd=space.folder,
        env={**os.environ, "KUBECONFIG": str(space.plane.admin), "NO_COLOR": "1"},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    )
    os.close(theirs)
    shown, seen, waiting = "", 0, list(dialogue)
    try:
        with contextlib.suppress(OSError):  # Linux reports the end of a terminal as an error.
            while chunk := os.read(ours, 65536):
                shown += chunk.decode()
                if shown.endswith(("[q]uit: ", "[y/N] ", "): ", "2h? ", "Why? ")):
                    assert waiting, shown
                    cue, answer = waiting.pop(0)
                    assert cue in shown[seen:], shown
                    seen = len(shown)
                    os.write(ours, f"{answer}\n".encode())
    finally:
        os.close(ours)
        process.wait()
    assert not waiting, shown
    return process.returncode, shown


def image_of(space, name):
    return space.get(f"deploy/{name}")["spec"]["template"]["spec"]["containers"][0]["image"]


def test_triage_alone_takes_a_fleet_with_five_bulk_changes_to_zero(space):
    objects = {name: [deployment(name, replicas=0), config_map(name, a="1")] for name in APPS}
    with serving(space.folder / "server") as server:
        repository = server.repository()
        repository.commit({f"{name}/all.yaml": objects[name] for name in APPS})
        clone = repository.clone(space.folder / "clone")
        apps = [application(name, space.namespace, repository.source(name)) for name in APPS]
        space.kubectl("create", "-f", space.write("apps.yaml", [PROJECT, *apps]))
        space.deploy(*(obj for name in APPS for obj in objects[name]))
        space.kubectl("set", "image", "deploy", "--all", "app=web:evil")
        space.kubectl("label", "-f", space.folder / "git.yaml", "--field-manager=tagger", "cost=1")
        space.kubectl("annotate", "cm", *APPS, "ticket=7")
        for name in APPS:
            space.patch(f"cm/{name}", {"data": {"debug": "on"}})
            space.patch(f"deploy/{name}", {"spec": {"minReadySeconds": 9}}, "k9s")
        space.write(".undrift.yaml", "# Our policy.\nholds:\n  maxDuration: 1d  # Agreed.\n")
        sources = ("--all-apps", "--argocd-namespace", space.namespace, "--checkout", clone)

        code, shown = converse(
            space,
            ["triage", *sources],
            ("Cause 1 of 5: kubectl-set changed", "h"),
            ("restarts the pods of 3 workloads", "y"),
            ("how many at a time", "2"),
            ("Cause 2 of 5: k9s", "hold"),
            ("how long", "2d"),
            ("Why", "slow start"),
            ("a hold lasts from", "o"),
            ("how long", "2h"),
            ("Why", "slow start"),
            ("Cause 3 of 5: kubectl-patch added data.debug", "a"),
            ("debug", "y"),
            ("Cause 4 of 5: tagger added metadata.labels.cost (6 findings", "i"),
            ("/metadata/labels/cost", "y"),
            ("Why", "billing"),
            ("how long", "30d"),
            ("Cause 5 of 5: kubectl-annotate", "h"),
            ("patch 3 objects", "n"),
            ("[h]eal", "h"),
            ("patch 3 objects", "y"),
        )
        print(shown)
        assert code == 0
        assert "(3 findings, 3 held)" in space.undrift("diff", *sources, exits=0).stdout
    assert {image_of(space, name) for name in APPS} == {"registry.example.com/web:1.0"}
    assert space.get("cm/cart")["metadata"]["labels"] == {"cost": "1"}
    assert len(git(clone, "diff", "--name-only").split()) == 3
    policy = (space.folder / ".undrift.yaml").read_text()
    assert policy.startswith("# Our policy.\nholds:\n  maxDuration: 1d  # Agreed.\n")
    assert "reason: billing" in policy


def test_a_heal_in_batches_stops_at_the_first_workload_that_is_not_ready(space):
    # With no kubelet, only a workload without pods is ever ready.
    space.deploy(deployment("a", replicas=0), deployment("b"), deployment("c", replicas=0))
    space.kubectl("set", "image", "deploy", "--all", "app=web:2")
    flags = ("--batch", 1, "--wait", "--timeout", "6s", "--yes", "-o", "json")
    done = space.undrift("heal", "-f", "git.yaml", "-n", space.namespace, *flags, exits=2)
    result = json.loads(done.stdout)
    ends = [(outcome["state"], outcome["rule"]) for outcome in result["outcomes"]]
    assert ends == [("done", None), ("done", None), ("skipped", "not-ready")]
    assert "Deployment/b" in result["errors"][0]["message"]
    assert image_of(space, "c") == "web:2"


def test_one_finding_is_held_and_another_adopted_on_a_branch_and_no_heal_reverts_them(space):
    space.deploy(config_map(a="1", b="1", c="1"))
    for command in ("init -q -b main", "config user.name T", "config user.email t@example.com"):
        git(space.folder, *command.split())
    git(space.folder, "add", "git.yaml")
    git(space.folder, "commit", "-qm", "Start")
    space.patch("cm/flags", {"data": {"a": "2", "b": "2", "c": "2"}})
    files = ("-f", "git.yaml", "-n", space.namespace)
    first = space.report()["resources"][0]["findings"][0]["id"]
    space.undrift("hold", first, *files, "--for", "1h", "--reason", "sale", exits=0)

    adopt = ("adopt", *files, "--only", "*:data.b", "--yes", "--hold", "--branch")
    assert "exists" in space.undrift(*adopt, "main", exits=2).stderr
    space.undrift(*adopt, "hotfix", exits=0)
    assert git(space.folder, "rev-list", "--count", "main..hotfix") == "1"
    git(space.folder, "checkout", "-q", "main")

    listed = space.undrift("hold", "--list", "-n", space.namespace, "-o", "json", exits=0)
    standing = [(h["type"], h["path"], h["reason"]) for h in json.loads(listed.stdout)["holds"]]
    assert standing == [("hold", "data.a", "sale"), ("brake", "data.b", "adopt")]
    space.undrift("heal", *files, "--yes", exits=0)
    assert space.get("cm/flags")["data"] == {"a": "2", "b": "2", "c": "1"}
    space.undrift("hold", first, *files, "--release", exits=0)
    assert "sale" not in space.undrift("hold", "--list", *files, exits=0).stdout


def test_triage_creates_the_namespace_that_a_missing_object_needs(space):
    place = {"name": "in-cluster", "namespace": f"{space.namespace}-made"}
    policy = {"syncOptions": ["CreateNamespace=true"]}
    whitelist = {"clusterResourceWhitelist": [{"group": "", "kind": "Namespace"}]}
    project = {**PROJECT, "spec": {**PROJECT["spec"], **whitelist}}
    with serving(space.folder / "server") as server:
        repository = server.repository()
        repository.commit({"all.yaml": [config_map()]})
        source = repository.source()
        app = application("shop", space.namespace, source, destination=place, syncPolicy=policy)
        space.kubectl("create", "-f", space.write("apps.yaml", [project, app]))
        arguments = ["triage", "--all-apps", "--argocd-namespace", space.namespace]
        code, shown = converse(space, arguments, ("missing", "h"), ("create 2 objects", "y"))
    assert code == 0, shown
