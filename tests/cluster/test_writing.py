import base64

import pytest

from tests.cluster.kinds import DEPLOYMENTS, GADGETS, MAPS, SECRETS, SERVICES, grant, placed
from tests.support import proxy as faults
from tests.support.samples import config_map, deployment, gadget, secret, service
from undrift.cluster.errors import ApiError, Cause, NoReply


def refusal_of(write):
    with pytest.raises(ApiError) as refused:
        write()
    return refused.value


def test_each_kind_of_write_lands_under_its_manager(space, admin):
    ns = space.namespace
    admin.create(MAPS, placed(config_map(a="1"), ns), manager="creator")
    admin.replace(MAPS, placed(config_map(a="1", b="2"), ns), manager="replacer")
    admin.patch(MAPS, ns, "flags", {"data": {"c": "3"}}, manager="merger")
    admin.patch(MAPS, ns, "flags", [{"op": "add", "path": "/data/d", "value": "4"}], manager="json")
    live = admin.apply(MAPS, placed(config_map(e="5"), ns), manager="applier")
    assert live.whole() == space.get("configmap/flags")
    assert "".join(live.body()["data"].values()) == "12345"
    managers = {entry["manager"] for entry in live.managed_fields()}
    assert managers == {"creator", "replacer", "merger", "json", "applier"}


def test_apply_conflicts_unless_forced_and_keeps_any_text(space, admin):
    admin.create(MAPS, placed(config_map(a="1"), space.namespace), manager="first")
    text = "é\x85\x7f \u2028 😀\ufeff\0"
    manifest = placed(config_map(a=text), space.namespace)
    assert refusal_of(lambda: admin.apply(MAPS, manifest, manager="second")).status == 409
    assert admin.apply(MAPS, manifest, manager="second", force=True).body()["data"] == {"a": text}


@pytest.mark.parametrize(("server_side", "operation"), [(False, "Update"), (True, "Apply")])
def test_create_never_overwrites(space, admin, server_side, operation):
    def create(value):
        manifest = placed(config_map(a=value), space.namespace)
        return admin.create(MAPS, manifest, manager="m", server_side=server_side)

    assert create("1").managed_fields()[0]["operation"] == operation
    assert refusal_of(lambda: create("2")).reason == "AlreadyExists"
    assert space.get("configmap/flags")["data"] == {"a": "1"}


@pytest.mark.parametrize(
    ("resource", "sample"),
    [(GADGETS, gadget), (SERVICES, service), (DEPLOYMENTS, lambda: deployment(replicas=0))],
)
def test_an_apply_that_only_creates_works_for_any_kind(space, admin, resource, sample):
    def create():
        manifest = placed(sample(), space.namespace)
        return admin.create(resource, manifest, manager="m", server_side=True)

    assert create().resource_version != "1"
    assert refusal_of(create).reason == "AlreadyExists"


def test_dry_runs_change_nothing(space, admin):
    ns, dry = space.namespace, {"manager": "m", "dry_run": True}
    live = admin.create(MAPS, placed(config_map(), ns), manager="m")
    changed = placed(config_map(a="1"), ns)
    admin.create(MAPS, placed(config_map("new"), ns), **dry)
    admin.create(MAPS, placed(config_map("new"), ns), server_side=True, **dry)
    admin.replace(MAPS, changed, **dry)
    admin.apply(MAPS, changed, **dry)
    admin.patch(MAPS, ns, "flags", changed, **dry)
    admin.delete(MAPS, ns, "flags", uid=live.uid, resource_version=None, dry_run=True)
    assert admin.dry_run_replace(MAPS, changed)["data"] == {"a": "1"}
    assert (space.get("configmap/flags"), space.get("configmap/new")) == (live.whole(), None)


def test_delete_is_guarded(space, admin):
    live = admin.create(MAPS, placed(config_map(), space.namespace), manager="m")

    def delete(uid, version):
        admin.delete(MAPS, space.namespace, "flags", uid=uid, resource_version=version)

    assert refusal_of(lambda: delete("another", live.resource_version)).status == 409
    assert refusal_of(lambda: delete(live.uid, "1")).status == 409
    delete(live.uid, live.resource_version)
    assert admin.get(MAPS, space.namespace, "flags") is None


def test_a_refusal_names_its_fields(space, admin):
    admin.create(DEPLOYMENTS, placed(deployment(replicas=0), space.namespace), manager="m")
    change = {"spec": {"selector": {"matchLabels": {"a": "b"}}}}
    error = refusal_of(
        lambda: admin.patch(DEPLOYMENTS, space.namespace, "web", change, manager="m")
    )
    assert (error.status, error.reason) == (422, "Invalid")
    assert Cause("spec.selector", "FieldValueInvalid") in error.causes
    assert "immutable" in str(error)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"stringData": {"key": "canary-two", "port": 5432}}, "withheld"),
        ({"data": {"key": "canary!"}}, "illegal base64"),
        ({"stringData": {"key": "canary-two"}}, "data: field is immutable"),
        ({"metadata": {"labels": {"a": "canary !"}}}, "metadata.labels"),
    ],
)
def test_an_error_about_a_secret_holds_no_value(space, admin, change, said):
    manifest = {**placed(secret(key="canary-one"), space.namespace), "immutable": True}
    admin.create(SECRETS, manifest, manager="m")
    error = refusal_of(lambda: admin.patch(SECRETS, space.namespace, "db", change, manager="m"))
    shown = f"{error!r} {vars(error)} {error.__context__}"
    assert said in shown
    assert "canary" not in shown
    assert base64.b64encode(b"canary").decode() not in shown


def test_a_dry_run_outlives_a_write_since_the_read_but_not_the_object(space, admin):
    manifest = placed(config_map(a="1"), space.namespace)
    read = admin.create(MAPS, manifest, manager="m")
    manifest["metadata"] |= {"uid": read.uid, "resourceVersion": read.resource_version}
    space.kubectl("label", "configmap/flags", "since=then")
    assert "labels" not in admin.dry_run_replace(MAPS, manifest)["metadata"]

    space.kubectl("delete", "configmap/flags")
    space.kubectl("create", "configmap", "flags")
    assert admin.dry_run_replace(MAPS, manifest) is None


def test_a_forbidden_dry_run_is_asked_once(space, admin, proxy, connect):
    manifest = placed(config_map(), space.namespace)
    admin.create(MAPS, manifest, manager="m")
    cluster = connect(proxy.kubeconfig, as_user=grant(space, "get"))
    assert [cluster.dry_run_replace(MAPS, manifest) for _ in range(3)] == [None] * 3
    (request,) = proxy.requests
    assert request.path.endswith("/flags?fieldManager=undrift&dryRun=All")


@pytest.mark.parametrize("fault", [faults.drop_reply, faults.cut_body, faults.page(504)])
def test_a_write_with_no_reply_is_not_sent_again(space, proxy, proxied, fault):
    proxy.fail(fault)
    with pytest.raises(NoReply, match="may or may not"):
        proxied.create(MAPS, placed(config_map(), space.namespace), manager="m")
    assert len(proxy.requests) == 1
    applied = fault in (faults.drop_reply, faults.cut_body)
    assert bool(space.get("configmap/flags")) == applied


def test_a_throttled_write_is_sent_again(space, proxy, proxied):
    proxy.fail(faults.status(429, "TooManyRequests", retry_after=0), times=2)
    assert proxied.create(MAPS, placed(config_map(), space.namespace), manager="m").uid
    assert len(proxy.requests) == 3


def test_identity_is_the_uid_of_kube_system_where_readable(plane, admin, connect):
    uid = plane.kubectl("get", "namespace", "kube-system", "-o", "jsonpath={.metadata.uid}")
    assert admin.identity() == f"uid:{uid}"
    assert connect(plane.admin, as_user="nobody").identity().startswith("server:")
