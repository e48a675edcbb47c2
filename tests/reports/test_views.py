import copy
import difflib
import json
import random

import pytest
import yaml

from tests.reports.scans import scanned
from tests.support.samples import deployment, secret
from undrift.cluster.live import Live
from undrift.compare.schema import UNKNOWN_KIND
from undrift.model.objects import LAST_APPLIED
from undrift.model.paths import ABSENT, format_path, value_at
from undrift.report.lines import yaml_lines
from undrift.scan.views import compared_views, desired_view, live_view


def changed_lines(desired, live):
    (checked,) = scanned([desired], [live]).checked
    sides = [[x.text for x in yaml_lines(o, checked.shape)] for o in compared_views(checked)]
    lines = list(difflib.unified_diff(*sides, n=0, lineterm=""))[2:]
    return [f"{line[0]}{line[1:].strip()}" for line in lines if line[0] != "@"]


def app(obj):
    return obj["spec"]["template"]["spec"]["containers"][0]


def test_defaults_and_explained_differences_leave_no_line():
    live = deployment(revisionHistoryLimit=10)
    live["spec"]["template"]["metadata"]["annotations"] = {"kubectl.kubernetes.io/restartedAt": "x"}
    assert changed_lines(deployment(), live) == []
    live["spec"]["replicas"] = 5
    assert changed_lines(deployment(), live) == ["-replicas: 2", "+replicas: 5"]


def test_a_default_on_either_side_is_shown_where_it_differs():
    assert changed_lines(deployment(), deployment(replicas=1)) == ["-replicas: 2", "+replicas: 1"]
    assert changed_lines(deployment(), deployment(revisionHistoryLimit=3)) == [
        "-revisionHistoryLimit: 10",
        "+revisionHistoryLimit: 3",
    ]


def test_the_order_of_items_shows_only_where_it_counts():
    desired, live = deployment(), deployment()
    app(desired)["ports"] = [{"containerPort": 1}, {"containerPort": 2}]
    app(live)["ports"] = app(desired)["ports"][::-1]
    assert changed_lines(desired, live) == []
    app(live)["env"].reverse()
    assert len(changed_lines(desired, live)) == 4


CHANGES = [
    lambda o: app(o)["env"].reverse(),
    lambda o: app(o)["env"].append({"name": "MODE", "value": "again"}),
    lambda o: app(o)["env"].insert(0, {"name": "TRACE", "value": "1"}),
    lambda o: app(o)["env"].pop(),
    lambda o: app(o)["args"].append("-v"),
    lambda o: app(o).update(image="other:2"),
    lambda o: app(o).update(resources={"limits": {"cpu": "1"}}),
    lambda o: o["spec"]["template"]["spec"]["containers"].append({"name": "b", "image": "b:1"}),
    lambda o: o["spec"].update(strategy={"type": "Recreate"}),
    lambda o: o["spec"].update(replicas=1),
    lambda o: o["metadata"].update(labels={"a": "b"}),
]


@pytest.mark.parametrize("seed", range(40))
def test_comparing_the_two_views_gives_the_same_findings(seed):
    rng, sides = random.Random(seed), (deployment(), deployment())
    for side in sides:
        for change in rng.sample(CHANGES, 3):
            change(side)
    (first,) = scanned([sides[0]], [sides[1]]).checked
    desired, live = compared_views(first)
    (second,) = scanned([desired], [live]).checked
    assert {f.path for f in second.report.findings} == {f.path for f in first.report.findings}


def test_a_changed_secret_value_shows_as_a_line_and_no_view_holds_a_value():
    desired = secret(password="hunter2-git", user="same-user")
    live = copy.deepcopy(secret(password="hunter2-live", user="same-user"))
    live["metadata"]["annotations"] = {LAST_APPLIED: json.dumps(desired)}
    assert changed_lines(desired, live) == ['-password: "*** (Git)"', '+password: "*** (live)"']

    live["metadata"]["annotations"]["note"] = "was hunter2-git"
    (checked,) = scanned([desired], [live]).checked
    views = [desired_view(checked), live_view(checked.live, desired), *compared_views(checked)]
    assert "hunter2" not in json.dumps(views)
    assert "aHVudGVy" not in json.dumps(views)


def test_a_secret_of_which_only_metadata_was_read_shows_no_annotation():
    head = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}}
    head["metadata"]["annotations"] = {"note": "hunter2"}
    assert live_view(Live.of(head))["metadata"]["annotations"] == {"note": "***"}


def test_lines_are_yaml_and_each_has_a_path_in_the_object():
    odd = {"a\nb": "x\n\ny\n", "k" * 1100: {"n": [[1, {}], [], "l\nm\n"]}, "on": [{"a": "1\n2"}]}
    lines = yaml_lines(odd, UNKNOWN_KIND)
    assert yaml.safe_load("".join(f"{line.text}\n" for line in lines)) == odd
    assert all(value_at(odd, line.path) is not ABSENT for line in lines)

    (checked,) = scanned([deployment()], [deployment()]).checked
    paths = {x.text.strip(): format_path(x.path) for x in yaml_lines(deployment(), checked.shape)}
    assert paths["value: eu"] == "spec.template.spec.containers[name=app].env[name=REGION].value"
