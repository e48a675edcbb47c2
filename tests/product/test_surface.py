"""What programs and people rely on: the API's names, the commands, their help and the docs."""

import re
import shlex
from concurrent.futures import ThreadPoolExecutor

import click
import pytest

import undrift
from tests.support.samples import gadget
from tests.support.tools import ROOT
from undrift.cli.main import undrift as group

COMMANDS = [
    "diff",
    "triage",
    "heal",
    "undo",
    "hold",
    "reveal",
    "adopt",
    "unmanaged",
    "edits",
    "blame",
    "apis",
    "watch",
    "history",
    "extension",
    "demo",
]
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md")])


def test_the_public_names():
    assert set(undrift.__all__) == {
        *("diff", "plan", "heal", "apply", "undo", "unmanaged", "load_policy"),
        *("Sources", "ClusterOptions", "Policy", "Journal"),
        *("Report", "ResourceReport", "Finding", "Plan", "Outcome", "Result"),
        *("AppReport", "Explanation", "Failure", "Notice", "Origin", "Ref", "UnmanagedResource"),
        *("UndriftError", "InputError", "RenderError", "ClusterError"),
    }
    assert set(undrift.__all__) <= set(dir(undrift))
    assert all(getattr(undrift, name).__doc__ for name in undrift.__all__)


def parse_examples(text):
    """Checks each line's `undrift COMMAND ...` against the real flags, and returns the commands."""
    examples = re.findall(r"(?m)(?:^ *(?:\$ )?|\| )undrift ([a-z]+)( [^|>#\\\n]*|$)", text)
    context = click.Context(group)
    for name, rest in (example for example in examples if example[0] in COMMANDS):
        command = group.get_command(context, name)
        command.make_parser(click.Context(command)).parse_args(shlex.split(rest))
    return {name for name, _ in examples}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_help_has_an_example_that_parses(name):
    context = click.Context(group)
    assert group.list_commands(context) == COMMANDS
    assert name in parse_examples(group.get_command(context, name).help.partition("Example")[2])


@pytest.mark.parametrize(
    ("name", "offered"),
    [("diff", True), ("heal", False), ("undo", False), ("reveal", False), ("watch", False)],
)
def test_a_snapshot_is_offered_only_where_it_works_but_is_always_parsed(name, offered):
    command = group.get_command(click.Context(group), name)
    assert ("--live" in command.get_help(click.Context(command))) == offered
    assert parse_examples(f"undrift {name} --live saved.yaml") == {name}


def test_the_commands_in_the_docs_parse():
    shown = set()
    for page in PAGES:
        text = page.read_text()
        shown |= parse_examples("\n".join(re.findall(r"(?s)```\w*\n(.*?)```", text)))
    assert shown >= set(COMMANDS)


def test_shell_completion(space):
    def complete(*words):
        line = {"COMP_WORDS": " ".join(["undrift", *words]), "COMP_CWORD": str(len(words))}
        env = {**line, "_UNDRIFT_COMPLETE": "bash_complete"}
        return space.undrift(exits=0, **env).stdout.split()

    assert complete("h") == ["plain,heal", "plain,hold", "plain,history"]
    assert complete("diff", "--fail-on", "m") == ["plain,medium"]


def test_parallel_runs_a_damaged_cache_and_a_home_that_cannot_be_written(space):
    space.deploy(gadget(size="s"))
    cache = space.folder / "cache"
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: space.report(exits=0, UNDRIFT_CACHE_DIR=str(cache)), range(4)))
    cached = [file for file in cache.rglob("*") if file.is_file()]
    assert cached
    for file in cached:
        file.write_bytes(file.read_bytes()[:-9])

    space.report(exits=0, UNDRIFT_CACHE_DIR=str(cache))
    # Root may write anywhere, but not below a file.
    space.report(exits=0, HOME=str(space.folder / "git.yaml"))
