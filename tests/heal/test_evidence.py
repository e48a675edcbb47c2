"""The gate sees the whole app and its neighbours, however little of them a heal is about."""

import os
import shutil
import subprocess
import time

import pytest
from msgspec.structs import replace

import undrift
from tests.heal.bench import POLICY, annotated, rules
from tests.heal.test_gate import AUTOMATED, as_user, owned_by, synced, using
from tests.support.plane import eventually
from tests.support.repos import application, chart, serving, write_files
from tests.support.samples import config_map, deployment, gadget, service
from undrift import Sources
from undrift.heal.brakes.tracker import BrakeTracker
from undrift.heal.evidence.signs import ControllerSigns
from undrift.heal.plan import plan_automatic
from undrift.model.clock import Clock
from undrift.model.objects import LAST_APPLIED
from undrift.model.times import format_time, now
from undrift.scan.request import Request
from undrift.scan.scanning import scanning
from undrift.scan.selection import Selection

TRACKING_ID = "argocd.argoproj.io/tracking-id"


def daemon_plan(scan, due=None, **more):
    """By object, the rule that stops a daemon, or `planned`. By default all is due."""
    brakes = BrakeTracker(POLICY, Clock())
    for result in scan.checked:
        brakes.observe(None, result, leading=True)
    chosen = (r for r in scan.checked if due is None or r.ref.name in due)
    ids = {r.ref: [drift.finding.id for drift in r.drifts] for r in chosen}
    return rules(plan_automatic(scan.checked, scan.checker, due=ids, brakes=brakes, **more))


def listed(bench, name, status, kind="ConfigMap", group=""):
    place = {"group": group, "version": "v1", "kind": kind, "namespace": bench.namespace}
    return {**place, "name": name, "status": status}


def test_prune_spares_what_git_another_namespace_or_a_hidden_kind_may_use(bench, repo):
    account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "ci"}}
    web = using("declared", replicas=0)
    old = [account, gadget("shared"), config_map("declared"), config_map("plain")]
    bench.install_app(repo, [web, *old])
    bench.heal()
    far = f"{bench.namespace}-far"
    bench.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": far}})
    parent = {"kind": "Gadget", "name": "shared", "namespace": bench.namespace}
    bench.create(annotated(gadget(free={"parent": parent}), namespace=far))
    binding = ("rolebinding", "ci", "--clusterrole=view", f"--serviceaccount={bench.namespace}:ci")
    bench.space.plane.kubectl("create", *binding, "-n", far)
    bench.edit("deploy/web", [{"op": "remove", "path": "/spec/template/spec/containers/0/envFrom"}])
    repo.commit({"all.yaml": [web]})
    result = bench.heal(prune=True, exclude="deploy/web", dry_run=True)
    spared = dict.fromkeys(("ci", "shared", "declared"), "in-use")
    assert rules(result) == {**spared, "plain": "validated"}

    # Flux's tests leave its kinds on the shared control plane, and a prune must list those.
    groups = ["kustomize.toolkit.fluxcd.io", "helm.toolkit.fluxcd.io"]
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole"}
    rule = {"apiGroups": groups, "resources": ["*"], "verbs": ["list"]}
    bench.create(role | {"metadata": {"name": far}, "rules": [rule]})
    bench.space.kubectl("create", "clusterrolebinding", far, f"--clusterrole={far}", "--user=dev")
    workloads = "deploy,sts,ds,rs,cronjobs,jobs,rc,pods"
    as_user(bench, "get,list,delete", f"{workloads},cm,secrets,pvc,applications,appprojects")
    (hidden,) = (
        o for o in bench.heal(prune=True, only="cm").outcomes if o.resource.name == "plain"
    )
    assert (hidden.rule, hidden.state) == ("in-use", "refused")
    assert rules(bench.heal(prune=True, only="cm/plain")) == {"plain": "done"}


@pytest.mark.parametrize("policy", ["background", "orphan"])
def test_prune_propagates_as_the_app_says_and_spares_what_the_survivors_use(bench, repo, policy):
    options = {"syncOptions": [f"PrunePropagationPolicy={policy}"]}
    objects = [config_map(), config_map("old"), deployment(replicas=0)]
    bench.install_app(repo, objects, syncPolicy=options)
    bench.heal()
    spec = using("old")["spec"]["template"]["spec"]
    # Its finalizer keeps the pod in sight once the garbage collector has deleted it.
    metadata = {"name": "p", "finalizers": ["a.org/b"], **owned_by(bench, "deploy/web")["metadata"]}
    eventually(lambda: bench.get("sa/default"))
    bench.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    repo.commit({"all.yaml": [config_map()]})
    stays = policy == "orphan"
    assert rules(bench.heal(prune=True)) == {"web": "done", "old": "in-use" if stays else "done"}
    eventually(lambda: bench.get("deploy/web") is None)
    eventually(lambda: ("deletionTimestamp" not in bench.get("pod/p", "metadata")) == stays)
    bench.edit("pod/p", {"metadata": {"finalizers": None}})


def test_the_daemon_prunes_only_once_no_patch_of_the_app_is_pending(bench, repo):
    bench.install_app(repo, [config_map(), config_map("old")], syncPolicy=AUTOMATED)
    bench.heal()
    synced(bench, repo.commit({"all.yaml": [config_map()]}), repo)
    bench.edit("cm/flags", {"data": {"theirs": "1"}}, "some-script")
    with bench.scanning() as scan:
        assert daemon_plan(scan, due=["old"]) == {"old": "planned"}
    bench.edit("cm/flags", {"data": {"size": "small"}})
    with bench.scanning() as scan:
        assert daemon_plan(scan, due=["old"]) == {"old": "app-incomplete"}


def test_the_daemon_knows_a_controller_by_an_excluded_object_or_by_another_apps(bench):
    bench.space.deploy(config_map(), gadget())
    status = ("--subresource=status", "--type=merge", "-p", '{"status":{"ready":true}}')
    bench.space.kubectl("patch", "gadget/g", "--field-manager=db-operator", *status)
    bench.edit("cm/flags", {"data": {"size": "theirs"}}, "db-operator")
    request = Request(sources=bench.sources, cluster=bench.options)
    with scanning(replace(request, selection=Selection(exclude=("gadget",)))) as scan:
        assert daemon_plan(scan) == {"flags": "controller"}
    signs = ControllerSigns(POLICY)
    with bench.scanning() as scan:
        signs.note(scan.checked[1])
    bench.space.write("git.yaml", [config_map()])
    with bench.scanning() as scan:
        assert daemon_plan(scan) == {"flags": "planned"}
        assert daemon_plan(scan, signs=signs) == {"flags": "controller"}


def test_a_release_that_an_application_has_taken_over_is_not_healed(bench, repo):
    write_files(
        bench.space.folder / "chart", chart({"a": "1"}) | {"templates/b.yaml": config_map()}
    )
    command = ["helm", "install", "shop", "chart", "-n", bench.namespace]
    subprocess.run(command, cwd=bench.space.folder, check=True, capture_output=True)
    bench.sources = Sources(helm_releases=("shop",), argocd_namespace=bench.namespace)
    bench.delete("cm/flags")
    assert rules(bench.heal(dry_run=True)) == {"flags": "validated"}

    status = {"resources": [listed(bench, "flags", "OutOfSync")]}
    bench.create(application("next", bench.namespace, repo.source(), status=status))
    assert rules(bench.self_heal()) == {"flags": "taken-over"}

    bench.edit("application/next", {"status": None})
    mark = {TRACKING_ID: f"next:/ConfigMap:{bench.namespace}/shop"}
    taken = annotated(config_map("shop", a="2"), namespace=bench.namespace, annotations=mark)
    time.sleep(1)  # The times in managedFields are whole seconds.
    bench.cluster.apply(bench.address("cm/shop")[0], taken, manager="argocd-controller", force=True)
    bench.edit("cm/shop", {"data": {"a": "by hand"}})
    left = {(o.resource.name, o.rule) for o in bench.heal().outcomes}
    assert left == {("flags", "taken-over"), ("shop", "tracked-elsewhere")}
    assert rules(bench.heal(only="cm/flags")) == {"flags": "done"}


def test_a_field_that_only_this_render_has_is_not_written_under_server_side_apply(bench, repo):
    options = {"syncOptions": ["ServerSideApply=true"]}
    bench.install_app(repo, [deployment(replicas=0), config_map()], syncPolicy=options)
    bench.heal()
    more = config_map(colour="blue", size="big", extra="1")
    revision = repo.commit({"all.yaml": [deployment(replicas=0, minReadySeconds=5), more]})
    verdicts = [listed(bench, "web", "Synced", "Deployment", "apps")]
    synced(bench, revision, repo, resources=[*verdicts, listed(bench, "flags", "Synced")])
    result = bench.heal()
    assert rules(result) == {"flags": "render-mismatch"}
    assert "never set spec.minReadySeconds" in result.errors[0].message


def test_a_hotfix_stands_before_the_deployer_has_seen_its_commit(bench, repo):
    first = bench.install_app(repo, [config_map()])
    bench.heal()
    synced(bench, first, repo)
    bench.edit("cm/flags", {"data": {"size": "hotfix", "colour": "red"}})
    repo.commit({"all.yaml": [config_map(colour="blue", size="hotfix")]})
    assert [o.rule or o.state for o in bench.heal().outcomes] == ["done", "newer-commit"]
    assert bench.get("cm/flags", "data") == {"colour": "blue", "size": "hotfix"}


def test_a_field_that_a_running_deployer_does_not_miss_is_written_only_if_named(bench, repo):
    bench.install_app(
        repo, [config_map(a="1")], syncPolicy={"syncOptions": ["ServerSideApply=true"]}
    )
    bench.heal()
    revision = repo.commit({"all.yaml": [config_map(a="1", extra="1")]})
    bench.edit("cm/flags", {"data": {"a": "2"}})

    def heal(verdict, at, **options):
        resources = [listed(bench, "flags", verdict)]
        synced(bench, revision, repo, resources=resources, reconciledAt=at)
        outcomes = bench.heal(dry_run=True, **options).outcomes
        return {f.path: o.rule or o.state for o in outcomes for f in o.resource.findings}

    both, lately = {"data.a": "validated", "data.extra": "validated"}, format_time(now())
    assert heal("Synced", lately) == {**both, "data.extra": "render-mismatch"}
    assert heal("Synced", lately, only="cm/flags:data.extra") == {"data.extra": "validated"}
    assert heal("OutOfSync", lately) == both
    assert heal("Synced", "2026-01-01T00:00:09Z") == both


@pytest.mark.parametrize("case", ["volume", "port", "old annotation"])
def test_no_link_or_old_annotation_lets_an_undeployed_field_be_written(bench, repo, case):
    old, new = (service(), service(ports=[{"name": "http", "port": 81}]))
    if case != "port":
        old, new = deployment(), deployment()
        pod = new["spec"]["template"]["spec"]
        pod["volumes"] = [{"name": "tmp", "emptyDir": {}}]
        if case == "volume":
            pod["containers"][0]["volumeMounts"] = [{"name": "tmp", "mountPath": "/tmp"}]
    bench.install_app(repo, [old], syncPolicy={"syncOptions": ["ServerSideApply=true"]})
    bench.heal()
    # A label leaves the generation as it is, and so would not hide that the spec was never edited.
    name, group = ("svc/web", "") if case == "port" else ("deploy/web", "apps")
    # This raises a Deployment's generation, by which the scan would know that it was never edited.
    marks = {LAST_APPLIED if case == "old annotation" else "kubernetes.io/change-cause": "{}"}
    bench.edit(name, {"metadata": {"annotations": marks}}, "kubectl-client-side-apply")
    resources = [listed(bench, "web", "Synced", old["kind"], group)]
    revision = repo.commit({"all.yaml": [new]})
    synced(bench, revision, repo, resources=resources, reconciledAt=format_time(now()))
    only = f"{name}:spec.*"
    (outcome,) = bench.heal(only=only, dry_run=True).outcomes
    assert (outcome.state, outcome.rule) == ("refused", "render-mismatch")
    # What the refusal says to pass is enough.
    ids = outcome.reason.partition(" pass ")[2].split()[1::2]
    assert rules(bench.heal(only=ids, dry_run=True)) == {"web": "validated"}


def test_a_port_changed_by_hand_is_healed_before_the_deployer_has_seen_it(bench, repo):
    options = {"syncOptions": ["ServerSideApply=true"]}
    revision = bench.install_app(repo, [service()], syncPolicy=options)
    bench.heal()
    resources = [listed(bench, "web", "Synced", "Service")]
    synced(bench, revision, repo, resources=resources, reconciledAt=format_time(now()))
    bench.edit("svc/web", [{"op": "replace", "path": "/spec/ports/0/port", "value": 81}])
    assert rules(bench.heal()) == {"web": "done"}


@pytest.mark.parametrize("needs", ["base", "dependency"])
def test_a_newer_commit_whose_part_cannot_be_fetched_stops_a_heal(bench, repo, tmp_path, needs):
    with serving(tmp_path / "gone") as server:
        gone = server.repository().url
    first = bench.install_app(repo, [config_map()])
    bench.heal()
    synced(bench, first, repo)
    bench.edit("cm/flags", {"data": {"size": "hotfix"}})
    hotfix = [config_map(colour="blue", size="hotfix")]
    if needs == "base":
        files = {"all.yaml": hotfix, "kustomization.yaml": {"resources": ["all.yaml", gone]}}
    else:
        dependency = {"name": "common", "version": "1.0.0", "repository": gone}
        own = {"apiVersion": "v2", "name": "c", "version": "1.0.0", "dependencies": [dependency]}
        files = {"Chart.yaml": own, "templates/all.yaml": hotfix}
    repo.commit(files)
    (outcome,) = bench.heal().outcomes
    assert (outcome.state, outcome.rule) == ("refused", "newer-commit")


HOTFIX = {"all.yaml": [config_map(colour="blue", size="hotfix")]}
BUILT = {"kustomization.yaml": {"resources": ["all.yaml"]}}


def with_newer_commit(bench, repo, files):
    """A synced app with an edit by hand, and a commit that Argo CD has not polled."""
    first = bench.install_app(repo, [config_map()])
    bench.heal()
    synced(bench, first, repo)
    bench.edit("cm/flags", {"data": {"size": "hotfix"}})
    repo.commit(files)


def test_a_newer_commit_on_which_the_tool_gives_no_verdict_stops_a_heal(
    bench, repo, tmp_path, monkeypatch
):
    with_newer_commit(bench, repo, HOTFIX | BUILT)
    tool, path = tmp_path / "bin" / "kustomize", os.environ["PATH"]
    tool.parent.mkdir()
    (tool.parent / "git").symlink_to(shutil.which("git"))
    hasty = replace(POLICY, argocd=replace(POLICY.argocd, timeout_seconds=2))

    def outcome(**options):
        (only,) = bench.heal(dry_run=True, **options).outcomes
        return only.state, only.rule

    monkeypatch.setenv("PATH", str(tool.parent))
    assert outcome() == ("refused", "newer-commit")
    assert outcome(only="cm/flags:data.size") == ("validated", None)
    monkeypatch.setenv("PATH", f"{tool.parent}:{path}")
    # A crash, a version manager that lacks the tool, and a tool that takes too long.
    for script in ("kill -TERM $$", "exit 126", "sleep 60"):
        tool.write_text(f"#!/bin/sh\n{script}\n")
        tool.chmod(0o700)
        assert outcome(policy=hasty if "sleep" in script else POLICY) == ("refused", "newer-commit")


@pytest.mark.parametrize(
    "files",
    [
        {"all.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: [\n"},
        HOTFIX | {"kustomization.yaml": {"resources": ["all.yaml", "lost.yaml"]}},
        chart({"a": "1"}) | {"templates/all.yaml": "{{ fail }}"},
    ],
    ids=["yaml", "kustomize", "helm"],
)
def test_a_newer_commit_that_is_broken_stops_no_heal(bench, repo, files):
    with_newer_commit(bench, repo, files)
    assert rules(bench.heal()) == {"flags": "done"}


def test_a_hotfix_in_the_parents_manifest_of_the_application_is_kept(bench, repo):
    repo.commit({"hot/all.yaml": [config_map(colour="blue", size="hotfix")]})
    with_newer_commit(bench, repo, {"notes.txt": ""})
    space, child = bench.space, bench.get(bench.app)
    child = {key: child[key] for key in ("apiVersion", "kind", "spec")}
    child["metadata"] = {"name": bench.namespace, "namespace": bench.namespace}
    revision = repo.commit({"apps/shop.yaml": child})
    source = child["spec"]["source"] | {"path": "apps"}
    root = child | {"metadata": {"name": "root"}, "spec": child["spec"] | {"source": source}}
    sync = {"status": "Synced", "revision": revision}
    sync["comparedTo"] = {"source": source, "destination": child["spec"]["destination"]}
    space.kubectl("create", "-f", "-", stdin=root | {"status": {"sync": sync}})
    mark = f"{TRACKING_ID}=root:argoproj.io/Application:{bench.namespace}/{bench.namespace}"
    space.kubectl("annotate", bench.app, mark)
    assert rules(bench.heal(dry_run=True)) == {"flags": "validated"}
    child["spec"]["source"]["path"] = "hot"
    repo.commit({"apps/shop.yaml": child})
    assert rules(bench.heal()) == {"flags": "newer-commit"}


def test_a_build_that_fails_without_argo_cds_options_is_not_known_to_be_broken(bench, repo):
    bench.create(config_map("argocd-cm", **{"kustomize.buildOptions": "--enable-alpha-plugins"}))
    plugin = {"apiVersion": "example.com/v1", "kind": "Own", "metadata": {"name": "own"}}
    built = {"resources": ["all.yaml"], "generators": ["own.yaml"]}
    with_newer_commit(bench, repo, HOTFIX | {"own.yaml": plugin, "kustomization.yaml": built})
    assert rules(bench.heal()) == {"flags": "newer-commit"}


def test_a_value_that_only_this_render_has_does_not_replace_a_default(bench, repo):
    options = {"syncOptions": ["ServerSideApply=true"]}
    bench.install_app(repo, [service()], syncPolicy=options)
    bench.heal()
    revision = repo.commit({"all.yaml": [service(internalTrafficPolicy="Local")]})
    resources = [listed(bench, "web", "Synced", "Service")]
    synced(bench, revision, repo, resources=resources, reconciledAt=format_time(now()))
    assert rules(bench.heal()) == {"web": "render-mismatch"}
    assert rules(bench.heal(only="svc/web:spec.internalTrafficPolicy")) == {"web": "done"}
    # A person who removes the field comes to own the default that takes its place.
    bench.edit("svc/web", {"spec": {"internalTrafficPolicy": None}})
    assert rules(bench.heal()) == {"web": "done"}


def test_an_apply_entry_does_not_tell_a_removed_field_from_one_that_was_never_applied(bench):
    """This is why Flux's entry cannot stand in for Argo CD's verdict on an object."""
    for name, data in (("had", {"a": "1", "b": "1"}), ("never", {"a": "1"})):
        obj = annotated(config_map(name, **data), namespace=bench.namespace)
        resource = bench.address(f"cm/{name}")[0]
        bench.cluster.apply(resource, obj, manager="kustomize-controller", force=True)
    (applied,) = bench.get("cm/had", "metadata.managedFields")
    bench.edit("cm/had", {"data": {"b": None}})
    (had,), (never,) = (bench.get(f"cm/{n}", "metadata.managedFields") for n in ("had", "never"))
    assert had == never | {"time": applied["time"]}


def test_settings_that_may_not_be_read_refuse_a_heal_as_not_permitted(bench, repo):
    bench.install_app(repo, [deployment()])
    bench.heal()
    bench.edit("deploy/web", {"spec": {"replicas": 5}})
    as_user(bench, "get,list,patch", "deploy,applications,appprojects")
    (outcome,) = bench.heal().outcomes
    assert (outcome.state, outcome.rule) == ("refused", "not-permitted")
    assert "argocd-cm" in outcome.reason
    assert outcome.reason.endswith("grant get and list")


def test_a_branch_that_cannot_be_fetched_stops_all_but_what_is_named(bench, tmp_path):
    with serving(tmp_path / "gone") as server:
        repo = server.repository()
        first = bench.install_app(repo, [config_map()])
        bench.heal()
        synced(bench, first, repo)
        bench.edit("cm/flags", {"data": {"size": "hotfix"}})
        assert rules(bench.heal(dry_run=True)) == {"flags": "validated"}
        repo.commit({"all.yaml": [config_map(colour="blue", size="hotfix")]})
    (outcome,) = bench.heal().outcomes
    assert (outcome.state, outcome.rule) == ("refused", "newer-commit")
    assert "--only" in outcome.reason
    assert rules(bench.heal(only="cm/flags:data.size")) == {"flags": "done"}


def test_an_undo_waits_for_a_sync_window_unless_it_is_named(bench, repo):
    bench.install_app(repo, [config_map()])
    bench.heal()
    bench.edit("cm/flags", {"data": {"size": "small"}})
    heal_id = bench.heal().id
    window = {"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": ["*"]}

    def undo(manual_sync, **options):
        windows = [{**window, "manualSync": manual_sync}]
        bench.edit("appproject/default", {"spec": {"syncWindows": windows}})
        return rules(bench.undo(heal_id, **options))

    assert undo(manual_sync=True, dry_run=True) == {"flags": "validated"}
    assert undo(manual_sync=False) == {"flags": "sync-window"}
    assert undo(manual_sync=False, only=["cm/flags"]) == {"flags": "done"}


def test_a_newer_commit_that_does_not_render_stops_all_but_what_is_named(bench, repo):
    first = bench.install_app(repo, [config_map()])
    bench.heal()
    broken = repo.commit({"all.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: ["})
    bench.edit("cm/flags", {"data": {"size": "small"}})
    synced(bench, first, repo)
    assert rules(bench.heal(dry_run=True)) == {"flags": "validated"}
    synced(bench, first, repo, compared=broken)
    assert rules(bench.heal()) == {"flags": "newer-commit"}
    assert rules(bench.heal(only="cm/flags:data.size")) == {"flags": "done"}


def test_the_daemon_does_not_create_what_a_person_created_and_took_back(bench):
    bench.space.write("git.yaml", [config_map()])
    assert rules(undrift.undo(bench.heal().id)) == {"flags": "done"}
    assert rules(bench.self_heal()) == {"flags": "undone"}


@pytest.mark.parametrize(
    ("metadata", "rule"),
    [
        ({}, "done"),
        ({"annotations": {TRACKING_ID: "other:argoproj.io/Application:x/child"}}, "changed"),
        ({"finalizers": ["resources-finalizer.argocd.argoproj.io"]}, "changed"),
    ],
)
def test_an_application_from_the_sources_own_list_is_read_again_before_its_prune(
    bench, repo, metadata, rule
):
    child = application("child", bench.namespace, repo.source(), project="other")
    bench.install_app(repo, [config_map(), child])
    bench.heal()
    repo.commit({"all.yaml": [config_map()]})
    bench.sources = replace(bench.sources, apps=(f"{bench.namespace}*",))
    with bench.plan(prune=True) as plan:
        bench.edit("application/child", {"metadata": metadata})
        assert rules(undrift.heal(plan)) == {"child": rule}
