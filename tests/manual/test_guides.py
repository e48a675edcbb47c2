"""The guides' commands work, and print what the guides show. `make manual` renews their output."""

import difflib
import os

import pytest

from tests.manual.fleet import Fleet, practice_cluster
from tests.manual.starts import STARTS
from tests.manual.transcript import GUIDES, exit_codes, replayed, steady


def check(page, fleet):
    """Follows a guide. `tests/argocd/test_guides.py` does so beside real Argo CD."""
    STARTS[page.stem](fleet)
    shown = page.read_text()
    renews = bool(os.environ.get("UNDRIFT_TEST_RENEW"))
    real = replayed(shown, fleet, whole=renews)
    if renews:
        page.write_text(real)
        assert exit_codes(real) == exit_codes(shown), f"{page.name} is renewed, but look at it"
    elif real != shown:
        sides = (text.splitlines(keepends=True) for text in (shown, real))
        difference = "".join(difflib.unified_diff(*sides, page.name, "what really happens"))
        pytest.fail(f"{difference}\nIf that is right, run `make manual`.", pytrace=False)


@pytest.mark.parametrize("name", STARTS)
def test_the_guide_shows_what_really_happens(name):
    with practice_cluster() as fleet:
        check(GUIDES / f"{name}.md", fleet)


def test_every_guide_is_run():
    assert {page.stem for page in GUIDES.glob("*.md")} == {*STARTS, "README"}


@pytest.mark.parametrize(
    ("shown", "real"),
    [
        ("$ echo new\nold\n", "$ echo new\nnew\n"),
        ("$ echo a; echo b >&2\na\n", "$ echo a; echo b >&2\na\nb\n"),
        ("$ false\n$ true\n[exit code 2]\n", "$ false\n[exit code 1]\n$ true\n"),
        ("$ false | cat\n", "$ false | cat\n[exit code 1]\n"),
        ("$ x=1\n$ echo $x \\\n  2\n", "$ x=1\n$ echo $x \\\n  2\n1 2\n"),
        ("$ echo 3s ago\n12m ago\n", "$ echo 3s ago\n12m ago\n"),
    ],
)
def test_stale_output_and_exit_codes_are_noticed(tmp_path, shown, real):
    fleet = Fleet(tmp_path)
    fleet.clone.mkdir()
    assert replayed(f"```console\n{shown}```\n", fleet) == f"```console\n{real}```\n"


def test_renewing_fails_if_a_command_has_begun_to_fail(tmp_path, monkeypatch):
    fleet, page = Fleet(tmp_path), tmp_path / "incident.md"
    fleet.clone.mkdir()
    page.write_text("```console\n$ false\n```\n")
    monkeypatch.setenv("UNDRIFT_TEST_RENEW", "1")
    with pytest.raises(AssertionError, match="is renewed"):
        check(page, fleet)
    assert "[exit code 1]" in page.read_text()


@pytest.mark.parametrize(("word", "age"), [("new", "12m"), ("old", "3s")])
def test_a_renewed_guide_shows_one_run(tmp_path, monkeypatch, word, age):
    fleet, page = Fleet(tmp_path), tmp_path / "incident.md"
    fleet.clone.mkdir()
    guide = "```console\n$ echo 3s ago\n{} ago\n$ echo new\n{}\n```\n".format
    page.write_text(guide("12m", word))
    monkeypatch.setenv("UNDRIFT_TEST_RENEW", "1")
    check(page, fleet)
    assert page.read_text() == guide(age, "new")


def test_counts_ids_and_indentation_are_compared():
    lines = ["2 drifted", "3 drifted", "low cad2afce05", "low cad2afce06", "  a: b", "    a: b"]
    assert len(set(map(steady, lines))) == len(lines)
