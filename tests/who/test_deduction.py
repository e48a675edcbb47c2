import json

import pytest

from tests.who.logs import aks_row, at, event, gke, lines, subject
from undrift.model.paths import parse_path
from undrift.scan.attribution.audit.log import read_audit_logs
from undrift.scan.attribution.change import NOBODY, Author, FieldChange
from undrift.scan.attribution.patches import effect_of, outline

MADE = event(0, "ci", "argocd-controller", "create", code=201)
ONE, TWO = [("kubectl-label", 20, "a")], [("kubectl-label", 20, "a", "b")]
ALICE, BOB = event(10, "alice"), event(20, "bob")
BOTH = event(20, "bob", requestObject={"metadata": {"labels": {"a": "1", "b": "1"}}})


def labelling(second, user, name, value="1"):
    return event(second, user, requestObject={"metadata": {"labels": {name: value}}})


@pytest.fixture
def ask(tmp_path):
    def ask(events, obj, path="metadata.labels.a", known=NOBODY, removed=False, **settings):
        (tmp_path / "log").write_text(lines(events))
        log = read_audit_logs([str(tmp_path / "log")], [obj], **settings)
        entry = obj.ownership.entries[0] if "labels" in path and not removed else None
        change = FieldChange(subject=obj, path=parse_path(path), entry=entry, removed=removed)
        author = log.author(change, known)
        return author.user, author.changed_at

    return ask


CASES = {
    "its manager's only field": ([BOB], ONE, "bob", 20),
    "the last of two who set it": ([MADE, ALICE, BOB], ONE, "bob", 20),
    "two users of one tool": ([MADE, ALICE, BOB], TWO, None, None),
    "one user twice": ([MADE, event(10, "bob"), BOB], TWO, "bob", None),
    "two fields in one write": ([MADE, BOB], TWO, "bob", 20),
    "the log begins too late": ([BOB], TWO, None, None),
    "the log ends too soon": ([MADE, ALICE], ONE, None, None),
    "bob's field was taken away": ([BOB, event(30, "ci", "helm")], ONE, None, None),
    "a hold takes nothing away": ([BOB, event(30, "eve", "undrift-hold")], ONE, "bob", 20),
    "a later write changed nothing": ([MADE, BOB, event(30, "eve")], ONE, "bob", 20),
    "another tool": ([MADE, event(20, "eve", "k9s"), BOB], ONE, "bob", 20),
    "two users in one second": ([MADE, event(20, "eve"), BOB], ONE, None, 20),
    "a dry run": ([MADE, BOB, event(20, "eve", query="&dryRun=All")], ONE, "bob", 20),
    "a refusal": ([MADE, BOB, event(20, "eve", code=409)], ONE, "bob", 20),
    "a request's start": ([MADE, BOB, event(20, "eve", stage="RequestReceived")], ONE, "bob", 20),
    "an earlier namesake": ([event(-50, "eve"), MADE, BOB], TWO, "bob", 20),
    "bodies": ([labelling(10, "alice", "a"), labelling(20, "bob", "b")], TWO, "alice", 10),
    "a value repeated": ([labelling(10, "alice", "a"), BOTH], TWO, "alice", 10),
    "a value changed": ([labelling(10, "alice", "a", "0"), BOTH], TWO, "bob", 20),
    "a value set again": (
        [labelling(10, "alice", "a"), event(15, "ci", "helm"), BOTH],
        *(TWO, "bob", 20),
    ),
    "a body, then none": ([labelling(10, "alice", "a"), BOB], TWO, None, None),
    "too many writes to keep": (
        [MADE, event(1, "alice"), *(event(2 + n / 100, "bob") for n in range(500)), BOB],
        *(TWO, None, None),
    ),
}


@pytest.mark.parametrize(("events", "entries", "user", "second"), CASES.values(), ids=CASES)
def test_a_user_is_named_only_where_the_log_proves_it(ask, events, entries, user, second):
    assert ask(events, subject(*entries)) == (user, second and at(second))


def test_a_time_from_the_watch_tells_two_users_of_one_tool_apart(ask):
    known = Author(changed_at=at(10))
    assert ask([ALICE, BOB], subject(*TWO), known=known) == ("alice", at(10))


def test_the_last_scale_counts_unless_the_log_is_old_or_may_be_another_clusters(ask):
    scales = [event(n, user, None, sub="scale") for n, user in ((30, "alice"), (40, "bob"))]
    idle = subject(*ONE, replicas=0)
    assert ask([*scales, event(50, "eve")], idle, "spec.replicas") == ("bob", at(40))
    assert ask(scales, idle, "spec.replicas", several_clusters=True) == (None, None)
    assert ask(scales, subject(("x", 900), replicas=0), "spec.replicas") == (None, None)


def test_a_scale_or_a_removal_that_is_only_repeated_stays_the_first_users(ask):
    body, users = {"spec": {"replicas": 0}}, ((30, "alice"), (40, "bob"))
    scales = [event(n, user, None, sub="scale", requestObject=body) for n, user in users]
    assert ask(scales, subject(*ONE, replicas=0), "spec.replicas") == ("alice", at(30))
    removals = [labelling(n, user, "a", None) for n, user in users]
    assert ask(removals, subject(*ONE), removed=True) == ("alice", at(30))


EXPORTS = {
    "GKE": lambda e, name: {**gke(e), "resource": {"labels": {"cluster_name": name}}},
    "AKSAudit": lambda e, name: {**aks_row(e, dict), "_ResourceId": name},
    "AKS in storage": lambda e, name: {"resourceId": name, "properties": {"log": json.dumps(e)}},
    "EKS": lambda e, name: {"logGroup": name, "logEvents": [{"message": json.dumps(e)}]},
}


@pytest.mark.parametrize("export", EXPORTS.values(), ids=EXPORTS)
def test_a_write_to_a_namesake_in_another_cluster_of_one_export_names_nobody(ask, export):
    def removal(second, user, cluster):
        return export(labelling(second, user, "a", None), cluster)

    made = [export(MADE, "prod"), export(MADE, "staging")]
    removals = [removal(30, "alice", "prod"), removal(40, "eve", "staging")]
    obj = subject(*ONE)
    assert ask([*made, export(BOB, "prod"), *removals], obj, removed=True)[0] == "alice"
    # Nothing tells which of the two is this object's cluster.
    assert ask([*made, *removals], obj, removed=True)[0] is None
    assert ask(removals, obj, removed=True)[0] is None


def test_a_removal_is_named_only_from_a_body(ask):
    assert ask([MADE, BOB], subject(*ONE), removed=True) == (None, None)
    events = [labelling(10, "alice", "a", None), labelling(20, "bob", "b")]
    assert ask(events, subject(*ONE), removed=True) == ("alice", at(10))


def test_the_creator_and_an_impersonated_user(tmp_path):
    made = {**MADE, "impersonatedUser": {"username": "admin"}}
    (tmp_path / "log").write_text(lines([event(-9, "eve", verb="create"), made]))
    log = read_audit_logs([str(tmp_path / "log")], [subject()])
    assert log.creator(subject()) == Author(user="ci", impersonated="admin", changed_at=at(0))


ORDER = {"$setElementOrder/env": [{"name": "A"}]}


@pytest.mark.parametrize(
    ("patch", "effect"),
    [
        ({"c": {**ORDER, "env": [{"name": "A", "value": "1"}]}}, "sets"),
        ({"c": {**ORDER, "env": [{"name": "B", "value": "1"}]}}, "leaves"),
        ({"c": {**ORDER, "env": [{"name": "A", "$patch": "delete"}]}}, "removes"),
        ({"c": {"env": [{"name": "A", "value": "1"}]}}, "unknown"),
        ({"c": None}, "removes"),
        ({"@type": "k8s.io/Patch", "d": 1}, "leaves"),
        ({"kind": "Deployment", "d": 1}, "unknown"),
        ([{"op": "remove", "path": "/c/env"}], "removes"),
        ([{"op": "remove", "path": "/c/env/0"}], "unknown"),
        ([{"op": "test", "path": "/c"}, {"op": "add", "path": "/d"}], "leaves"),
    ],
    ids=json.dumps,
)
def test_what_a_patch_did_to_a_field(patch, effect):
    assert effect_of(outline(patch), parse_path("c.env[name=A]")) == effect
