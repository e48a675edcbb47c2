"""The daemon says what `diff` says, as things change, and asks the server no more than it must."""

import json
import subprocess
from datetime import timedelta

from tests.daemon.helpers import agrees_with_diff, episodes, quick_policy, set_key
from tests.support.daemon import watching
from tests.support.plane import eventually
from tests.support.proxy import FaultyProxy
from tests.support.repos import chart, write_files
from tests.support.samples import autoscaler, config_map, crd, deployment, gadget, secret, service
from undrift.model.times import format_time, now


def test_edits_deletions_and_autoscalers_are_judged_as_by_diff(space):
    old = gadget(version="v1alpha1", size="s")
    space.deploy(config_map(), deployment(), service(), secret(password="one"), old)
    with watching(space) as daemon:
        assert set(agrees_with_diff(daemon, space).values()) == {"Synced"}
        assert daemon.metric("undrift_deprecated_apis") == 1

        set_key(space, "flags", "size", None)
        space.kubectl("scale", "deployment/web", "--replicas=3")
        space.kubectl("delete", "service/web")
        space.patch("secret/db", {"stringData": {"password": "two"}})
        statuses = agrees_with_diff(daemon, space)
        assert list(statuses.values()) == ["Drifted", "Drifted", "Missing", "Drifted", "Synced"]
        assert daemon.metric("undrift_findings") == 4

        space.kubectl("create", "--field-manager=helm", "-f", "-", stdin=autoscaler(1, 5))
        daemon.becomes("Deployment/web", "Synced")
        space.patch("hpa/web", {"spec": {"scaleTargetRef": {"name": "other"}}})
        daemon.becomes("Deployment/web", "Drifted")


def test_status_changes_and_idleness_cost_no_request(space):
    space.deploy(gadget(size="s", tags=["a"]), config_map())
    space.patch("gadget/g", {"spec": {"size": None}})
    with (
        FaultyProxy(space.plane) as proxy,
        watching(space, "-f", "git.yaml", "--kubeconfig", proxy.kubeconfig) as daemon,
    ):
        assert daemon.resource("Gadget/g")["status"] == "Drifted"
        status = ("patch", "gadget/g", "--subresource=status", "--type=merge", "-p")
        # The first makes a new manager known, which can change a verdict.
        space.kubectl(*status, '{"status": {"turn": 0}}')
        eventually(lambda: len(proxy.seen("PUT", "gadgets")) >= 2)
        dry_runs = len(proxy.seen("PUT", "gadgets"))
        for turn in range(1, 4):
            space.kubectl(*status, json.dumps({"status": {"turn": turn, f"k{turn}": 1}}))
        space.write("git.yaml", [gadget(size="s", tags=["a"]), config_map(colour="red")])
        daemon.becomes("ConfigMap/flags", "Drifted")

        # Renewing a watch needs no list either.
        eventually(lambda: len(proxy.seen("GET", r"/configmaps\?watch=")) >= 3)
        assert len(proxy.seen("PUT", "gadgets")) == dry_runs
        assert len(proxy.seen("GET", r"/gadgets\?.*limit=")) == 1
        assert len(proxy.seen("GET", r"/configmaps\?.*limit=")) == 1


def test_files_are_followed_and_a_broken_one_is_no_verdict(space):
    space.deploy(config_map(), config_map("extra"))
    space.write("manifests/flags.yaml", [config_map()])
    set_key(space, "flags", "debug", "1")
    set_key(space, "extra", "debug", "1")
    with watching(space, "-f", "manifests") as daemon:
        space.write("manifests/extra.yaml", [config_map("extra")])
        daemon.becomes("ConfigMap/extra", "Drifted")

        space.write("manifests/flags.yaml", "apiVersion: v1\nkind: [")
        assert "flags.yaml" in daemon.becomes("ConfigMap/flags", "Unknown")["reason"]
        assert daemon.metric("undrift_errors") == 1
        assert not daemon.records("finding ended")

        space.write("manifests/flags.yaml", [config_map(colour="blue", size="big", debug="1")])
        (space.folder / "manifests/extra.yaml").unlink()
        daemon.becomes("ConfigMap/flags", "Synced")
        daemon.logged("finding ended", name="extra")
    assert {(name, ending) for name, _, _, ending in episodes()} == {
        ("flags", "adopted"),
        ("extra", "gone"),
    }


def test_a_kustomization_follows_a_base_outside_its_folder(space):
    space.deploy(config_map())
    space.write("base/flags.yaml", [config_map()])
    space.write("base/kustomization.yaml", "resources: [flags.yaml]")
    space.write("prod/kustomization.yaml", "resources: [../base]")
    with watching(space, "-k", "prod", "--interval", "1s") as daemon:
        assert daemon.resource("ConfigMap/flags")["status"] == "Synced"
        space.write("base/flags.yaml", [config_map(colour="red")])
        daemon.becomes("ConfigMap/flags", "Drifted")


def test_a_hold_ends_with_no_event(space):
    space.deploy(config_map())
    with watching(space) as daemon:
        hold = {"until": format_time(now() + timedelta(seconds=5)), "reason": "incident"}
        annotations = {"undrift/hold": json.dumps({"version": 1, "holds": [hold]})}
        space.patch(
            "configmap/flags", {"metadata": {"annotations": annotations}, "data": {"a": ""}}
        )
        eventually(lambda: daemon.metric("undrift_held_findings") == 1)
        eventually(lambda: daemon.metric("undrift_findings") == 1)


def test_a_kind_is_watched_from_when_its_crd_comes_until_it_goes(space):
    group = f"{space.namespace}.example.com"
    thing = {"apiVersion": f"{group}/v1", "kind": "Thing", "metadata": {"name": "t"}, "size": 1}
    space.write("git.yaml", [thing])
    with watching(space) as daemon:
        assert "has no kind Thing" in daemon.resource("Thing/t")["reason"]
        space.plane.install_crds([crd(group, "Thing", "v1")])
        daemon.becomes("Thing/t", "Missing")
        space.deploy(thing)
        daemon.becomes("Thing/t", "Synced")
        space.kubectl("delete", f"crd/things.{group}")
        eventually(lambda: "has no kind" in (daemon.resource("Thing/t")["reason"] or ""))


def test_applications_are_followed_as_they_come_change_and_go(space, argo):
    quick_policy(space)
    with watching(space, *argo.flags) as daemon:
        assert daemon.report()["resources"] == []
        argo.sync("shop", config_map(), service())
        daemon.becomes("Service/web", "Synced")

        # Its orphan is older than the app, so no event tells of it.
        argo.deploy("blog", secret("left", key="x"))
        argo.sync("blog", config_map("posts"))
        argo.sync("shop", config_map(colour="red"))
        assert agrees_with_diff(daemon, space, *argo.flags) == {
            "ConfigMap/flags": "Synced",
            "ConfigMap/posts": "Synced",
            "Secret/left": "Orphaned",
            "Service/web": "Orphaned",
        }

        argo.patch("shop", {"status": {"sync": {"revision": "0" * 40}}})
        eventually(lambda: daemon.report()["errors"])
        daemon.becomes("ConfigMap/flags", "Unknown")
        daemon.becomes("Service/web", "Unknown")

        space.kubectl("delete", "secret/left", f"application/{argo.name('shop')}")
        assert agrees_with_diff(daemon, space, *argo.flags) == {"ConfigMap/posts": "Synced"}
        daemon.logged("finding ended", name="web", ending="gone")


def test_shards_split_the_applications(space, argo):
    for app in "abcd":
        argo.sync(app, config_map(app))
    names = []
    for shard in ("0/2", "1/2"):
        with watching(space, *argo.flags, "--shard", shard) as daemon:
            names += agrees_with_diff(daemon, space, *argo.flags, "--shard", shard)
            assert shard.replace("/", "-of-") in daemon.logged("leading")["lease"]
    assert sorted(names) == [f"ConfigMap/{app}" for app in "abcd"]


def test_a_helm_upgrade_is_followed_and_never_reverted(space):
    def helm(colour):
        write_files(space.folder / "chart", chart({"colour": colour}))
        where = ["--kubeconfig", space.plane.admin, "-n", space.namespace]
        command = ["helm", "upgrade", "--install", "shop", space.folder / "chart", *where]
        subprocess.run(command, check=True, capture_output=True)

    helm("blue")
    quick_policy(space)
    with watching(space, "--helm-release", "shop", "--self-heal") as daemon:
        helm("red")
        eventually(lambda: daemon.report()["apps"][0]["revision"] == "2")
        set_key(space, "shop", "colour", "green")
        daemon.logged("healed")
        assert space.get("configmap/shop")["data"] == {"colour": "red"}
        assert len(daemon.records("healed")) == 1


def test_what_cannot_be_watched_is_refused_at_once(space):
    space.deploy(config_map())
    for args, words in [
        ((), "no desired state was named"),
        (("-f", "nowhere.yaml"), "nowhere.yaml"),
        (("-f", "git.yaml", "--live", "git.yaml"), "cannot be watched"),
        (("-f", "git.yaml", "--only", "3f9a1c07b2"), "cannot be watched"),
        (("-f", "git.yaml", "--token-file", space.write("token", "\n")), "is empty"),
    ]:
        assert words in space.undrift("watch", *args, exits=2).stderr
    with watching(space, "-f", "git.yaml", "--only", "ConfigMap/flagz") as daemon:
        assert "matches no desired object" in daemon.report()["errors"][0]["message"]


def test_a_shard_with_no_app_is_no_error(space, argo):
    argo.sync("only", config_map())
    reports = [space.report(*argo.flags, "--shard", shard, exits=0) for shard in ("0/2", "1/2")]
    assert sorted(len(report["resources"]) for report in reports) == [0, 1]


def test_a_manager_is_remembered_after_the_server_has_merged_its_record(space):
    space.deploy(config_map())
    space.patch("configmap/flags", {"data": {"colour": "red"}}, "kubectl-edit")
    with watching(space) as daemon:
        for number in range(11):
            space.patch("configmap/flags", {"data": {f"key{number}": "1"}}, f"tool-{number}")
        daemon.logged("finding", path="data.key10")
        found = {f["path"]: f for f in daemon.resource("ConfigMap/flags")["findings"]}
        assert found["data.colour"]["manager"] == "kubectl-edit"
        assert "kubectl-edit" not in found["data.colour"]["managers"]


def test_a_new_ignore_rule_in_argo_cds_settings_is_followed_for_the_selected_apps(space, argo):
    argo.sync("shop", config_map())
    argo.sync("blog", config_map("posts"))
    flags = ("--app", f"{space.namespace}-s*", "--argocd-namespace", space.namespace)
    with watching(space, *flags, "--interval", "1s") as daemon:
        set_key(space, "flags", "colour", "green")
        daemon.becomes("ConfigMap/flags", "Drifted")
        rule = {"resource.customizations.ignoreDifferences.ConfigMap": "jsonPointers: [/data]"}
        space.kubectl("create", "-f", "-", stdin=config_map("argocd-cm", **rule))
        daemon.becomes("ConfigMap/flags", "Synced")
        assert agrees_with_diff(daemon, space, *flags) == {"ConfigMap/flags": "Synced"}
