"""Runs the commands of a guide, and gives the guide as it should read.

In a `console` block, a line that begins with `$ ` is a command. The lines after it are its output,
and end with `[exit code N]` unless that is 0. A `yaml` block begins with a comment that names a
file, and is written to that file. All of a guide runs in one shell, in order.
"""

import contextlib
import operator
import os
import re
import shlex
import signal
import subprocess

from tests.support.plane import free_port
from tests.support.tools import ROOT

GUIDES = ROOT / "docs" / "guides"
_BLOCK = re.compile(r"(?ms)^```(?P<language>\w*)\n(?P<body>.*?)^```$")
# A line that ends in a backslash goes on in the next.
_STEP = re.compile(r"(?m)^\$ (?P<command>(?:.*\\\n)*.*)\n(?P<output>(?:(?!\$ ).*\n)*)")
_END = "\x1e"
_PATIENCE_SECONDS = 180
# What the guides show in place of the practice cluster's folder, and of the daemon's address.
_HOME, _ADDRESS = "/home/alice", "127.0.0.1:8080"
# What differs from run to run. A finding's id does not, so it is compared.
_VARYING = {
    r"\b\d{8}-\d{6}-[0-9a-f]{5}\b": "HEAL",
    r"\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?Z?": "TIME",
    r"\b\d+[smhd] ago\b|(?<=  )\d+[smhd](?=  )": "AGE",
    r"\b([0-9a-f]{40}|[0-9a-f]{12}|[0-9a-f]{7,8})\b": "COMMIT",
    r"127\.0\.0\.1:\d+": "ADDRESS",
    # The width of a column follows from the above.
    r"(?<=\S)  +": "  ",
}


def replayed(text, fleet, *, whole=False):
    """The guide with each command's real output, where that differs from what it shows.

    With `whole`, one difference renews every output, so that the guide's ids and times agree.
    """
    outputs = _run(list(_commands(text)), fleet)
    in_part = _with_outputs(text, outputs, lambda real, shown: steady(real) == steady(shown))
    return _with_outputs(text, outputs, operator.eq) if whole and in_part != text else in_part


def _with_outputs(text, outputs, is_current):
    remaining = iter(outputs)

    def step(match):
        output = next(remaining)
        return (
            match[0] if is_current(output, match["output"]) else f"$ {match['command']}\n{output}"
        )

    def block(match):
        if match["language"] != "console":
            return match[0]
        return f"```console\n{_STEP.sub(step, match['body'])}```"

    return _BLOCK.sub(block, text)


def exit_codes(text):
    """Each command, with the exit code that the guide shows for it."""
    steps = (step for _, body in _BLOCK.findall(text) for step in _STEP.finditer(body))
    return [(step["command"], re.findall(r"\[exit code \d+\]", step["output"])) for step in steps]


def steady(output):
    """The output without what differs from run to run."""
    for pattern, name in _VARYING.items():
        output = re.sub(pattern, name, output)
    return output


def _commands(text):
    """Each command, and whether the guide shows its output."""
    for language, body in _BLOCK.findall(text):
        if language == "console":
            assert body.startswith("$ "), f"this block begins with no command:\n{body}"
            yield from ((step["command"], True) for step in _STEP.finditer(body))
        else:
            name = re.match(r"# (\S+)\n", body)
            assert name, f"this block has no command, and names no file:\n{body}"
            yield f"printf %s {shlex.quote(body)} > {name[1]}", False


def _run(commands, fleet):
    """The output of each command that is shown."""
    address = f"127.0.0.1:{free_port()}"
    ending = f"printf '{_END}%d{_END}' $?"
    lines = [f"{command}\n{ending}" if shown else command for command, shown in commands]
    script, log = fleet.folder / ".guide.sh", fleet.folder / ".guide.log"
    script.write_text("\n".join(["set -o pipefail", *lines]).replace(_ADDRESS, address))
    with (
        log.open("w") as output,
        subprocess.Popen(
            ["bash", script],
            cwd=fleet.clone,
            env=fleet.env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as shell,
    ):
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                shell.wait(_PATIENCE_SECONDS)
        finally:
            # A guide that has gone stale may wait for ever, or leave its daemon running.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    printed = log.read_text().replace(str(fleet.folder), _HOME).replace(address, _ADDRESS)
    *parts, _ = printed.split(_END)
    assert len(parts) == 2 * sum(shown for _, shown in commands), f"it stopped after:\n{printed}"
    return [_shown(text, int(code)) for text, code in zip(parts[::2], parts[1::2], strict=True)]


def _shown(text, code):
    lines = [line.rstrip() for line in text.splitlines()]
    return "".join(f"{line}\n" for line in [*lines, *([f"[exit code {code}]"] if code else [])])
