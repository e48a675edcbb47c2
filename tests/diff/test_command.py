"""`undrift diff` as a process: output, exit codes and bad input."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from tests.support.plane import eventually, free_port
from tests.support.proxy import FaultyProxy, cut_body, reset, stall, status
from tests.support.samples import config_map, crd, deployment, gadget, secret
from undrift.model.paths import with_value


def diff(space, *args, **options):
    return space.undrift("diff", "-f", "git.yaml", "-n", space.namespace, *args, **options)


def start(space, *args, **streams):
    command = [sys.executable, "-m", "undrift", "diff", "-f", "git.yaml", "-n", space.namespace]
    return subprocess.Popen(
        [*command, *map(str, args)],
        cwd=space.folder,
        # A shell's background job ignores SIGINT, and so would its children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **streams,
    )


def test_text_shows_the_change_its_author_and_the_next_command(space):
    space.deploy(config_map(ini="a\nb\nc\n"))
    assert diff(space, exits=0).stdout == "1 object in sync.\n"
    space.patch("configmap/flags", {"data": {"ini": "a\nB\nc\n", "bell": "\x1b[2J\u202e"}})

    out = diff(space, exits=1).stdout

    assert f"ConfigMap/flags in {space.namespace} from git.yaml:1\n" in out
    assert "      - b\n      + B\n" in out
    assert '+ data.bell: "\\u001b[2J\\u202e"  kubectl-patch, ' in out
    assert "1 object: 1 drifted (2 findings).\n" in out
    assert f"undrift heal -f git.yaml -n {space.namespace}\n" in out
    assert "\x1b" not in out
    diff(space, "--fail-on", "high", exits=0)


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_is_for_terminals(space, env, coloured):
    space.write("git.yaml", [config_map()])
    ours, theirs = pty.openpty()
    env = {**os.environ, "NO_COLOR": "", "TERM": "xterm", **env}
    code = start(space, "--kubeconfig", space.plane.reader, stdout=theirs, env=env).wait()
    shown = os.read(ours, 10_000)
    os.close(ours), os.close(theirs)

    assert (code, b"Missing" in shown, b"\x1b[31m" in shown) == (1, True, coloured)


def test_json_follows_the_contract(space):
    space.deploy(secret(password="from-git"), gadget(version="v1alpha1"))
    space.patch("secret/db", {"stringData": {"password": "by-hand"}})

    report = space.report(exits=1)

    drifted, deprecated = report["resources"]
    (finding,) = drifted["findings"]
    assert (report["version"], report["errors"]) == (1, [])
    assert drifted.items() >= {"cluster": "test", "app": None, "apiVersion": "v1"}.items()
    assert finding.items() >= {"desired": "***", "live": "***", "heldUntil": None}.items()
    assert (finding["managers"], finding["severity"]) == (["kubectl-patch"], "high")
    assert deprecated["status"] == "Synced"
    assert deprecated["warnings"] == [
        {
            "type": "deprecated-api",
            "message": "example.org/v1alpha1 Gadget is deprecated; use example.org/v1",
            "replacement": "example.org/v1",
        }
    ]


def test_what_cannot_be_checked_is_unknown_and_the_rest_is_reported(space):
    space.deploy(config_map())
    space.kubectl("label", "configmap/flags", "x=y")
    old = {"apiVersion": "extensions/v1beta1", "kind": "Ingress", "metadata": {"name": "old"}}
    planned = {"apiVersion": "later.example.org/v1", "kind": "Thing", "metadata": {"name": "t"}}
    objects = [config_map(), deployment(replicas="two"), old, {**planned, "kind": "Typo"}]
    space.write("git.yaml", [*objects, planned, crd("later.example.org", "Thing", "v1")])

    resources = space.report(exits=2)["resources"]

    statuses = ["Drifted", "Unknown", "Unknown", "Unknown", "Missing", "Missing"]
    assert [resource["status"] for resource in resources] == statuses
    assert resources[1]["reason"].startswith("git.yaml:14: spec.replicas must be a whole number")
    assert resources[2]["warnings"][0]["replacement"] == "networking.k8s.io/v1"


def test_a_field_that_the_server_drops_is_a_warning(space):
    space.deploy(deployment())
    space.write("git.yaml", [with_value(deployment(), ("spec", "replica"), 3)])

    assert 'did you mean "replicas"' in diff(space, exits=0).stdout


def test_a_forbidden_kind_says_how_to_get_on(space):
    space.deploy(config_map(), secret(a="b"))
    space.kubectl("create", "role", "maps", "--verb=get", "--resource=configmaps")
    space.kubectl("create", "rolebinding", "maps", "--role=maps", "--user=ci")
    eventually(lambda: diff(space, "--as", "ci", "--exclude", "Secret").returncode == 0)

    out = diff(space, "--as", "ci", exits=2).stdout

    assert "--exclude Secret" in out
    assert "in sync" not in out


def test_bad_input_gets_one_message(space):
    space.write("git.yaml", [config_map(a="1"), config_map(a="2")])
    assert diff(space, exits=2).stderr == (
        "error: git.yaml:8: ConfigMap/flags is also declared, differently, "
        "at git.yaml:1: keep one of them\n"
    )
    space.write("git.yaml", [config_map()])
    dead = space.plane.kubeconfig("dead", {"token": "x"}, server=f"https://127.0.0.1:{free_port()}")
    expired = space.plane.kubeconfig("expired", {"token": "no-longer-valid"})
    for kubeconfig in (dead, expired, space.folder / "absent"):
        done = diff(space, exits=2, KUBECONFIG=str(kubeconfig))
        assert (done.stdout, done.stderr.count("\n")) == ("", 1)


def test_a_clean_cluster_costs_no_request_per_object(space):
    space.deploy(*(config_map(f"map-{n}") for n in range(60)))
    with FaultyProxy(space.plane) as proxy:
        diff(space, "--kubeconfig", proxy.kubeconfig, exits=0)

    assert len(proxy.seen("GET", "/configmaps")) == 1
    assert {request.method for request in proxy.requests} == {"GET"}


@pytest.mark.parametrize("fault", [status(500), reset, cut_body, stall], ids=range(4))
def test_a_failing_server_never_reads_as_in_sync(space, fault):
    space.deploy(config_map())
    space.kubectl("label", "configmap/flags", "x=y")
    with FaultyProxy(space.plane) as proxy:
        proxy.fail(fault, "/configmaps", times=None)
        flags = ("--kubeconfig", proxy.kubeconfig, "--request-timeout", "2s", "-o", "json")
        done = diff(space, *flags, exits=2)

    assert [r["status"] for r in json.loads(done.stdout)["resources"]] == ["Unknown"]


def test_ctrl_c_and_a_closed_pipe_end_quietly(space):
    space.write("git.yaml", [config_map()])
    with FaultyProxy(space.plane) as proxy:
        proxy.fail(stall, "/configmaps")
        with start(space, "--kubeconfig", proxy.kubeconfig, stderr=subprocess.PIPE) as stalled:
            eventually(lambda: proxy.seen("GET", "/configmaps"))
            stalled.send_signal(signal.SIGINT)
            assert (stalled.wait(20), b"Traceback" in stalled.stderr.read()) == (130, False)

    reading, writing = os.pipe()
    os.close(reading)
    flags = ("--kubeconfig", space.plane.reader)
    with start(space, *flags, stdout=writing, stderr=subprocess.PIPE) as piped:
        os.close(writing)
        assert (piped.wait(), piped.stderr.read()) == (141, b"")
