"""The gate and its rules, with no server."""

import re
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from tests.heal.bench import annotated
from tests.support.samples import config_map, deployment, gadget, service
from tests.support.tools import ROOT
from undrift import ClusterError, InputError, Policy, Ref
from undrift.compare.writers import Writer
from undrift.heal.brakes.record import BRAKES_ANNOTATION, Brake, read_brakes, with_brakes
from undrift.heal.changes import Change
from undrift.heal.evidence.neighbours import Neighbour, undiscovered
from undrift.heal.evidence.references import is_idle, references
from undrift.heal.gate import judge
from undrift.heal.rules import holds, losses, table, writers
from undrift.heal.rules.table import Rule
from undrift.model.holds import HOLD_ANNOTATION, Hold, format_holds
from undrift.model.paths import ABSENT, parse_path
from undrift.model.policy import SelfHeal
from undrift.scan.selection import Selection

NOW = datetime(2026, 3, 2, 10, tzinfo=UTC)
LATER = "2026-03-02T11:00:00Z"


def change(obj, path="", value=ABSENT, action="patch", **more):
    where = parse_path(path) if path else ()
    return Change(
        action=action,
        cluster=None,
        ref=Ref.of(obj),
        live=obj,
        path=where,
        value=value,
        policy=Policy(),
        now=NOW,
        **more,
    )


def test_the_docs_list_every_rule_in_order_with_its_state_and_whom_it_binds():
    section = (
        (ROOT / "docs/healing.md").read_text().partition("\n## Rules")[2].partition("\n## ")[0]
    )
    rows = re.findall(r"(?m)^\| `([a-z-]+)` \| (\w+) \| (.*) \| (.+) \|$", section)
    in_docs = [(name, state, "self-heal" in why[:16].lower()) for name, state, why, _ in rows]
    first = {}
    for rule in table.RULES:
        first.setdefault(rule.name, (rule.name, rule.state, rule.daemon_only))
    assert in_docs == list(first.values())
    by_name = {name for name, *_, way in rows if way.startswith("Name it")}
    assert by_name >= {rule.name for rule in table.RULES if rule.unless_named}


def test_the_first_objection_decides_and_what_cannot_be_read_refuses(monkeypatch):
    def unreadable(*_):
        raise ClusterError("cannot list pods")

    monkeypatch.setattr(
        table,
        "RULES",
        (
            Rule("content", "skipped", (Change,), lambda _, fact: fact, lambda *_: None),
            Rule("deletes", "skipped", (Change,), lambda _: "no", action="delete"),
            Rule("daemon", "skipped", (Change,), lambda _: "no", daemon_only=True),
            Rule("blind", "skipped", (Change,), lambda *_: None, unreadable, unless_named=True),
        ),
    )
    blind = judge(change(config_map()), None)
    assert (blind.rule, blind.state, "cannot list pods" in blind.reason) == (
        "blind",
        "refused",
        True,
    )
    assert judge(change(config_map(), named=True), None) is None
    assert judge(change(config_map(), named=True, automatic=True), None).rule == "daemon"
    assert judge(change(config_map(), action="delete", automatic=True), None).rule == "deletes"


def test_a_hold_covers_its_path_and_any_deletion_and_an_unreadable_one_covers_all():
    text = format_holds([Hold(LATER, "incident", "data.size")])
    obj = annotated(config_map(), annotations={HOLD_ANNOTATION: text})
    covered = [bool(holds.held(change(obj, path))) for path in ("data.size", "data", "", "data.a")]
    assert covered == [True, True, True, False]
    assert not holds.held(replace(change(obj), now=NOW + timedelta(hours=2)))
    assert not holds.unreadable_hold(change(obj))
    for bad in (text.replace('"version":1', '"version":2'), "yes"):
        assert holds.unreadable_hold(change(annotated(obj, annotations={HOLD_ANNOTATION: bad})))


@pytest.mark.parametrize(
    ("when_scaled", "path", "value", "risky"),
    [
        ("Delete", "spec.replicas", 2, True),
        ("Delete", "spec.replicas", ABSENT, True),
        ("Delete", "spec.replicas", 4, False),
        ("Delete", "spec.ordinals.start", 1, True),
        ("Delete", "spec.minReadySeconds", 1, False),
        ("Retain", "spec.replicas", 0, False),
        ("Retain", "spec.persistentVolumeClaimRetentionPolicy.whenScaled", "Delete", True),
        ("Retain", "spec.persistentVolumeClaimRetentionPolicy", {"whenDeleted": "Delete"}, True),
        ("Retain", "spec.persistentVolumeReclaimPolicy", "Delete", True),
    ],
)
def test_what_puts_a_claim_at_risk(when_scaled, path, value, risky):
    obj = deployment(replicas=3, persistentVolumeClaimRetentionPolicy={"whenScaled": when_scaled})
    assert bool(losses.claims_at_risk(change(obj, path, value))) == risky


def test_only_what_kubernetes_makes_again_may_go_with_its_owner():
    def stops(owner, kind):
        return bool(losses.dependents(change(owner), [Neighbour(Ref("", kind, "a", "b"), "1")]))

    assert not stops(deployment(), "ReplicaSet")
    assert stops(deployment(), "PersistentVolumeClaim")
    assert stops(gadget(), "Pod")
    for obj, spared in ((gadget(), True), (service(), True), (config_map(), False)):
        assert bool(losses.finalizer(change(annotated(obj, finalizers=["a/b"])))) == spared


def written_by(writer, *, automatic=True, named=(), **self_heal):
    finding = SimpleNamespace(manager="tagger", managers=("tagger",))
    return SimpleNamespace(
        drift=SimpleNamespace(writer=writer, finding=finding),
        policy=Policy(self_heal=SelfHeal(**self_heal)),
        selection=Selection(managers=named),
        automatic=automatic,
    )


def test_the_table_of_writers():
    def left(**policy):
        checks = (writers.other_deployer, writers.machine_addition)
        return {w for w in Writer if any(check(written_by(w, **policy)) for check in checks)}

    assert left() == {Writer.OTHER_DEPLOYER, Writer.MACHINE_ADDED} == left(managers=("other",))
    assert left(unknown_additions=True) == {Writer.OTHER_DEPLOYER} == left(managers=("tag*",))

    def stops(**who):
        return bool(writers.controller(written_by(Writer.MACHINE_CHANGED, **who), ["tagger"]))

    assert stops(unknown_additions=True)
    assert stops(automatic=False, managers=("tagger",))
    assert not stops(managers=("tag*",))
    assert not stops(automatic=False, named=("tag*",))


def test_references_are_found_by_structure_and_not_by_spelling():
    pod = {
        "serviceAccountName": "robot",
        "imagePullSecrets": [{"name": "pull"}],
        "volumes": [
            {"name": "decoy", "persistentVolumeClaim": {"claimName": "data"}},
            {"name": "all", "projected": {"sources": [{"configMap": {"name": "projected"}}]}},
            {"name": "tls", "secret": {"secretName": "tls"}},
        ],
        "initContainers": [
            {
                "name": "flags",
                "args": ["flags"],
                "env": [{"name": "db", "valueFrom": {"secretKeyRef": {"name": "key"}}}],
            }
        ],
    }
    elsewhere = {"kind": "Service", "name": "api", "namespace": "far"}
    obj = gadget(template={"metadata": {"name": "x"}, "spec": pod}, backendRefs=[elsewhere])
    obj["spec"]["scaleTargetRef"] = {"kind": "Deployment", "name": "web"}
    assert references(obj, "here") == {
        ("ServiceAccount", "here", "robot"),
        *(("Secret", "here", name) for name in ("pull", "tls", "key")),
        ("PersistentVolumeClaim", "here", "data"),
        ("ConfigMap", "here", "projected"),
        ("Service", "far", "api"),
    }


def test_a_binding_and_a_known_annotation_refer_to_what_they_name():
    marks = {"nginx.ingress.kubernetes.io/auth-tls-secret": "far/ca", "note": "ca"}
    marks["cert-manager.io/issuer"] = "acme"
    subjects = [{"kind": "ServiceAccount", "name": "ci", "namespace": "far"}]
    assert references(annotated(gadget(subjects=subjects), annotations=marks), "here") == {
        ("Secret", "far", "ca"),
        ("Issuer", "here", "acme"),
        ("ServiceAccount", "far", "ci"),
    }


def test_a_deployers_patch_or_ignore_rule_does_not_need_its_target():
    web = {"kind": "Deployment", "name": "web"}
    app = gadget(patches=[{"target": web}], ignore=[{"target": web}], ignoreDifferences=[web])
    assert references(app, "here") == set()
    assert references(gadget(workloadRef=web), "here") == {("Deployment", "here", "web")}


def test_metrics_that_are_down_hide_no_object():
    down = dict.fromkeys(("metrics.k8s.io/v1", "external.metrics.k8s.io/v1", "a.org/v1"), "503")
    assert list(undiscovered(SimpleNamespace(failures=down))) == ["a.org/v1"]


def test_a_former_revision_and_a_finished_pod_need_nothing():
    former = {"kind": "ReplicaSet", "metadata": {"ownerReferences": [{}]}, "spec": {"replicas": 0}}
    assert is_idle(former)
    assert not is_idle({**former, "spec": {"replicas": 1}})
    assert not is_idle(deployment(replicas=0))
    assert is_idle({"kind": "Pod", "metadata": {}, "status": {"phase": "Succeeded"}})
    assert not is_idle({"kind": "Pod", "metadata": {}, "status": {"phase": "Pending"}})


def test_brakes_are_stored_in_format_1_and_a_newer_format_is_kept_and_refuses():
    brakes = [Brake("adopt", LATER, "data.size"), Brake("fight", "2026-03-02T09:00:00Z")]
    obj = with_brakes(config_map(), NOW, add=brakes)
    text = obj["metadata"]["annotations"][BRAKES_ANNOTATION]
    assert text.startswith(
        '{"version":1,"brakes":[{"cause":"adopt","until":"2026-03-02T11:00:00Z",'
    )
    assert read_brakes(obj, NOW) == brakes[:1]
    assert holds.braked("adopt")(None, brakes)
    assert not holds.braked("undo")(None, brakes)
    assert with_brakes(obj, NOW, drop=lambda _: True)["metadata"]["annotations"] == {}

    newer = annotated(obj, annotations={BRAKES_ANNOTATION: '{"version":2,"brakes":{}}'})
    assert with_brakes(newer, NOW, add=brakes) == newer
    with pytest.raises(InputError, match="upgrade undrift"):
        read_brakes(newer, NOW)
