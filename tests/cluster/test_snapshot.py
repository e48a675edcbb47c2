import json

import pytest
import yaml

from tests.cluster.kinds import DEPLOYMENTS, GADGETS, MAPS, OLD_GADGETS, placed, write_json
from tests.support.samples import config_map, crd, gadget, secret, shared_crds
from undrift.cluster.snapshot import Snapshot
from undrift.model.errors import ClusterError, InputError

FLAGS = placed(config_map(), "shop")


def listed(*items):
    return {"apiVersion": "v1", "items": items, "kind": "List"}


def test_every_way_of_saving_reads_as_the_server_does(space, admin, connect):
    space.deploy(config_map(city="Zürich", on="yes"), config_map("more"))
    names = [(space.namespace, name) for name in ("flags", "more", "absent")]
    expected = {name: live.whole() for name, live in admin.read(MAPS, names).objects.items()}
    get = ("get", "configmaps", "--show-managed-fields", "-o")
    saved = [
        space.write("list.yaml", space.kubectl(*get, "yaml")),
        space.write("list.json", space.kubectl(*get, "json")),
        space.write("bom.json", "\ufeff" + space.kubectl(*get, "json")),
        space.write("raw", admin.get_raw(f"/api/v1/namespaces/{names[0][0]}/configmaps").decode()),
        space.write("documents.yaml", list(expected.values())),
        space.write("array.json", json.dumps(list(expected.values()))),
        space.folder / "folder",
    ]
    space.write("folder/a.yml", [expected[names[0]]])
    space.write("folder/deep/b.json", json.dumps(listed(*expected.values())))
    space.write("folder/README.md", "Saved: today: by hand")
    for path in saved:
        snapshot = connect(live=str(path))
        result = snapshot.read(MAPS, names)
        assert {name: live.whole() for name, live in result.objects.items()} == expected
        assert (result.failures, snapshot.notes, snapshot.namespace) == ({}, (), space.namespace)


def test_what_was_never_saved_is_not_missing():
    snapshot = Snapshot.of([FLAGS, placed(gadget(), "shop")], "saved")
    assert snapshot.read(MAPS, [("shop", "absent")]).failures == {}
    assert "no Deployment at all" in snapshot.read(DEPLOYMENTS, [("a", "b")]).failures["a", "b"]
    other_version = snapshot.read(OLD_GADGETS, [("shop", "g"), ("shop", "absent")])
    assert (other_version.objects, list(other_version.failures)) == ({}, [("shop", "g")])
    assert "kubectl get gadgets.v1alpha1.example.org" in other_version.failures["shop", "g"]


def test_only_a_crd_or_the_package_shows_that_a_version_is_not_served():
    without_crd = Snapshot.of([placed(gadget(), "shop")], "saved").discovery()
    assert without_crd.find("example.org/v9", "Gadget").plural == "gadgets"
    assert without_crd.find("other.org/v1", "Widget")
    assert without_crd.find("networking.k8s.io/v1beta1", "Ingress") is None
    assert without_crd.find("extensions/v1beta1", "Ingress") is None
    assert Snapshot.of(shared_crds(), "saved").discovery().find("example.org/v9", "Gadget") is None


def test_the_namespace_is_the_flag_else_the_only_one():
    assert Snapshot.of([FLAGS], "saved", "given").namespace == "given"
    assert Snapshot.of([FLAGS, placed(FLAGS, "other")], "saved").namespace == "default"
    assert Snapshot.of([config_map()], "saved", "a").read(MAPS, [("a", "flags")]).objects


def test_a_snapshot_without_managed_fields_says_how_to_save_one():
    (note,) = Snapshot.of([FLAGS], "saved").notes
    assert "--show-managed-fields" in note


def test_kinds_come_from_the_package_from_crds_and_from_objects():
    policy = {"apiVersion": "other.org/v2", "kind": "Policy", "metadata": {"name": "p"}}
    snapshot = Snapshot.of([shared_crds()[0], policy], "saved")
    discovery = snapshot.discovery()
    assert snapshot.shape(discovery.resolve("deploy")).field("spec").fields
    assert snapshot.shape(GADGETS).field("spec").field("tier").default == "standard"
    assert discovery.resolve("gadget").version == "v1"
    assert not discovery.resolve("policies.other.org").namespaced
    assert snapshot.shape(discovery.find("other.org/v2", "Policy")) is None


def test_versions_and_their_warnings_are_the_servers(plane, admin):
    old = [{"name": name, "deprecated": True} for name in ("v1alpha1", "v2", "odd")]
    own = {"name": "v1beta1", "deprecated": True, "deprecationWarning": 'say "no" \\ to it, é'}
    definition = crd("aged.example.org", "Relic", *old, own, "v1", "v1beta2")
    plane.install_crds([definition])
    snapshot = Snapshot.of([definition], "saved")

    def warnings(cluster):
        versions = cluster.discovery().versions("aged.example.org", "Relic")
        return [(r.version, cluster.read(r, [("a", "b")]).warnings) for r in versions]

    assert warnings(snapshot) == warnings(admin)
    assert len(warnings(admin)) == 6
    plane.kubectl("delete", "crd", "relics.aged.example.org", "--wait=false")


def test_selectors_pick_what_the_server_picks(space, admin):
    labels = {"a": {"app": "web", "x.io/tier": "1"}, "b": {"app": "db"}, "c": {}}
    space.deploy(*(placed(config_map(n), space.namespace, labels=v) for n, v in labels.items()))
    snapshot = Snapshot(admin.list(MAPS).items, "saved")
    by_label = ["app", "!app", "app=web", "app != web", "app in (web, db),!x.io/tier"]
    selectors = [{"labels": text} for text in (*by_label, "app notin (db)", "app==")]
    selectors += [{"fields": "metadata.name=a"}, {"fields": "metadata.name!=a", "labels": "app"}]
    for selector in selectors:
        saved, live = (
            [item.name for item in cluster.list(MAPS, space.namespace, **selector).items]
            for cluster in (snapshot, admin)
        )
        assert [name for name in saved if name in labels] == [n for n in live if n in labels]
    with pytest.raises(ClusterError, match="not a label selector"):
        snapshot.list(MAPS, labels="app in web")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "holds no object"),
        (json.dumps(listed()), "holds no object"),
        (json.dumps(listed(secret(a="canary")))[:-25], "saved:1: "),
        (yaml.safe_dump(listed(FLAGS)).replace("kind: List", ""), "may be cut short"),
        (json.dumps({**listed(FLAGS), "metadata": {"continue": "x"}}), "only one page"),
        (json.dumps(listed(FLAGS, {"kind": "Secret", "data": "canary"})), "item 2: not a live"),
        (json.dumps(listed({"metadata": {"name": "x"}})), "no apiVersion or no kind"),
        (json.dumps(placed(FLAGS, "a", labels=["canary"])), "metadata.labels"),
        ("NAME  DATA\ncanary  1\n", "saved:1: not a live object"),
        (json.dumps(listed(FLAGS, {**FLAGS, "data": {}})), "ConfigMap/flags twice"),
    ],
)
def test_a_bad_snapshot_is_one_clear_error(tmp_path, content, said):
    (tmp_path / "saved").write_text(content)
    with pytest.raises(InputError, match=said) as error:
        Snapshot.load(str(tmp_path / "saved"))
    assert "canary" not in str(error.value)


def test_a_snapshot_that_is_not_there(tmp_path):
    with pytest.raises(InputError, match=r"cannot read the snapshot .*absent: No such file"):
        Snapshot.load(str(tmp_path / "absent"))


def test_an_object_with_items_of_its_own_is_no_list(tmp_path):
    obj = {**placed(gadget(), "shop"), "kind": "AllowList", "items": [FLAGS]}
    snapshot = Snapshot.load(str(write_json(tmp_path / "saved", obj)))
    assert snapshot.list(snapshot.discovery().resolve("allowlist")).items[0].whole() == obj
