"""What the canonical form keeps, drops and folds, and what counts as a problem."""

import pytest

from undrift.compare.canonical import canonical, without_defaults
from undrift.compare.schema import builtin_shape
from undrift.compare.validation import problems
from undrift.model.objects import LAST_APPLIED

POD, SECRET = builtin_shape("v1", "Pod"), builtin_shape("v1", "Secret")
DEPLOYMENT = builtin_shape("apps/v1", "Deployment")
POLICY = builtin_shape("networking.k8s.io/v1", "NetworkPolicy")


def declared(spec, shape=POD):
    return canonical({"spec": spec}, shape, defaults=False).get("spec", {})


@pytest.mark.parametrize(
    ("spec", "shape"),
    [
        ({"automountServiceAccountToken": False, "terminationGracePeriodSeconds": 0}, POD),
        ({"volumes": [{"name": "a", "emptyDir": {}}], "nodeSelector": {"a": ""}}, POD),
        ({"securityContext": {"runAsUser": 0}}, POD),
        ({"hostNetwork": 0, "hostname": False, "containers": {}, "unknown": {"a": None}}, POD),
        ({"replicas": 0}, DEPLOYMENT),
        ({"ingress": [{}, {"from": [{"podSelector": {}}]}]}, POLICY),
        ({"selector": {}}, builtin_shape("policy/v1", "PodDisruptionBudget")),
    ],
)
def test_empty_values_with_a_meaning_and_ill_typed_ones_are_kept(spec, shape):
    assert repr(declared(spec, shape)) == repr(spec)


def test_values_that_the_server_omits_are_dropped():
    spec = {"hostNetwork": False, "tolerations": [], "hostname": "", "affinity": None}
    assert declared(spec | {"securityContext": {"sysctls": []}}) == {}


def test_without_defaults_only_list_keys_are_filled():
    container = {"name": "a", "image": "a", "ports": [{"containerPort": 80}]}
    keyed = {"containers": [container | {"ports": [{"containerPort": 80, "protocol": "TCP"}]}]}
    assert declared({"containers": [container]}) == keyed
    assert without_defaults(canonical({"spec": keyed}, POD), POD) == {"spec": keyed}


def test_the_service_account_alias_yields_to_its_field():
    assert declared({"serviceAccount": "a"}) == {"serviceAccountName": "a"}
    assert declared({"serviceAccount": "a", "serviceAccountName": "b"}) == {
        "serviceAccountName": "b"
    }


def test_string_data_wins_over_data():
    secret = {"data": {"a": "eA==", "b": "eA=="}, "stringData": {"a": "é"}}
    assert canonical(secret, SECRET) == {"data": {"a": "w6k=", "b": "eA=="}, "type": "Opaque"}


def test_what_only_the_server_sets_is_dropped():
    metadata = {"name": "a", "uid": "1", "managedFields": [{}], "annotations": {LAST_APPLIED: "{}"}}
    form = canonical({"metadata": metadata, "status": {"a": 1}}, SECRET, defaults=False)
    assert form == {"metadata": {"name": "a"}}


def test_results_share_nothing_with_each_other():
    shape = builtin_shape("autoscaling/v2", "HorizontalPodAutoscaler")
    canonical({}, shape)["spec"]["metrics"][0]["resource"].clear()
    assert canonical({}, shape)["spec"]["metrics"][0]["resource"]["name"] == "cpu"


@pytest.mark.parametrize(
    ("manifest", "shape", "message"),
    [
        (
            {"stringData": {"a": 4711}},
            SECRET,
            "stringData.a must be a string, not a number: put it in quotes",
        ),
        ({"data": {"a": "hunter2"}}, SECRET, "data.a must be base64 text"),
        ({"data": ["hunter2"]}, SECRET, "data must be a map, not a list"),
        (
            {"spec": {"replicas": "2"}},
            DEPLOYMENT,
            "spec.replicas must be a whole number, not a string",
        ),
        (
            {"spec": {"replicas": 2**31}},
            DEPLOYMENT,
            "spec.replicas must be a whole number that fits 32 bits",
        ),
        (
            {"spec": {"containers": [{"resources": {"limits": {"memory": "1GB"}}}]}},
            POD,
            "spec.containers[0].resources.limits.memory must be a quantity such as 500m or 1Gi",
        ),
        (
            {"spec": {"Replicas": 1}},
            DEPLOYMENT,
            'spec.Replicas is not a known field, so the server drops it: did you mean "replicas"?',
        ),
    ],
)
def test_a_problem_names_its_path_and_never_the_value(manifest, shape, message):
    assert [problem.message for problem in problems(manifest, shape)] == [message]


def test_a_null_in_a_map_is_an_empty_value_that_git_does_not_declare():
    config, shape = {"data": {"a": None, "b": ""}}, builtin_shape("v1", "ConfigMap")
    assert canonical(config, shape) == {"data": {"a": "", "b": ""}}
    assert canonical(config, shape, defaults=False) == {"data": {"b": ""}}
