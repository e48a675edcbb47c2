"""Findings that are one change, and holds on a part of a list."""

import json
from datetime import timedelta

import pytest

import undrift
from tests.heal.bench import APP, POD, rules
from tests.support.samples import deployment, gadget, service
from undrift.model.holds import HOLD_ANNOTATION
from undrift.model.paths import format_path, parse_path
from undrift.model.report import by_change
from undrift.model.times import format_time, now

CONTAINER = "/spec/template/spec/containers/0"


def findings(bench):
    return [finding for resource in bench.report().resources for finding in resource.findings]


def hold(bench, *words):
    terms = () if "--release" in words else ("--for", "1h", "--reason", "why")
    return bench.space.undrift("hold", *words, "-n", bench.namespace, *terms, exits=0).stdout


def held(bench):
    return [finding.live or finding.desired for finding in findings(bench) if finding.held_until]


def ports(*pairs):
    return [{"name": name, "port": port} for name, port in pairs]


@pytest.mark.parametrize(
    ("before", "after", "sizes"),
    [
        ([{"port": 80}], [{"port": 81}], [2]),
        (ports(("a", 80)), ports(("b", 81)), [2]),
        (ports(("a", 80), ("b", 90)), ports(("a", 81), ("b", 90), ("c", 99)), [1, 2]),
        (ports(("a", 80), ("b", 90), ("c", 1)), ports(("a", 81), ("b", 91), ("c", 1)), [2, 2]),
        (ports(("a", 80), ("b", 81)), ports(("a", 81), ("b", 82)), [3]),
        (ports(("a", 80), ("b", 90)), ports(("a", 80), ("c", 99)), [1, 1]),
    ],
)
def test_each_change_of_ports_is_healed_by_naming_any_of_its_findings(bench, before, after, sizes):
    bench.space.deploy(service(ports=before))
    bench.edit("svc/web", {"spec": {"ports": after}})
    changes = by_change(findings(bench))
    assert sorted(map(len, changes)) == sizes
    for change in changes:
        for finding in change:
            (outcome,) = bench.heal(only=finding.id, dry_run=True).outcomes
            assert (outcome.state, outcome.resource.findings) == ("validated", change)
    for change in changes:
        assert rules(bench.heal(only=change[-1].id)) == {"web": "done"}
    assert not findings(bench)


def test_a_filter_a_pick_and_a_rule_each_take_the_whole_change(bench):
    bench.space.deploy(service())
    bench.edit("svc/web", [{"op": "replace", "path": "/spec/ports/0/port", "value": 81}], "robot")
    with bench.plan() as plan:
        asked = []
        assert not plan.narrowed(lambda outcome: asked.append(outcome.resource.findings)).steps
    assert list(map(len, asked)) == [2]
    # The rule is about the added port alone.
    (outcome,) = bench.self_heal().outcomes
    assert (outcome.rule, len(outcome.resource.findings)) == ("machine-addition", 2)
    # The removed port has no manager.
    assert rules(bench.heal(managers=["robot"])) == {"web": "done"}
    assert not findings(bench)
    assert rules(undrift.undo()) == {"web": "done"}
    assert [port["port"] for port in bench.get("svc/web", "spec.ports")] == [81]


def test_a_renamed_container_is_one_change_and_a_renamed_variable_is_two(bench):
    bench.space.deploy(deployment(), deployment("api"))
    bench.edit("deploy/web", [{"op": "replace", "path": f"{CONTAINER}/name", "value": "main"}])
    bench.edit("deploy/api", [{"op": "replace", "path": f"{CONTAINER}/env/0/name", "value": "X"}])
    sizes = {r.name: list(map(len, by_change(r.findings))) for r in bench.report().resources}
    assert sizes == {"web": [2], "api": [1, 1]}
    assert rules(bench.heal(only=f"deploy/web:{POD}.containers[name=main]")) == {"web": "done"}


def test_a_hold_on_an_order_leaves_the_items_to_be_healed(bench):
    bench.space.deploy(deployment())
    move = {"op": "move", "from": f"{CONTAINER}/env/1", "path": f"{CONTAINER}/env/0"}
    bench.edit("deploy/web", [move])
    (order,) = findings(bench)
    hold(bench, order.id, "-f", "git.yaml")
    bench.edit("deploy/web", [{"op": "replace", "path": f"{CONTAINER}/env/0/value", "value": "x"}])
    assert held(bench) == [["MODE", "REGION"]]
    assert [outcome.rule or outcome.state for outcome in bench.heal().outcomes] == ["done", "held"]
    assert [item["value"] for item in bench.get("deploy/web", f"{APP}.env")] == ["fast", "eu"]

    # A release that knows only `path` reads this as a hold on the whole list.
    stored = json.loads(bench.get("deploy/web")["metadata"]["annotations"][HOLD_ANNOTATION])
    assert (stored["version"], stored["holds"][0]["path"]) == (1, f"{APP}.env")
    assert f"{APP}.env[order]" in hold(bench, order.id, "-f", "git.yaml", "--release")
    assert not held(bench)


def test_a_hold_on_a_member_stays_with_it_when_members_move(bench):
    bench.space.deploy(gadget(tags=["a", "b"]))
    bench.edit("gadget/g", {"spec": {"tags": ["a", "c"]}})
    assert "spec.tags[=c]" in hold(bench, "gadget/g", "--path", "spec.tags[=c]")
    assert held(bench) == ["c"]
    bench.edit("gadget/g", {"spec": {"tags": ["c", "d", "a"]}})
    assert held(bench) == ["c"]
    bench.heal()
    assert sorted(bench.get("gadget/g", "spec.tags")) == ["a", "b", "c"]
    hold(bench, "gadget/g", "--path", "spec.tags[=c]", "--release")
    assert not held(bench)


def test_an_index_holds_a_removed_member_and_says_how_to_name_it(bench):
    bench.space.deploy(gadget(tags=["a", "b"]))
    bench.edit("gadget/g", {"spec": {"tags": ["b"]}})
    assert "[=VALUE]" in hold(bench, "gadget/g", "--path", "spec.tags[0]")
    assert held(bench) == ["a"]


@pytest.mark.parametrize(
    "text", ["env[order]", "tags[=a]", "tags[=]", 'tags[="a,]"]', "a[order=1]"]
)
def test_the_paths_of_an_order_and_a_member_are_read_back(text):
    assert format_path(parse_path(text)) == text


def rename_container(bench, name):
    bench.edit("deploy/web", [{"op": "replace", "path": f"{CONTAINER}/name", "value": name}])


def containers(bench):
    return [each["name"] for each in bench.get("deploy/web", f"{POD}.containers")]


@pytest.mark.parametrize("since", ["held", "edited", "renamed"])
def test_an_undo_takes_back_a_whole_change_or_none_of_it(bench, since):
    bench.space.deploy(deployment())
    rename_container(bench, "main")
    bench.edit("deploy/web", {"spec": {"replicas": 5}})
    heal_id = bench.heal().id
    if since == "held":
        hold(bench, "deploy/web", "--path", APP)
    elif since == "renamed":
        rename_container(bench, "other")
    else:
        bench.edit("deploy/web", [{"op": "replace", "path": f"{CONTAINER}/image", "value": "new"}])
    before, outcomes = containers(bench), bench.undo(heal_id).outcomes
    assert (containers(bench), bench.get("deploy/web", "spec.replicas")) == (before, 5)
    assert [o.rule for o in outcomes] == [None, "held" if since == "held" else "changed"]


def test_a_change_that_has_gained_a_finding_since_the_plan_is_refused(bench):
    bench.space.deploy(deployment())
    rename_container(bench, "main")
    with bench.plan() as plan:
        rename_container(bench, "other")
        outcomes = undrift.heal(plan).outcomes
    assert containers(bench) == ["other"]
    assert {outcome.rule for outcome in outcomes} == {"changed", "nothing-to-do"}


def test_a_hold_on_an_item_covers_the_order_as_it_did_in_the_first_release(bench):
    bench.space.deploy(deployment())
    move = {"op": "move", "from": f"{CONTAINER}/env/1", "path": f"{CONTAINER}/env/0"}
    bench.edit("deploy/web", [move])
    until = format_time(now() + timedelta(hours=1))
    old = {"until": until, "reason": "why", "path": f"{APP}.env[name=MODE]"}
    marks = {HOLD_ANNOTATION: json.dumps({"version": 1, "holds": [old]})}
    bench.edit("deploy/web", {"metadata": {"annotations": marks}})
    assert held(bench) == [["MODE", "REGION"]]
    assert rules(bench.heal()) == {"web": "held"}


def test_a_member_that_is_picked_by_its_index_is_held_with_its_list_and_not_spelt_out(bench):
    bench.space.deploy(gadget(tags=["a"]))
    # Only a Secret, which `hold` does not read, could show that this is a password.
    bench.edit("gadget/g", {"spec": {"tags": ["a", "hunter22"]}})
    said = hold(bench, "gadget/g", "--path", "spec.tags[1]")
    listing = bench.space.undrift("hold", "--list", "-ojson", "-n", bench.namespace, exits=0).stdout
    stored = bench.get("gadget/g")["metadata"]["annotations"][HOLD_ANNOTATION]
    assert "hunter22" not in said + listing + stored
    assert [each["path"] for each in json.loads(listing)["holds"]] == ["spec.tags"]
    assert rules(bench.heal()) == {"g": "held"}
    hold(bench, "gadget/g", "--path", "spec.tags[1]", "--release")
    assert not held(bench)
