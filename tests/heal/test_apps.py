"""Applications and Helm releases: tracking marks, pruning, and when a heal is refused."""

import subprocess

import pytest
from msgspec.structs import replace

import undrift
from tests.heal.bench import APP, OPEN_PROJECT, annotated, reasons, rules, states
from tests.support.repos import application, argocd_secret, chart, write_files
from tests.support.samples import config_map, deployment, gadget, secret, service
from undrift import Sources
from undrift.heal.kinds import takes_contents_along
from undrift.heal.plan import plan as plan_of
from undrift.model.objects import LAST_APPLIED, Ref
from undrift.model.paths import parse_path, with_value
from undrift.scan.request import Request
from undrift.scan.run import scan as rescan
from undrift.scan.scanning import scanning

OPTIONS = "argocd.argoproj.io/sync-options"
ALWAYS = {"schedule": "* * * * *", "duration": "1h", "applications": ["*"]}
NEVER = {**ALWAYS, "schedule": "0 0 30 2 *"}
SELF_HEAL = {"automated": {"selfHeal": True}}


@pytest.mark.parametrize("server_side", [False, True])
def test_a_created_object_is_as_argocd_would_have_made_it(bench, repo, server_side):
    options = ["CreateNamespace=true", f"ServerSideApply={str(server_side).lower()}"]
    policy = {"syncOptions": options, "managedNamespaceMetadata": {"labels": {"team": "a"}}}
    home, name = bench.namespace, f"{bench.namespace}-made"
    place = {"name": "in-cluster", "namespace": name}
    bench.install_app(repo, [secret(a="private-value")], syncPolicy=policy, destination=place)
    assert states(bench.heal()) == [(name, "done"), ("db", "done")]
    bench.namespace = name
    assert bench.get(f"namespace/{name}", "metadata.labels.team") == "a"
    annotations = bench.get("secret/db", "metadata.annotations")
    assert annotations["argocd.argoproj.io/tracking-id"] == f"{home}:/Secret:{name}/db"
    assert (LAST_APPLIED in annotations) != server_side
    assert "private-value" not in str(annotations)
    assert bench.managers("secret/db") == {
        ("argocd-controller", "Apply" if server_side else "Update")
    }
    assert states(bench.heal(prune=True)) == []


def test_each_prune_rule_spares_its_orphan_and_undo_brings_back_the_others(bench, repo):
    bench.create(config_map("owner"))
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "controller": True}
    owner["uid"] = bench.get("cm/owner", "metadata.uid")
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "claim"}}
    claim["spec"] = {
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
    }
    pod = {**deployment()["spec"]["template"]["spec"], "restartPolicy": "Never"}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "job"}}
    job["spec"] = {"suspend": True, "template": {"spec": pod}}
    room = f"{bench.namespace}-room"
    spared = [
        annotated(config_map("owned"), ownerReferences=[owner]),
        annotated(config_map("never"), annotations={OPTIONS: "Validate=false,Prune=false"}),
        annotated(config_map("confirm"), annotations={OPTIONS: "Prune=confirm"}),
        annotated(config_map("keep"), annotations={"helm.sh/resource-policy": "keep"}),
        config_map("held"),
        claim,
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": room}},
    ]
    bench.install_app(repo, [config_map(), secret(a="value"), service(), job, *spared])
    assert bench.heal().exit_code() == 0
    bench.space.undrift("hold", "cm/held", "-n", bench.namespace, "--for=1h", "--reason=x", exits=0)
    before = bench.get("secret/db", "data"), bench.get("svc/web", "spec"), bench.managers("svc/web")

    repo.commit({"all.yaml": ""})
    empty = bench.heal(prune=True)
    assert {state for _, state in states(empty)} == {"skipped"}
    repo.commit({"all.yaml": "kind: [apiVersion: metadata: kind:"})
    broken = bench.heal(prune=True)
    assert (states(broken), broken.exit_code()) == ([], 2)
    repo.commit({"all.yaml": [config_map()]})
    assert {state for _, state in states(bench.heal())} == {"skipped"}

    pruned = bench.heal(prune=True)
    left = dict.fromkeys((obj["metadata"]["name"] for obj in spared), "skipped")
    assert dict(states(pruned)) == {"db": "done", "web": "done", "job": "done", **left}
    assert (pruned.exit_code(), bench.get("secret/db")) == (0, None)
    assert {state for _, state in states(bench.undo())} == {"done"}
    assert (
        bench.get("secret/db", "data"),
        bench.get("svc/web", "spec"),
        bench.managers("svc/web"),
    ) == before
    assert states(bench.heal(prune=True, only=["pvc"])) == [("claim", "skipped")]
    named = bench.heal(prune=True, only=["pvc/claim", f"namespace/{room}"])
    assert states(named) == [("claim", "done"), (room, "done")]


def test_an_orphan_that_was_edited_after_the_plan_is_not_deleted(bench, repo):
    bench.install_app(repo, [config_map(), config_map("old")])
    bench.heal()
    repo.commit({"all.yaml": [config_map()]})
    with bench.plan(prune=True) as plan:
        bench.edit("cm/old", {"data": {"needed": "1"}})
        assert states(undrift.heal(plan)) == [("old", "refused")]


def test_the_application_is_read_again_just_before_the_write(bench, repo):
    bench.install_app(repo, [config_map()])
    with bench.plan() as plan:
        bench.edit(bench.app, {"operation": {"sync": {}}})
        assert rules(undrift.heal(plan)) == {"flags": "deploying"}
        bench.edit(bench.app, {"operation": None})
        assert rules(undrift.heal(plan)) == {"flags": "done"}


def test_a_heal_stays_within_the_project(bench, repo):
    room = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": f"{bench.namespace}-x"}}
    bench.install_app(
        repo, [room, config_map(), annotated(config_map("away"), namespace="default")]
    )
    everything, here = {room["metadata"]["name"], "flags", "away"}, bench.namespace
    maps = [{"group": "", "kind": "ConfigMap"}]
    cases = [
        ({"sourceRepos": ["https://example.org/*"]}, everything),
        ({"sourceRepos": ["*", f"!{repo.url}"]}, everything),
        ({"destinations": [{"namespace": "*", "server": "https://example.org"}]}, everything),
        ({"destinations": [{"namespace": here, "name": "in-cluster"}]}, {"away"}),
        ({"destinations": [{"namespace": "!default", "server": "*"}]}, {"away"}),
        ({"permitOnlyProjectScopedClusters": True}, everything),
        ({"clusterResourceWhitelist": []}, {room["metadata"]["name"]}),
        (
            {"clusterResourceBlacklist": [{"group": "*", "kind": "Name*"}]},
            {room["metadata"]["name"]},
        ),
        ({"namespaceResourceBlacklist": maps}, {"flags", "away"}),
        ({"namespaceResourceWhitelist": [{"group": "apps", "kind": "*"}]}, {"flags", "away"}),
        ({"namespaceResourceWhitelist": maps}, set()),
        ({"syncWindows": [{**ALWAYS, "kind": "deny"}]}, everything),
        ({"syncWindows": [{**ALWAYS, "kind": "deny", "manualSync": True}]}, set()),
        ({"syncWindows": [{**ALWAYS, "kind": "deny", "applications": ["other"]}]}, set()),
        ({"syncWindows": [{**NEVER, "kind": "allow"}]}, everything),
        ({"syncWindows": [{**NEVER, "kind": "deny", "schedule": "often"}]}, everything),
    ]

    def refused(spec):
        if spec is not None:
            bench.edit(
                "appproject/default", [{"op": "add", "path": "/spec", "value": OPEN_PROJECT | spec}]
            )
        return {
            name for name, state in states(undrift.heal(plan, dry_run=True)) if state == "refused"
        }

    with bench.plan() as plan:
        for spec, names in cases:
            assert refused(spec) == names, spec
        bench.create(argocd_secret("own", "repository", url=repo.url, project="default"))
        assert refused({"sourceRepos": []}) == set()

        parent = {**bench.get("appproject/default"), "metadata": {"name": "all"}}
        inherited = config_map(
            "argocd-cm", globalProjects="[{projectName: all, labelSelector: {}}]"
        )
        bench.create({**parent, "spec": {"namespaceResourceBlacklist": maps}}, inherited)
        assert refused({}) == {"flags", "away"}
        bench.delete("appproject/default")
        assert refused(None) == everything


def test_an_automatic_heal_needs_the_applications_consent(bench, repo):
    bench.install_app(repo, [config_map(), config_map("old")])
    assert "selfHeal" in reasons(bench.self_heal())
    bench.edit(bench.app, {"spec": {"syncPolicy": SELF_HEAL}})
    assert "awaits its first sync" in reasons(bench.self_heal())
    bench.heal(only="cm/old")
    pause = {"metadata": {"annotations": {"undrift/pause": "true"}}}
    bench.edit(bench.app, {"spec": {"syncPolicy": SELF_HEAL}, **pause})
    assert "undrift/pause" in reasons(bench.self_heal())
    bench.edit(bench.app, {"metadata": {"annotations": None}})
    window = {**ALWAYS, "kind": "deny", "manualSync": True}
    bench.edit("appproject/default", {"spec": {"syncWindows": [window]}})
    assert "deny window" in reasons(bench.self_heal())
    bench.edit("appproject/default", {"spec": {"syncWindows": None}})
    assert bench.self_heal().exit_code() == 0
    repo.commit({"all.yaml": [config_map()]})
    assert "prune on" in reasons(bench.self_heal())
    bench.edit(bench.app, {"spec": {"syncPolicy": {"automated": {"prune": True}}}})
    assert states(bench.self_heal()) == [("old", "done")]


def test_a_fight_with_argocds_self_heal_is_foretold(bench, repo):
    bench.install_app(repo, [config_map()], syncPolicy=SELF_HEAL)
    bench.sources = replace(bench.sources, revision="main")
    assert "self-heal is on" in bench.heal().outcomes[0].notes[0]
    flags = ["-n", bench.namespace, "--argocd-namespace", bench.namespace, "--for=1h", "--reason=x"]
    assert "has self-heal on" in bench.space.undrift("hold", "cm/flags", *flags, exits=0).stdout


def test_a_masked_secret_never_gets_masks_written(bench):
    masks = {**secret(), "data": {"a": "++++++++", "b": "++++++++"}}
    bench.create(secret(a="real", extra="added"))
    bench.space.write("git.yaml", [secret(a="real")])
    with scanning(Request(sources=bench.sources, cluster=bench.options)) as scan:
        (target,) = scan.loaded.targets
        manifests = (masks, annotated(masks, name="missing"))
        objects = tuple(replace(target.objects[0], manifest=m, masked=True) for m in manifests)
        loaded = replace(scan.loaded, targets=(replace(target, objects=objects),))
        result = undrift.heal(plan_of(rescan(loaded, scan.checker)))
    assert states(result) == [("db", "done"), ("db", "refused"), ("missing", "refused")]
    assert bench.get("secret/db", "data") == {"a": "cmVhbA=="}
    assert "++++" not in str(bench.get("secret/db"))


def test_helm_can_upgrade_a_healed_release_and_a_new_revision_stops_a_heal(bench):
    def upgrade(data):
        write_files(bench.space.folder / "chart", chart(data) | {"templates/web.yaml": [service()]})
        command = ["helm", "upgrade", "--install", "shop", "chart", "-n", bench.namespace]
        subprocess.run(command, cwd=bench.space.folder, check=True, capture_output=True)

    upgrade({"a": "1", "b": "1"})
    bench.sources = Sources(helm_releases=("shop",))
    bench.edit("cm/shop", {"data": {"a": "9", "b": "9"}})
    bench.delete("svc/web")
    assert states(bench.heal()) == [("shop", "done"), ("web", "done")]
    upgrade({"a": "2"})
    assert bench.get("cm/shop", "data") == {"a": "2"}

    bench.delete("svc/web")
    with bench.plan() as plan:
        upgrade({"a": "3"})
        assert "release has changed" in reasons(undrift.heal(plan))


def test_an_orphan_stays_while_what_may_replace_it_cannot_be_made(bench, repo):
    bench.install_app(repo, [config_map("old")])
    bench.heal()
    for successor in ({**config_map("old"), "kind": "ConfigMpa"}, config_map("Not_A_Name")):
        repo.commit({"all.yaml": [successor]})
        result = bench.heal(prune=True)
        assert (("old", "skipped") in states(result), result.exit_code()) == (True, 2)
        assert bench.get("cm/old")


def test_of_two_apps_that_declare_one_object_only_its_tracker_heals_it(bench, repo):
    bench.install_app(repo, [config_map()])
    bench.heal()
    repo.commit({"rival/all.yaml": [config_map(colour="red", size="big")]})
    bench.create(application("rival", bench.namespace, {**repo.source(), "path": "rival"}))
    bench.sources = replace(bench.sources, apps=(bench.namespace, "rival"))
    bench.edit("cm/flags", {"data": {"size": "small"}})
    ended = {outcome.resource.app: outcome.state for outcome in bench.heal().outcomes}
    assert ended == {bench.namespace: "done", "rival": "refused"}
    assert bench.get("cm/flags", "data") == {"colour": "blue", "size": "big"}


def test_an_owner_of_a_claim_is_pruned_only_by_name(bench, repo):
    bench.install_app(repo, [config_map(), gadget("keeper"), gadget("plain")])
    bench.heal()
    keeper = bench.get("gadget/keeper")
    owner = {key: keeper[key] for key in ("apiVersion", "kind")}
    owner |= {key: keeper["metadata"][key] for key in ("name", "uid")}
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "spec": spec}
    bench.create({**claim, "metadata": {"name": "data", "ownerReferences": [owner]}})
    repo.commit({"all.yaml": [config_map()]})
    assert dict(states(bench.heal(prune=True))) == {"keeper": "skipped", "plain": "done"}
    assert states(bench.heal(prune=True, only=["gadget/keeper"])) == [("keeper", "done")]


def test_an_application_set_takes_its_applications_along():
    assert takes_contents_along(Ref("argoproj.io", "ApplicationSet", "a", "b"), {"metadata": {}})


def test_nothing_is_pruned_for_a_file_that_argocd_skips_or_an_empty_source(bench, repo):
    bench.install_app(repo, [config_map(), config_map("old")])
    bench.heal()
    slip = "apiVersion: v1\nKind: ConfigMap\nmetadata: {name: old}\n"
    repo.commit({"all.yaml": [config_map()], "old.yaml": slip, "empty/README": ""})
    for _ in ("rendered", "from the cache"):
        assert "old.yaml looks like a manifest" in reasons(bench.heal(prune=True))

    repo.commit({"old.yaml": "replicas: 1"})
    bench.edit(
        bench.app, {"spec": {"source": None, "sources": [repo.source(), repo.source("empty")]}}
    )
    assert "empty renders no object" in reasons(bench.heal(prune=True))
    assert bench.get("cm/old")


def test_an_orphan_that_a_held_workload_still_names_is_spared(bench, repo):
    def release(name):
        env_from = parse_path(f"{APP}.envFrom")
        return [
            config_map(name),
            with_value(deployment(replicas=0), env_from, [{"configMapRef": {"name": name}}]),
        ]

    bench.install_app(repo, release("one"))
    bench.heal()
    hold = ["hold", "deploy/web", "-n", bench.namespace]
    bench.space.undrift(*hold, "--for=1h", "--reason=x", exits=0)
    repo.commit({"all.yaml": release("two")})
    assert dict(states(bench.heal(prune=True))) == {
        "two": "done",
        "web": "skipped",
        "one": "skipped",
    }
    bench.space.undrift(*hold, "--release", exits=0)
    assert dict(states(bench.heal(prune=True))) == {"web": "done", "one": "done"}


def test_an_object_that_has_moved_to_another_app_is_left_to_it(bench, repo):
    bench.install_app(repo, [config_map()])
    bench.heal()
    moved = {"argocd.argoproj.io/tracking-id": f"new:/ConfigMap:{bench.namespace}/flags"}
    change = {"metadata": {"annotations": moved}, "data": {"size": "new"}}
    bench.edit("cm/flags", change, "argocd-controller")
    assert states(bench.heal(dry_run=True)) == [("flags", "validated")]
    bench.create(application("new", bench.namespace, repo.source()))
    assert 'the Application "new" tracks it' in reasons(bench.heal())
    assert bench.get("cm/flags", "data.size") == "new"
