"""The commands as a person or a script meets them."""

import json
import os
import pty
import select
import shlex
import subprocess
import sys

import pytest

from tests.support.proxy import forward
from tests.support.samples import config_map, secret
from undrift import Journal

# Makes the terminal on standard error the controlling one, as a shell's is, and runs the rest.
WITH_TERMINAL = (
    "import fcntl, os, sys, termios; fcntl.ioctl(2, termios.TIOCSCTTY, 0); "
    "os.execvp('sh', ['sh', '-c', sys.argv[1]])"
)


def on_terminal(bench, arguments, *answers):
    """Types each answer after its question. Returns the exit code and all that was shown."""
    ours, theirs = pty.openpty()
    line = f"{shlex.quote(sys.executable)} -m undrift {arguments}"
    process = subprocess.Popen(
        [sys.executable, "-c", WITH_TERMINAL, line],
        cwd=bench.space.folder,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
    )
    shown, waiting = b"", list(answers)
    try:
        while process.poll() is None or select.select([ours], [], [], 0)[0]:
            if select.select([ours], [], [], 0.05)[0]:
                shown += os.read(ours, 65536)
                if shown.endswith((b"one: ", b"[q]uit: ", b"[y/N] ")):
                    os.write(ours, f"{waiting.pop(0)}\n".encode())
    finally:
        os.close(ours)
        os.close(theirs)
        process.wait()
    assert not waiting
    return process.returncode, shown.decode()


def run(bench, *args, **options):
    return bench.space.undrift(*args, "-n", bench.namespace, **options)


def test_findings_are_picked_one_by_one_though_stdin_held_the_manifests(drifted):
    heal = f"heal -n {drifted.namespace} -f - < git.yaml"
    assert on_terminal(drifted, heal, "")[0] == 2
    code, shown = on_terminal(drifted, heal, "what", "p", "n", "y")
    assert (code, "To take it back: undrift undo" in shown) == (0, True)
    assert drifted.get("cm/flags", "data") == {"colour": "blue", "size": "small"}
    assert on_terminal(drifted, "undo", "y")[0] == 0
    assert drifted.get("cm/flags", "data.debug") == "1"


def test_with_no_terminal_a_write_needs_yes_and_doing_nothing_does_not(drifted):
    version = drifted.get("cm/flags", "metadata.resourceVersion")
    assert "--yes" in run(drifted, "heal", "-f", "git.yaml", exits=2).stderr
    assert "data.debug" in run(drifted, "heal", "-f", "git.yaml", "--dry-run", exits=0).stdout
    assert drifted.get("cm/flags", "metadata.resourceVersion") == version
    assert not Journal().folder.exists()
    drifted.heal()
    assert "Nothing to do" in run(drifted, "heal", "-f", "git.yaml", exits=0).stdout
    assert "--yes" in run(drifted, "undo", exits=2).stderr


def test_what_could_not_be_checked_exits_2_and_the_rest_is_healed(drifted):
    drifted.space.write("git.yaml", [config_map(), {**config_map("odd"), "kind": "Oddity"}])
    result = json.loads(run(drifted, "heal", "-f", "git.yaml", "-y", "-o", "json", exits=2).stdout)
    assert [outcome["state"] for outcome in result["outcomes"]] == ["done"]
    assert "Oddity/odd" in result["errors"][0]["message"]


def test_a_snapshot_cannot_be_healed(drifted):
    drifted.space.write("live.yaml", [drifted.get("cm/flags")])
    assert (
        "snapshot" in run(drifted, "heal", "-f", "git.yaml", "--live", "live.yaml", exits=2).stderr
    )


def test_no_output_shows_a_secrets_value(bench):
    bench.space.deploy(secret(a="value-from-git"))
    values = ["value-from-git", bench.get("secret/db", "data.a"), "value-by-hand"]
    bench.edit("secret/db", {"stringData": {"a": "value-by-hand", "b": "value-by-hand"}})
    values.append(bench.get("secret/db", "data.a"))
    commands = [("heal", "-f", "git.yaml", "--yes"), ("undo", "--list"), ("undo", "--yes")]
    for output in ("text", "json"):
        for command in commands:
            done = run(bench, *command, "-o", output, exits=0)
            assert "db" in done.stdout
            assert not any(value in done.stdout + done.stderr for value in values)


def test_undo_needs_no_flag_after_a_heal_with_its_own_kubeconfig(drifted):
    flags = ["-f", "git.yaml", "--yes", "--kubeconfig", drifted.space.plane.admin]
    run(drifted, "heal", *flags, exits=0, KUBECONFIG="")
    drifted.space.undrift("undo", "--yes", exits=0, KUBECONFIG="")
    assert drifted.get("cm/flags", "data.debug") == "1"


def test_a_held_path_is_neither_healed_nor_counted_until_it_is_released(drifted):
    run(drifted, "hold", "cm/flags", "--for=2h", "--reason=incident 7", "--path=data.size", exits=0)
    assert "incident 7" in run(drifted, "heal", "-f", "git.yaml", "--yes", exits=0).stdout
    assert drifted.get("cm/flags", "data") == {"colour": "blue", "size": "small"}
    assert drifted.report().exit_code() == 0
    wrong = run(drifted, "hold", "cm/flags", "--release", "--path=data.x", exits=2)
    assert "only on data.size" in wrong.stderr
    run(drifted, "hold", "cm/flags", "--release", exits=0)
    assert drifted.report().exit_code() == 1


def test_two_holds_set_at_once_both_count(drifted, proxy):
    def rival(exchange):
        run(drifted, "hold", "cm/flags:data.debug", "--for=1h", "--reason=a", exits=0)
        forward(exchange)

    proxy.fail(rival, method="PATCH")
    flags = ["--for=1h", "--reason=b", "--path=data.size", "--kubeconfig", proxy.kubeconfig]
    run(drifted, "hold", "cm/flags", *flags, exits=0)
    assert drifted.report().exit_code() == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("cm/flags --for=8d --reason=x", "holds.maxDuration"),
        ("cm/flags --for=1h", "--reason"),
        ("cm/absent --for=1h --reason=x", "there is no ConfigMap/absent"),
        ("flags --for=1h --reason=x", "Deployment/web"),
        ("cm/flags --for=1h --reason=x --path=a[", "is not a path"),
    ],
)
def test_a_bad_hold_is_one_clear_error(bench, arguments, words):
    assert words in run(bench, "hold", *arguments.split(), exits=2).stderr
