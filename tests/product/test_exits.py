"""No module has a way out of the process that goes round the scrubber or the one HTTP client."""

import re
import ssl
import subprocess
import sys
from pathlib import Path

import pytest

import undrift
from undrift.cluster.tls import system_context

PACKAGE = Path(undrift.__file__).parent
# A worker's standard output is a pipe to undrift itself.
SOURCES = {
    path.relative_to(PACKAGE).as_posix(): path.read_text()
    for path in PACKAGE.rglob("*.py")
    if not path.stem.endswith("_worker")
}


@pytest.mark.parametrize(
    ("pattern", "allowed"),
    [
        (r"std(out|err)\.buffer|__std(out|err)__|get_binary_stream", {"cli/console.py"}),
        (r"os\.write\([12]\b|/dev/std(out|err)", set()),
        (r"\bshow_bytes\(", {"cli/console.py", "cli/adopt.py"}),
        (r"urllib\.request|from urllib import .*request", set()),
        (r"create_connection\(|create_default_context\(", set()),
    ],
)
def test_only_these_modules_use_a_raw_exit(pattern, allowed):
    assert {name for name, text in SOURCES.items() if re.search(pattern, text)} <= allowed


def test_a_stray_print_is_scrubbed():
    program = """
import click, sys
from undrift.cli.main import main, undrift
from undrift.model.scrub.seen import SEEN
def stray():
    SEEN.add({"stringData": {"a": "hunter2-canary"}})
    print("a hunter2-canary"), click.echo("b hunter2-canary", err=True)
undrift.get_command = lambda *_: click.command()(stray)
main()
"""
    done = subprocess.run([sys.executable, "-c", program, "x"], capture_output=True, check=True)
    assert (done.stdout, done.stderr) == (b"a ***\n", b"b ***\n")


def test_downloads_accept_the_private_authorities_that_go_accepts():
    flags = system_context().verify_flags
    assert flags & ssl.VERIFY_X509_PARTIAL_CHAIN
    assert not flags & ssl.VERIFY_X509_STRICT
