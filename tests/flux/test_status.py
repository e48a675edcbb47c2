"""What a Flux object's status and marks say, in the states that no history records."""

import pytest

from tests.flux.driver import flux_object
from tests.support.samples import config_map
from undrift.cluster.resources import Discovery
from undrift.model.errors import InputError
from undrift.model.objects import Desired, Origin, Ref
from undrift.sources.flux.applied import Applied, applied_by, has_newer_spec
from undrift.sources.flux.kinds import KUSTOMIZATION
from undrift.sources.flux.marks import NOT_APPLIED, covered
from undrift.sources.flux.objects import Ignore, Selector, parse

OK, UNHEALTHY, FAILED = "ReconciliationSucceeded", "HealthCheckFailed", "ReconciliationFailed"


def kustomization(reason=OK, attempted="a", *history, generation=1, **status):
    """Each entry of the history is a revision, a digest and how its reconcile ended."""
    made = flux_object("Kustomization", sourceRef={"kind": "GitRepository", "name": "shop"})
    made["metadata"]["generation"] = generation
    made["status"] = {
        "conditions": [{"type": "Ready", "reason": reason, "observedGeneration": generation}],
        "observedGeneration": 1,
        "lastAppliedRevision": "a",
        "lastAttemptedRevision": attempted,
        "history": [
            {"metadata": {"revision": revision}, "digest": digest, "lastReconciledStatus": ending}
            for revision, digest, ending in history
        ],
    } | status
    return parse(made)


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        (("Progressing", "a", ("a", "1", OK)), Applied("a", "settled", "1")),
        (("Progressing", "b", ("a", "1", OK)), Applied("b", "applying")),
        (("HealthCheckCanceled", "b", ("a", "1", OK)), Applied("b", "applying")),
        ((UNHEALTHY, "b", ("b", "2", UNHEALTHY), ("a", "1", OK)), Applied("b", "settled", "2")),
        (("BuildFailed", "c", ("b", "2", UNHEALTHY), ("a", "1", OK)), Applied("b", "settled", "2")),
        ((FAILED, "b", ("b", "2", FAILED), ("a", "1", OK)), Applied("a", "partial", "1")),
        # Drift can fail the apply of a build that the cluster already has.
        ((FAILED, "b", ("b", "1", FAILED), ("a", "1", OK)), Applied("b", "settled", "1")),
        # A Flux that keeps no history.
        ((UNHEALTHY, "b"), Applied("b")),
        (("BuildFailed", "b"), Applied("a")),
        ((FAILED, "b"), Applied("a", "partial")),
    ],
)
def test_which_revision_the_cluster_holds(state, expected):
    assert applied_by(kustomization(*state)) == expected


def test_a_spec_is_newer_until_a_reconcile_has_applied_it():
    reasons = (OK, UNHEALTHY, "BuildFailed", "DependencyNotReady")
    newer = [has_newer_spec(kustomization(reason, generation=2)) for reason in reasons]
    assert newer == [False, False, True, True]


def test_an_inventory_spells_a_colon_as_two_underscores():
    ids = ["_system__a_b_rbac.authorization.k8s.io_ClusterRole", "shop_web__Service"]
    app = kustomization(inventory={"entries": [{"id": each} for each in ids]})
    assert app.status.listed() == {
        Ref("rbac.authorization.k8s.io", "ClusterRole", "", "system:a_b"),
        Ref("", "Service", "shop", "web"),
    }


def test_ignore_rules_select_by_whole_names_labels_and_annotations():
    manifests = [config_map(name) for name in ("web", "web-2", "noted", "whole")]
    manifests[2]["metadata"]["annotations"] = {"team": "a"}
    rules = [
        Ignore(paths=("/data/a",), target=Selector(name="we.", namespace="shop")),
        Ignore(paths=("/data/b",), target=Selector(annotation_selector="team in (a,b)")),
        Ignore(paths=("/data/c",), target=Selector(label_selector="team")),
        Ignore(paths=("",), target=Selector(name="whole")),
    ]
    objects = [Desired(manifest, Origin("git")) for manifest in manifests]
    found = covered(objects, rules, NOT_APPLIED, Discovery([]), "shop")
    assert {rule.name: rule.json_pointers for rule in found.ignore} == {
        "web": ("/data/a",),
        "noted": ("/data/b",),
    }
    assert found.exempt == {Ref("", "ConfigMap", "shop", "whole")}


@pytest.mark.parametrize("text", ["shop", "/shop", "a/", "helmrelease/a/b", "a/b/c/d"])
def test_a_name_needs_its_namespace(text):
    assert KUSTOMIZATION.split("kustomization/a/b") == KUSTOMIZATION.split("a/b") == ("a", "b")
    with pytest.raises(InputError, match="takes NS/NAME"):
        KUSTOMIZATION.split(text)
