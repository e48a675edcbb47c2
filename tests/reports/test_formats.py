import base64
import hashlib
import json
import re
import subprocess
from datetime import timedelta
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from tests.reports.scans import outcome, written
from tests.support.samples import config_map, deployment, secret
from undrift.model.holds import Hold, format_holds
from undrift.model.report import AppReport, Failure
from undrift.model.times import format_time, now
from undrift.model.yaml.writer import dump
from undrift.report.junit import junit
from undrift.report.markdown import markdown
from undrift.report.page import page
from undrift.report.sarif import sarif
from undrift.report.terminal import Paint
from undrift.report.text import text_report
from undrift.report.unified import unified
from undrift.scan.views import compared_views

FORMATS = {
    "diff": lambda found: "".join(f"{line}\n" for line in unified(found, Paint())),
    "markdown": markdown,
    "html": lambda found: page(found, now()),
    "junit": lambda found: junit(found, now()),
    "sarif": lambda found: json.dumps(sarif(found), ensure_ascii=False),
}
every_format = pytest.mark.parametrize("render", FORMATS.values(), ids=FORMATS)
HOSTILE = "` ``` | @team <script>x</script> [a](http://e) ]]> \x1b[2J \x00 \uffff \u202e &amp;"


def hostile():
    """Odd text in every place that a cluster or a repository controls."""
    live = written(config_map(**{HOSTILE: "1", "colour": f"```\n{HOSTILE}\n````\n@team"}), HOSTILE)
    app = AppReport(name=HOSTILE, type="application", cluster=HOSTILE, argocd_status=HOSTILE)
    return outcome(
        [config_map(colour="blue"), deployment()],
        [live],
        cluster=HOSTILE,
        file=HOSTILE.replace("\x00", ""),
        errors=(Failure(message=HOSTILE, app=HOSTILE, cluster=HOSTILE),),
        apps=(app,),
        notes=(HOSTILE,),
    )


@every_format
def test_what_could_not_be_checked_never_reads_as_clean(render):
    failed = (Failure(message="helm is missing", app="shop"),)
    shown = render(outcome([config_map(), deployment()], [config_map()], errors=failed))
    assert "shop: helm is missing" in shown
    assert "the snapshot holds no Deployment" in shown
    assert "in sync" not in shown


@every_format
def test_findings_and_missing_objects_are_shown_and_secret_values_are_not(render):
    desired = [secret(password="hunter2-git"), secret("lost", key="hunter2-lost"), config_map()]
    live = [secret(password="hunter2-live"), written(config_map(colour="red", size="big"))]
    shown = render(outcome(desired, live))
    for text in ("data.password", "Secret/lost", "data.colour", "red", "kubectl-edit"):
        assert text in shown
    assert "hunter2" not in shown
    assert "aHVudGVy" not in shown


@every_format
def test_no_control_character_gets_through(render):
    assert not re.search("[\x00-\x09\x0b-\x1f\u202e]", render(hostile()))


def test_the_diff_is_empty_when_clean_and_else_turns_desired_into_live(tmp_path):
    assert FORMATS["diff"](outcome([config_map()], [written(config_map())])) == ""
    found = outcome([config_map(a="1\n2\n3\n", b="x")], [written(config_map(a="1\n4\n3\n", c="y"))])
    desired, live = compared_views(found.objects[0][0])
    file = tmp_path / "prod/shop/ConfigMap/flags"
    file.parent.mkdir(parents=True)
    file.write_text(dump(desired))
    patch = FORMATS["diff"](found)
    subprocess.run(["git", "apply"], cwd=tmp_path, input=patch, text=True, check=True)
    assert file.read_text() == dump(live)


def test_markdown_keeps_the_clusters_text_inside_code():
    shown = markdown(hostile())
    outside = re.sub(r"(?ms)^  (`{3,})diff$.*?^ *\1`*$", "", shown)
    outside = re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", outside)
    assert "@team" in shown
    assert not re.search(r"[@<\[`&]", outside)
    assert {line.count("|") for line in shown.splitlines() if line.startswith("|")} == {5}


def test_markdown_is_cut_between_findings_and_says_what_it_left_out():
    keys = {f"key-{n}": "\N{PILE OF POO}```\n" * 60 for n in range(300)}
    desired = [config_map(a="1"), secret(password="old-value")]
    live = [written(config_map(a="1", **keys)), secret(password="new-value")]
    shown = markdown(outcome(desired, live, errors=(Failure(message="helm is missing"),)))

    assert 50_000 < len(shown.encode()) < 65_536
    kept = len(re.findall(r"(?m)^- \*\*", shown))
    assert f"Left out: {301 - kept} findings." in shown.splitlines()[-1]
    assert shown.count("````diff\n") == shown.count("````\n")
    assert "helm is missing" in shown
    assert "data.password" in shown


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.found = []
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.found.append((tag, dict(attrs)))


def test_html_loads_nothing_and_its_policy_allows_just_its_own_style():
    shown = page(hostile(), now())
    tags = Tags(shown).found
    assert not {tag for tag, _ in tags} & {"script", "link", "img", "a"}
    assert not {name for _, attributes in tags for name in attributes} & {"src", "href", "style"}
    (policy,) = (a["content"] for _, a in tags if a.get("http-equiv") == "Content-Security-Policy")
    style = re.search(r"(?s)<style>(.*)</style>", shown)[1]
    assert policy.startswith("default-src 'none'")
    assert base64.b64encode(hashlib.sha256(style.encode()).digest()).decode() in policy


def held():
    live = written(config_map("held", colour="red"))
    hold = Hold(format_time(now() + timedelta(hours=1)), "incident 7")
    live["metadata"]["annotations"] = {"undrift/hold": format_holds([hold])}
    return live


def test_junit_parses_and_counts_each_ending():
    assert "@team" in ElementTree.fromstring(junit(hostile(), now())).find(".//failure").text
    desired = [config_map(name, colour="blue") for name in ("same", "changed", "held", "lost")]
    live = [desired[0], written(config_map("changed", colour="red")), held()]
    root = ElementTree.fromstring(junit(outcome([*desired, deployment()], live), now()))
    counts = {name: root.get(name) for name in ("tests", "failures", "errors", "skipped")}
    assert counts == {"tests": "5", "failures": "2", "errors": "1", "skipped": "1"}


GIT = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: held
data:
  colour: blue
---
apiVersion: v1
kind: Secret
metadata:
  name: db
stringData:
  user: same-user
  password: old-value
"""


def test_sarif_points_at_the_line_of_the_field(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = tmp_path / "my git.yaml"

    def results(text):
        file.write_text(text)
        live = [config_map("held", colour="red"), secret(user="same-user", password="new-value")]
        (run,) = sarif(outcome(text, live, file=str(file)))["runs"]
        rules = {rule["id"] for rule in run["tool"]["driver"]["rules"]}
        assert {result["ruleId"] for result in run["results"]} <= rules
        assert run["invocations"][0]["executionSuccessful"]
        return run["results"]

    colour, password = results(GIT)
    assert password["level"] == "error"
    assert password["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20git.yaml"},
        "region": {"startLine": 14},
    }
    assert colour["locations"][0]["physicalLocation"]["region"] == {"startLine": 6}
    moved = results(f"# A comment\n{GIT}")
    assert [r["partialFingerprints"] for r in moved] == [
        r["partialFingerprints"] for r in (colour, password)
    ]


def test_a_held_finding_opens_no_alert_in_sarif():
    (run,) = sarif(outcome([config_map("held", colour="blue")], [held()]))["runs"]
    assert run["results"] == []
    assert "incident 7" in str(run["invocations"][0]["toolExecutionNotifications"])


def test_sarif_gives_every_result_a_place_and_no_link():
    (run,) = sarif(hostile())["runs"]
    assert not run["invocations"][0]["executionSuccessful"]
    for result in run["results"]:
        place = result["locations"][0]["physicalLocation"]
        assert re.fullmatch(r"[\w%./~-]+", place["artifactLocation"]["uri"], re.ASCII)
        assert "](" not in result["message"]["text"]


@pytest.mark.parametrize(
    ("flags", "suggested"),
    [
        ([], ["--checkout ."]),
        (["--checkout", "clone"], ["--checkout clone"]),
        (["--argocd-server", "argo"], ["--argocd-server argo"]),
        (["--revision", "v1"], []),
    ],
)
def test_adopt_is_suggested_only_with_flags_that_it_takes(flags, suggested):
    apps = (AppReport(name="shop", type="application"),)
    found = outcome([config_map(colour="blue")], [written(config_map(colour="red"))], apps=apps)
    text = "\n".join(text_report(found.report, Paint(), now(), flags))
    assert re.findall("undrift adopt (.*)", text) == suggested
