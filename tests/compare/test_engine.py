"""The pure comparison, for controllers that cannot be run here and for hostile input."""

import json
import random

import pytest

from tests.support.repos import application
from tests.support.samples import config_map, deployment, secret
from undrift.compare.catalogue import catalogue
from undrift.compare.engine import compare
from undrift.compare.ignore import ignored_paths
from undrift.compare.masking import masked
from undrift.compare.patterns import parse_pattern
from undrift.compare.schema import ANY, UNKNOWN_KIND, builtin_shape
from undrift.compare.sides import Context
from undrift.model.errors import InputError
from undrift.model.objects import Desired, Origin
from undrift.model.paths import parse_path, with_value
from undrift.model.policy import IgnoreRule
from undrift.scan.jq_paths import select_paths


def judged(desired, live, record=(), **source):
    shape = builtin_shape(desired["apiVersion"], desired["kind"]) or UNKNOWN_KIND
    source = Desired(desired, Origin("git.yaml"), **source)
    return compare(
        source, live, lambda: list(record), shape, Context(cluster="c", select=select_paths)
    )


def owned(manager, obj, fields):
    entry = {"manager": manager, "operation": "Update", "apiVersion": obj["apiVersion"]}
    return [{**entry, "fieldsV1": fields}]


def routes(*weights, **more):
    route = [{"destination": {"host": f"h{n}"}, "weight": w} for n, w in enumerate(weights)]
    head = {"apiVersion": "networking.istio.io/v1", "kind": "VirtualService"}
    return {**head, "metadata": {"name": "v"}, "spec": {"http": [{"route": route, **more}]}}


def hooks(**hook):
    head = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": "w"}}
    return {**head, "kind": "ValidatingWebhookConfiguration", "webhooks": [{"name": "a", **hook}]}


def test_rollouts_may_move_weights_and_nothing_else():
    record = owned("rollouts-controller", routes(), {"f:spec": {"f:http": {}}})
    assert judged(routes(100, 0), routes(80, 20), record).drifts == ()

    (drift,) = judged(routes(100, 0), routes(80, 20, timeout="1s"), record).drifts
    assert drift.wanted == routes(80, 20)["spec"]["http"]

    by_hand = owned("kubectl-edit", routes(), {"f:spec": {"f:http": {}}})
    assert len(judged(routes(100, 0), routes(80, 20), by_hand).drifts) == 1


def test_istio_may_only_tighten_the_failure_policy():
    fields = {"f:webhooks": {'k:{"name":"a"}': {"f:failurePolicy": {}}}}
    record = owned("pilot-discovery", hooks(), fields)
    lax, strict = hooks(failurePolicy="Ignore"), hooks(failurePolicy="Fail")

    assert [len(judged(*pair, record).drifts) for pair in ((lax, strict), (strict, lax))] == [0, 1]


def test_aks_may_add_its_own_expressions_only():
    def selecting(*keys):
        expressions = [{"key": key, "operator": "DoesNotExist"} for key in keys]
        return hooks(namespaceSelector={"matchExpressions": expressions})

    fields = {"f:webhooks": {'k:{"name":"a"}': {"f:namespaceSelector": {}}}}
    record = owned("admissionsenforcer", hooks(), fields)

    assert judged(hooks(), selecting("control-plane"), record).drifts == ()
    assert judged(selecting("a"), selecting("control-plane", "a"), record).drifts == ()
    assert len(judged(selecting("a"), selecting("a", "control-plane", "b"), record).drifts) == 1


def test_every_catalogue_path_parses():
    assert all(parse_pattern(path) for entry in catalogue() for path in entry.paths)


def test_an_unknown_value_is_no_finding_but_a_lost_key_is():
    git, live = secret(a="random", b="random"), secret(a="other")
    volatile = (("stringData", "a"), ("stringData", "b"))

    for source in ({"volatile": volatile}, {"masked": True}):
        assert [d.finding.path for d in judged(git, live, **source).drifts] == ["data.b"]


def test_randomly_named_keys_are_the_deployers_but_a_persons_is_found():
    git, live = config_map(x1="a"), config_map(x2="a", mine="b")
    record = [
        *owned("helm", live, {"f:data": {"f:x2": {}}}),
        *owned("k9s", live, {"f:data": {"f:mine": {}}}),
    ]

    drifts = judged(git, live, record, volatile=(("data",),)).drifts

    assert [drift.finding.path for drift in drifts] == ["data.mine"]


def test_a_secrets_value_is_masked_wherever_it_may_have_been_copied():
    labels = {"plain": "is-hunter2", "encoded": "aHVudGVyMg", "owner": "shop"}
    metadata = {"name": "db", "labels": labels, "annotations": {"was": "a past value"}}
    live = {**secret(a="hunter2"), "metadata": metadata}

    drifts = judged(secret(), live).drifts

    shown = {drift.finding.path.rpartition(".")[2]: drift.finding.live for drift in drifts}
    assert shown == {**dict.fromkeys(["plain", "encoded", "was", "a"], "***"), "owner": "shop"}
    assert "hunter" not in json.dumps(masked(live))
    assert masked(live)["metadata"]["annotations"] == {"was": "***"}


def taken(obj, **rule):
    return list(ignored_paths(obj, ANY, [IgnoreRule(kind="*", **rule)], select_paths))


def test_pointers_remove_one_after_another():
    pointers = ("/a/0", "/a/0", "/b~1c", "/a/9", "/nothing/here")

    assert taken({"a": [1, 2, 3], "b/c": 1}, json_pointers=pointers) == [
        ("a", 0),
        ("a", 1),
        ("b/c",),
    ]


def test_jq_takes_slices_skips_errors_and_sees_no_environment(monkeypatch):
    monkeypatch.setenv("KEY", "a")
    expressions = (".a[1:]", ".a[-3]", ".a.b", ".[env.KEY]", ".[$ENV.KEY]")

    assert taken({"a": [1, 2, 3]}, jq_path_expressions=expressions) == [
        ("a", 1),
        ("a", 2),
        ("a", 0),
    ]


@pytest.mark.parametrize("bad", ["until(false; .)", 'select("x" | repeat(. + .) == "")', ".["])
def test_jq_that_is_endless_or_invalid_is_refused_and_the_next_still_runs(bad):
    with pytest.raises(InputError, match="is not applied"):
        select_paths(bad, {"a": 1})
    assert select_paths(".a", {"a": 1}) == [["a"]]


def test_no_record_however_broken_hides_a_change_or_crashes():
    rng = random.Random(7)
    names = [
        "f:spec",
        "f:template",
        "f:containers",
        'k:{"name":"app"}',
        "k:{",
        "k:1",
        "v:[",
        ".",
        "",
    ]

    def junk(depth):
        if depth and rng.random() < 0.8:
            return {rng.choice(names): junk(depth - 1) for _ in range(rng.randrange(4))}
        return rng.choice([{}, None, 1, "x", []])

    image = parse_path("spec.template.spec.containers[name=app].image")
    live = with_value(deployment(), image, "other:1")
    for _ in range(300):
        fields = ["manager", "operation", "time", "apiVersion", "subresource"]
        entry = {field: rng.choice(["Apply", "apps/v1", None, 3]) for field in fields}
        record = [{**entry, "fieldsV1": junk(6)}, junk(1)]
        assert len(judged(deployment(), live, record).drifts) == 1, json.dumps(record)


def test_large_objects_are_compared_item_by_item():
    def with_variables(value):
        variables = [{"name": f"V{n}", "value": value} for n in range(5000)]
        env = parse_path("spec.template.spec.containers[name=app].env")
        return with_value(deployment(), env, variables)

    assert len(judged(with_variables("a"), with_variables("b")).drifts) == 5000
    assert len(judged(config_map(a="x\n" * 2**19), config_map(a="y\n" * 2**19)).drifts) == 1


def test_a_key_that_is_only_called_image_is_not_high():
    live = with_value(config_map(image="b"), ("metadata", "labels"), {"image": "c"})

    found = {d.finding.path: d.finding.severity for d in judged(config_map(image="a"), live).drifts}

    assert found == {"data.image": "medium", "metadata.labels.image": "low"}


@pytest.mark.parametrize(
    ("kind", "manager", "path", "value"),
    [
        ("batch/v1/Job", "argocd-controller", "finalizers", "argocd.argoproj.io/hook-finalizer"),
        (
            "helm.toolkit.fluxcd.io/v2/HelmRelease",
            "helm-controller",
            "finalizers",
            "finalizers.fluxcd.io",
        ),
        ("v1/Namespace", "argocd-controller", "annotations", "argocd.argoproj.io/sync-options"),
        (
            "source.toolkit.fluxcd.io/v1/Bucket",
            "flux",
            "annotations",
            "reconcile.fluxcd.io/requestedAt",
        ),
        (
            "sql.example.org/v1/Database",
            "managed.crossplane.io/api-simple-reference-resolver",
            "annotations",
            "crossplane.io/external-name",
        ),
    ],
)
def test_a_tools_own_mark_is_explained_and_no_other(kind, manager, path, value):
    api_version, _, kind = kind.rpartition("/")
    git = {"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}}

    def drifts(mark):
        listed = path == "finalizers"
        marks = [mark] if listed else {mark: "ServerSideApply=true"}
        fields = {"f:metadata": {f"f:{path}": {f'v:"{mark}"' if listed else f"f:{mark}": {}}}}
        live = with_value(git, ("metadata", path), marks)
        return len(judged(git, live, owned(manager, git, fields)).drifts)

    assert (drifts(value), drifts("example.org/other")) == (0, 1)


def test_argo_cd_may_drop_an_empty_sync_policy_but_not_automation():
    head = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "a"}}
    live = {**head, "spec": {"project": "p"}}

    def drifts(policy):
        return len(judged(with_value(live, ("spec", "syncPolicy"), policy), live).drifts)

    assert (drifts({}), drifts({"automated": {}})) == (0, 1)


@pytest.mark.parametrize(
    "place",
    ["metadata.stringData.a", "metadata.a", "metadata.labels.data.a", "metadata.name.a", "type.a"],
)
def test_a_secret_value_at_the_wrong_depth_is_masked(place):
    shown = masked(with_value(secret(), parse_path(place), "hunter2"))
    assert "hunter2" not in json.dumps(shown)
    assert shown["kind"] == "Secret"


def test_jq_that_breaks_off_says_so_unless_its_field_is_just_not_there():
    obj = {"env": [{"value": "vault:a"}, {"valueFrom": {}}]}
    assert select_paths(".sidecars[].env", obj) == []
    assert select_paths('.env[] | select(.value | startswith("vault:")?)', obj) == [["env", 0]]
    with pytest.raises(InputError, match="fails on this object"):
        select_paths('.env[] | select(.value | startswith("vault:"))', obj)


def test_a_login_in_an_applications_url_is_masked():
    app = application("a", "argocd", [{"repoURL": "https://bot:canary@example.org/a@b"}])
    assert masked(app)["spec"]["sources"] == [{"repoURL": "https://***@example.org/a@b"}]
