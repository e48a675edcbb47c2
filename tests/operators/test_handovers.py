"""Hand-overs by related objects, and a controller's and a person's parts of one list."""

from functools import partial

import pytest

from tests.operators.history import History, manifest
from undrift.cluster.live import Live
from undrift.compare.handovers import handovers
from undrift.compare.writers import Writer
from undrift.model.holds import Hold
from undrift.model.policy import IgnoreRule
from undrift.scan.handovers import find_holders
from undrift.scan.lister import Related, Unreadable, related_object

WEB = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}


class Listed:
    """A Lister of fixed objects, which notes the kinds that it is asked for."""

    def __init__(self, *live, declared=(), forbidden=()):
        self._live, self._declared, self._forbidden = live, declared, forbidden
        self.asked = set()

    def live(self, group, kind, namespace):
        self.asked.add(kind)
        if kind in self._forbidden:
            return Unreadable(kind, f"cannot list {kind}", forbidden=True)
        return Related(obj for obj in self._live if obj["kind"] == kind)

    def declared(self, group, kind, namespace):
        return Related(obj for obj in self._declared if obj["kind"] == kind)

    def drifts(self, history):
        return history.compare(find_holders=partial(find_holders, self)).drifts


def made_by(manager, obj, **metadata):
    record = History(obj, manager).managed_fields()
    return {**obj, "metadata": {**obj["metadata"], "managedFields": record, **metadata}}


def workload(replicas, manager="kube-controller-manager", deployer="argocd-controller"):
    git = manifest("apps/v1/Deployment", spec={"replicas": 2, "minReadySeconds": 1})
    return History(git, deployer).write(manager, {"spec.replicas": replicas})


def hpa(target=WEB):
    spec = {"scaleTargetRef": target, "minReplicas": 3, "maxReplicas": 5}
    return manifest("autoscaling/v2/HorizontalPodAutoscaler", spec=spec)


def test_an_autoscaler_grants_its_range_on_its_target():
    listed = Listed(made_by("helm", hpa()))

    assert [len(listed.drifts(workload(count))) for count in (1, 3, 5, 6)] == [1, 0, 0, 1]
    for other in ({"name": "api"}, {"kind": "StatefulSet"}, {"apiVersion": "example.org/v1"}):
        assert Listed(made_by("helm", hpa({**WEB, **other}))).drifts(workload(4))


@pytest.mark.parametrize(
    "row", [row for row in handovers() if row.counts and row.by], ids=lambda row: row.by
)
def test_every_kind_of_autoscaler_has_a_range(row):
    group, kind = row.holder_kind
    most = dict.fromkeys(["maxReplicas", "maxReplicaCount"], 5)
    spec = {"scaleTargetRef": {"kind": "Pool", "name": "web"}, "constraints": most, **most}
    scaler = manifest(f"{group}/v1/{kind}", spec={**spec, "targetRef": spec["scaleTargetRef"]})
    git = manifest(f"{group}/v1/Pool", spec={"replicas": 2})

    found = [Listed(scaler).drifts(History(git).write("bot", {"spec.replicas": n})) for n in (5, 6)]
    assert list(map(len, found)) == [0, 1]


def test_a_range_in_gits_annotations():
    prefix = "cluster.x-k8s.io/cluster-api-autoscaler-node-group"
    marks = {f"{prefix}-min-size": "2", f"{prefix}-max-size": "9"}
    git = manifest("cluster.x-k8s.io/v1beta1/MachineDeployment", "a", marks, spec={"replicas": 3})

    found = [History(git).write("bot", {"spec.replicas": n}).found() for n in (1, 9, 10)]
    assert list(map(len, found)) == [1, 0, 1]


def test_an_autoscaler_that_a_person_made_and_no_source_declares_grants_nothing():
    by_hand = made_by("kubectl-autoscale", hpa())
    assert Listed(by_hand).drifts(workload(4))
    assert not Listed(by_hand, declared=[hpa()]).drifts(workload(4))

    applied = made_by("kubectl", hpa())
    assert Listed(applied).drifts(workload(4))
    assert not Listed(applied).drifts(workload(4, deployer="kubectl"))


@pytest.mark.parametrize(("maker", "findings"), [("helm", 0), ("kubectl-create", 1)])
def test_the_autoscaler_that_keda_makes_is_as_good_as_its_scaled_object(maker, findings):
    scaled = manifest("keda.sh/v1alpha1/ScaledObject", spec={"scaleTargetRef": {"name": "web"}})
    owner = {"apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject", "name": "web"}
    listed = Listed(made_by(maker, scaled), made_by("keda", hpa(), ownerReferences=[owner]))

    assert len(listed.drifts(workload(4))) == findings


def test_what_cannot_be_read_is_named_on_the_finding_that_it_bears_on():
    forbidden = ["HorizontalPodAutoscaler"]
    history = workload(4).write("k9s", {"spec.minReadySeconds": 9})

    drifts = Listed(hpa(), forbidden=forbidden).drifts(history)
    assert {drift.finding.path: drift.unread for drift in drifts} == {
        "spec.replicas": ("cannot list HorizontalPodAutoscaler",),
        "spec.minReadySeconds": (),
    }
    assert not Listed(declared=[hpa()], forbidden=forbidden).drifts(workload(4))


def test_nothing_is_read_unless_a_difference_calls_for_it():
    listed = Listed()
    listed.drifts(workload(2).write("bot", {"spec.minReadySeconds": 9, "metadata.labels.a": "1"}))
    listed.drifts(
        History(manifest("v1/Secret", data={"tls.key": "YQ=="})).write(
            "k9s", {'data["tls.key"]': "Yg=="}
        )
    )

    assert listed.asked == set()


def route(stable=100, **more):
    weights = [("stable", stable), ("canary", 100 - stable)]
    split = [{"destination": {"host": host}, "weight": weight} for host, weight in weights]
    return {"name": "primary", "route": split, **more}


HEADER = {"name": "by-header", "route": [{"destination": {"host": "canary"}, "weight": 100}]}
ROUTING = {"managedRoutes": [{"name": "by-header"}], "istio": {"virtualService": {"name": "web"}}}
ROLLOUT = manifest(
    "argoproj.io/v1alpha1/Rollout", spec={"strategy": {"canary": {"trafficRouting": ROUTING}}}
)


def routes(*writes):
    history = History(manifest("networking.istio.io/v1/VirtualService", spec={"http": [route()]}))
    for manager, http in writes:
        history.write(manager, {"spec.http": http})
    return history


def test_a_persons_edit_of_a_route_is_healed_apart_from_the_canary():
    canary = ("rollouts-controller", [HEADER, route(80)])
    edit = ("kubectl-edit", [HEADER, route(80, timeout="5s")])
    listed = Listed(ROLLOUT)
    assert not listed.drifts(routes(canary))

    (drift,) = listed.drifts(routes(canary, edit))
    assert (drift.finding.parts, drift.writer) == (("spec.http[1].timeout",), Writer.PERSON)
    assert drift.wanted == canary[1]
    assert not listed.drifts(routes(canary, edit, ("argocd-controller", drift.wanted)))


@pytest.mark.parametrize(
    ("manager", "http", "parts"),
    [
        ("kubectl-edit", [route(50)], ["[0].route[0].weight", "[0].route[1].weight"]),
        ("kubectl-edit", [HEADER, route()], ["[0]"]),
        ("rollouts-controller", [{**HEADER, "name": "other"}, route(80)], ["[0]"]),
        ("rollouts-controller", [route(80, timeout="1s")], ["[0].timeout"]),
    ],
)
def test_what_a_rollout_does_not_hand_over(manager, http, parts):
    (drift,) = Listed(ROLLOUT).drifts(routes((manager, http)))
    assert drift.finding.parts == tuple(f"spec.http{part}" for part in parts)


def rollout_at(stable):
    weights = {
        "stable": {"weight": stable, "serviceName": "stable"},
        "canary": {"weight": 100 - stable, "serviceName": "canary"},
    }
    return related_object(Live.of({**ROLLOUT, "status": {"canary": {"weights": weights}}}))


@pytest.mark.parametrize(("stable", "healed"), [(80, 80), (50, 100), (20, 100), (0, 100)])
def test_beside_an_edit_only_the_weights_in_the_rollouts_status_are_its_own(stable, healed):
    listed = Listed(rollout_at(80))
    canary = ("rollouts-controller", [route(80)])

    (drift,) = listed.drifts(routes(canary, ("kubectl-edit", [route(stable, timeout="5s")])))
    assert drift.wanted == [route(healed)]
    assert bool(listed.drifts(routes(("argocd-controller", [route(stable)])))) == (stable != 80)
    # The controller writes a route before it writes its status.
    assert not listed.drifts(routes(("rollouts-controller", [route(stable)])))


def test_a_hand_over_of_a_whole_list_does_not_excuse_what_the_deployer_left_in_it():
    listed = Listed(manifest("flagger.app/v1beta1/Canary", spec={"targetRef": WEB}))
    http = [route(timeout="5s"), HEADER]

    assert not listed.drifts(routes(("flagger", http)))
    assert listed.drifts(routes(("argocd-controller", http)))


def test_a_persons_weights_are_not_spared_for_a_neighbour_that_is_no_finding():
    rule = IgnoreRule(group="*", kind="*", json_pointers=("/spec/http/0/timeout",))
    history = routes(("kubectl-edit", [route(50, timeout="5s")]))

    assert history.found(ignore=(rule,)) == {"spec.http"}


def test_a_finding_in_a_list_keeps_the_id_and_path_that_holds_and_baselines_have_stored():
    history = routes(("kubectl-edit", [route(timeout="5s")]))
    (drift,) = history.compare().drifts

    assert (drift.finding.id, drift.finding.live) == ("d1ed4de75a", [route(timeout="5s")])
    assert Hold("2030-01-01T00:00:00Z", "incident", "spec.http").covers(drift.finding.path)
