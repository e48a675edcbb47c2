"""What each format shows of a credential. `released/report.json` was written by commit 1b2d8ad."""

import json
import random
from pathlib import Path

import msgspec
import pytest
import yaml

from tests.reports.scans import outcome
from undrift.model.line_diff import opcodes
from undrift.model.times import now
from undrift.report.baseline import Baseline
from undrift.report.junit import junit
from undrift.report.markdown import markdown
from undrift.report.page import page
from undrift.report.sarif import sarif
from undrift.report.terminal import Paint
from undrift.report.text import text_report
from undrift.report.unified import unified

RELEASED = Path(__file__).parent / "released"
OLD_REPORT = (RELEASED / "report.json").read_bytes()


def checked(baseline=None, changes=()):
    live = (RELEASED / "live.yaml").read_text()
    for old, new in dict(changes).items():
        live = live.replace(old, new)
    git, objects = (RELEASED / "git.yaml").read_text(), list(yaml.safe_load_all(live))
    cluster = json.loads(OLD_REPORT)["resources"][0]["cluster"]
    return outcome(git, objects, baseline and Baseline(baseline, "b.json"), cluster=cluster)


def new_paths(found):
    return [item.finding.path for item in found.items if item.fails]


def test_no_format_shows_a_credential_and_each_diff_shows_that_it_differs():
    found = checked()
    diffs = [
        "\n".join(text_report(found.report, Paint(), now())),
        "\n".join(unified(found, Paint())),
        markdown(found),
        page(found, now()),
        junit(found, now()),
        msgspec.json.encode(found.for_json()).decode(),
    ]
    for text in (*diffs, json.dumps(sarif(found))):
        assert "hunter2" not in text
        assert "postgres" in text
    assert all("adminPassword: *** (live)" in text for text in diffs)
    assert '+  token: "*** (live)"' in diffs[1]


def test_a_baseline_of_the_release_matches_though_it_masked_less():
    assert b"hunter2-edited" in OLD_REPORT
    assert [item.known for item in checked(OLD_REPORT).items] == [True] * 4
    assert new_paths(checked(OLD_REPORT, {"10:00:00": "11:00:00"})) == []
    edited = checked(OLD_REPORT, {"hunter2-edited": "hunter2-again"})
    assert new_paths(edited) == ["data.file", "data.token"]


def test_a_masked_value_in_a_baseline_is_new_once_it_is_written_again():
    baseline = msgspec.json.encode(checked().for_json())
    assert new_paths(checked(baseline)) == []
    assert "data.token" in new_paths(checked(baseline, {"10:00:00": "11:00:00"}))


@pytest.mark.parametrize(("size", "kinds"), [(0, 1), (8, 3), (300, 1000), (30_000, 150)])
def test_a_line_diff_leads_from_one_text_to_the_other(size, kinds):
    chance = random.Random(size)
    for _ in range(200 if size < 100 else 1):
        old = [str(chance.randrange(kinds)) for _ in range(size)]
        edits = ([line] if chance.random() < 0.85 else ["z"] * chance.randrange(3) for line in old)
        new = [line for edit in edits for line in edit]
        codes = opcodes(old, new)
        kept = [old[i1:i2] if tag == "equal" else new[j1:j2] for tag, i1, i2, j1, j2 in codes]
        assert [line for part in kept for line in part] == new
        assert [line for _, i1, i2, _, _ in codes for line in old[i1:i2]] == old
