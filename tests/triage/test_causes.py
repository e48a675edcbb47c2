"""The summary, what is new, and the ignore rules, all from snapshots."""

import json
import shlex
import subprocess
import sys
from datetime import timedelta

import pytest
from msgspec.structs import replace

from tests.triage.fleet import drifted, save, scanned
from undrift.adopt.policy import add_ignore_rules
from undrift.heal import journal
from undrift.model.errors import InputError
from undrift.model.report import AppReport
from undrift.model.times import now
from undrift.report.causes import causes
from undrift.report.ignoring import narrowest_rules
from undrift.report.outcome import Outcome
from undrift.report.summary import app_summaries

SOURCES = ("-f", "git.yaml", "--live", "live", "-n", "shop")
COST = "ignoreDifferences: [{kind: ConfigMap, jsonPointers: [/data/cost], %s}]"


def run(folder, *args):
    command = [sys.executable, "-m", "undrift", *args]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, input="")
    assert done.returncode < 2, done.stderr
    return done.returncode, done.stdout


def test_a_long_report_points_to_a_summary_of_one_line_a_cause(tmp_path):
    save(tmp_path, 20)
    offered = run(tmp_path, "diff", *SOURCES)[1].splitlines()[-1]
    code, text = run(tmp_path, *shlex.split(offered.partition(": undrift ")[2]))
    rows = [line.split() for line in text.splitlines()]
    assert (code, len(rows)) == (1, 7)
    assert rows[1][:2] == ["1", "high"]
    assert ["20", "medium", "cost-tagger", "added", "data.cost"] in rows


def test_only_what_is_new_is_shown_in_any_format(tmp_path):
    save(tmp_path, 2)
    (tmp_path / "known").write_text(run(tmp_path, "diff", *SOURCES, "-o", "json")[1])
    save(tmp_path, 3)
    new = ("diff", *SOURCES, "--baseline", "known", "--new-only")
    code, text = run(tmp_path, *new)
    assert (code, text.count("cost-tagger"), "gone" in text) == (1, 1, False)
    assert "1 new finding, 5 known" in text
    report = json.loads(run(tmp_path, *new, "-o", "json")[1])
    assert [resource["name"] for resource in report["resources"]] == ["c2"]


def test_with_no_terminal_triage_prints_its_offers_and_writes_nothing(tmp_path):
    save(tmp_path)
    code, text = run(tmp_path, "triage", *SOURCES)
    assert code == 1
    assert ("--only '*:data.cost'" in text, "--manager" in text) == (True, False)
    assert "--only 'ConfigMap.*/shop/gone'" in text
    narrowed = run(tmp_path, "triage", *SOURCES, "--only", "cm/c1", "--severity", "low")[1]
    heal, _, hold = (line for line in narrowed.splitlines() if ": " in line and "undrift " in line)
    flags = shlex.split(heal.partition("undrift heal")[2])
    assert run(tmp_path, "diff", *flags)[1].count("+ data.cost") == 1
    assert "--severity" not in hold
    assert "- /data/cost" in text
    assert sorted(path.name for path in tmp_path.iterdir()) == ["git.yaml", "live"]


@pytest.mark.parametrize(
    "before",
    [None, "# Ours.\n", "# Ours.\nignoreDifferences:  # None yet.\nholds: {maxDuration: 1d}\n"],
)
def test_each_rule_takes_out_its_cause_alone_and_the_file_keeps_its_comments(tmp_path, before):
    save(tmp_path)
    file = tmp_path / "policy.yaml"
    if before:
        file.write_text(before)
    outcome = Outcome.of(scanned(tmp_path))
    left = {item.id for item in outcome.items}
    for cause in (cause for cause in causes(outcome) if cause.path):
        policy = add_ignore_rules(str(file), narrowest_rules(cause, outcome))
        left -= cause.ids
        after = scanned(tmp_path, file.read_text())
        assert {item.id for item in Outcome.of(after).items} == left
    assert (drifted(after), after.report.warnings) == ({"gone"}, ())
    places = {(rule.namespace, rule.name) for rule in policy.ignore_differences}
    assert places == {("shop", "web"), ("shop", "flags"), ("shop", "")}
    assert file.read_text().count("# ") == (before or "").count("# ")


@pytest.mark.parametrize(
    ("keys", "applies", "warning"),
    [
        ("expires: 2999-01-31, reason: billing, cluster: '*'", True, ""),
        ("expires: 2020-01-31, reason: billing", False, "expired on 2020-01-31"),
        ("expires: '2020-01-31T10:00:00+02:00'", False, "expired"),
        ("cluster: other", False, "other apps or clusters"),
        ("app: '*'", False, "other apps or clusters"),
        ("namespace: 'sh*'", False, "take no *"),
        ("group: apps.", False, "no such object"),
        ("name: flags", False, "has such a field"),
    ],
)
def test_a_rule_that_does_nothing_gets_a_warning(tmp_path, keys, applies, warning):
    save(tmp_path, 1)
    scan = scanned(tmp_path, COST % keys)
    assert ("c0" not in drifted(scan)) == applies
    assert [warning in text for text in scan.report.warnings] == [True] * bool(warning)


def test_a_narrowed_run_calls_no_rule_idle_and_a_bad_date_is_an_error(tmp_path):
    save(tmp_path, 1)
    assert scanned(tmp_path, COST % "name: c0", only=("deploy",)).report.warnings == ()
    with pytest.raises(InputError, match=r"yaml:1: .*expires must be a date"):
        scanned(tmp_path, COST % "expires: soon")


def test_an_app_whose_findings_are_all_held_is_called_held(tmp_path):
    save(tmp_path, 1)
    report = scanned(tmp_path, only=("cm/c0",)).report
    [resource] = report.resources
    findings = (replace(resource.findings[0], held_until="2999-01-01T00:00:00Z"),)
    held = replace(resource, app="shop", findings=findings, severity=None)
    apps = (AppReport(name="shop", type="application"),)
    [app] = app_summaries(replace(report, resources=(held,), apps=apps))
    assert (app.verdict, app.held) == ("Held", 1)


def test_the_last_heal_sorts_last_after_the_clock_was_set_back(tmp_path, monkeypatch):
    ids = []
    for hours in (0, -2, -1):
        monkeypatch.setattr(journal, "now", lambda hours=hours: now() + timedelta(hours=hours))
        with journal.Journal(tmp_path / "journal").begin(automatic=False) as log:
            ids.append(log.id)
    assert ids == sorted(set(ids))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
def test_a_scalar_that_does_not_fit_in_memory_is_an_error_and_no_crash(tmp_path):
    save(tmp_path)
    (tmp_path / "git.yaml").write_text(f"kind: ConfigMap\ndata:\n  k: {'x' * 100_000_000}\n")
    limited = ["sh", "-c", 'ulimit -v 600000; exec "$@"', "sh", sys.executable, "-m", "undrift"]
    done = subprocess.run([*limited, "diff", *SOURCES], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr.count(b"error: ")) == (2, 1)
