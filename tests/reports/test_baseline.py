import codecs
import json

import msgspec
import pytest

from tests.reports.scans import outcome, written
from tests.support.samples import config_map, deployment
from undrift.model.errors import InputError
from undrift.report.baseline import Baseline
from undrift.report.markdown import markdown
from undrift.report.sarif import sarif

GIT = [config_map(colour="blue"), config_map("lost")]
RED = [written(config_map(colour="red"))]


def saved(desired=GIT, live=RED, baseline=None):
    return msgspec.json.encode(outcome(desired, live, baseline).for_json())


def new(found):
    return [item.change for item in found.items if item.fails]


def test_only_what_the_baseline_lacks_fails():
    baseline = Baseline(saved(), "b.json")
    assert outcome(GIT, RED, baseline).exit_code() == 0

    more = outcome([*GIT, config_map("b")], [written(config_map(colour="red", a="1"))], baseline)
    assert new(more) == ['data.a: "1"', "in Git, but not in the cluster"]
    assert more.exit_code() == 1
    states = [result["baselineState"] for result in sarif(more)["runs"][0]["results"]]
    assert sorted(states) == ["new", "new", "unchanged", "unchanged"]
    assert "2 new findings, 2 known" in markdown(more)


def test_a_live_value_that_has_changed_since_is_new():
    found = outcome(GIT, [written(config_map(colour="green"))], Baseline(saved(), "b.json"))
    assert new(found) == ['data.colour: "blue" in Git, "green" live']


def test_a_secret_that_was_written_again_is_new():
    def stored(value):
        return {**config_map(password=value), "kind": "Secret"}

    git, live = [stored("Zmlyc3Q=")], [written(stored("c2Vjb25k"))]
    baseline = Baseline(saved(git, live), "b.json")
    assert outcome(git, live, baseline).exit_code() == 0
    later = [written(stored("dGhpcmQ="), time="2026-04-01T00:00:00Z")]
    assert outcome(git, later, baseline).exit_code() == 1


def test_what_could_not_be_checked_fails_even_if_the_baseline_has_it():
    git = [*GIT, deployment()]
    assert outcome(git, RED, Baseline(saved(git), "b.json")).exit_code() == 2


def test_another_clusters_baseline_excuses_nothing_and_says_so():
    found = outcome(GIT, RED, Baseline(saved(), "b.json"), cluster="staging")
    assert len(new(found)) == 2
    assert "b.json has no cluster named staging" in found.report.notes[-1]


def test_a_report_made_against_a_baseline_is_a_baseline_too():
    second = saved(baseline=Baseline(saved(), "b.json"))
    assert json.loads(second)["resources"] == json.loads(saved())["resources"]
    assert len(json.loads(second)["baseline"]["known"]) == 2
    assert outcome(GIT, RED, Baseline(second, "b.json")).exit_code() == 0


def test_the_first_format_opens_with_fields_that_came_later():
    finding = {"id": "16a5d2307b", "live": "red", "later": 1}
    resource = {"cluster": "prod", "apiVersion": "v1", "kind": "ConfigMap", "namespace": "shop"}
    resources = [
        {**resource, "name": "flags", "status": "Drifted", "findings": [finding], "later": {}},
        {**resource, "name": "lost", "status": "Missing"},
    ]
    text = json.dumps({"version": 1, "errors": [], "resources": resources, "later": []})
    assert outcome(GIT, RED, Baseline(text.encode(), "b.json")).exit_code() == 0


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be"), (b"", "utf-8-sig")],
)
def test_a_baseline_saved_by_powershell_opens(mark, encoding):
    text = json.dumps(json.loads(saved()), indent=4).replace("\n", "\r\n")
    assert outcome(GIT, RED, Baseline(mark + text.encode(encoding), "b.json")).exit_code() == 0


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "is empty"),
        (b"6 objects in sync.", "is not a report"),
        (b"[]", "is not a report"),
        (b"[" * 100_000, "is not a report"),
        (b'{"version": "2.1.0", "runs": []}', "is not a report"),
        (b'{"version": 1, "objects": []}', "is not a report"),
        (b'{"version": 1, "resources": [{"cluster"', "is not a report"),
        (b'{"version": 2, "resources": {}}', "upgrade undrift"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_anything_else_is_a_clear_error(data, cause):
    with pytest.raises(InputError, match=rf"baseline b\.json .*{cause}"):
        Baseline(data, "b.json")
