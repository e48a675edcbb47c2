"""Each kind of write that the gate withholds, and its way past, on a real server."""

import subprocess

from msgspec.structs import replace

import undrift
from tests.heal.bench import APP, annotated, reasons, rules, states
from tests.support.plane import eventually
from tests.support.repos import application, chart, write_files
from tests.support.samples import config_map, deployment, gadget, secret
from undrift import Journal, Policy, Sources
from undrift.heal.brakes.tracker import BrakeTracker
from undrift.heal.plan import plan_automatic
from undrift.heal.write.run import Run
from undrift.model.clock import Clock
from undrift.model.paths import ABSENT, parse_path, with_value
from undrift.model.policy import SelfHeal

AUTOMATED = {"automated": {"selfHeal": True, "prune": True}}


def using(name, workload="web", **spec):
    refs = [{"configMapRef": {"name": name}}]
    return with_value(deployment(workload, **spec), parse_path(f"{APP}.envFrom"), refs)


def owned_by(bench, name):
    owner = bench.get(name)
    reference = {key: owner[key] for key in ("apiVersion", "kind")}
    reference |= {key: owner["metadata"][key] for key in ("name", "uid")}
    return {"metadata": {"ownerReferences": [reference]}}


def synced(bench, revision, repo, compared=None, **status):
    """Records a full sync of `revision`. Argo CD has since seen `compared`, if that is given."""
    spec, at = bench.get(bench.app, "spec"), "2026-01-01T00:00:00Z"
    sync = {
        "status": "OutOfSync" if compared else "Synced",
        "revision": compared or revision,
        "comparedTo": {"source": repo.source(), "destination": spec["destination"]},
    }
    history = [{"id": 0, "deployedAt": at, "revision": revision, "source": repo.source()}]
    bench.edit(bench.app, {"status": {"sync": sync, "history": history, **status}})


def as_user(bench, verbs, resources):
    bench.space.kubectl("create", "role", "own", f"--verb={verbs}", f"--resource={resources}")
    bench.space.kubectl("create", "rolebinding", "own", "--role=own", "--user=dev")
    bench.options = replace(bench.options, as_user="dev")
    eventually(lambda: bench.report().resources[0].status != "Unknown")


def test_get_and_patch_suffice_for_a_hand_edit_but_not_past_an_unseen_autoscaler(bench):
    bench.space.deploy(deployment(), with_value(deployment("api"), ("spec", "replicas"), ABSENT))
    bench.edit("deploy/web", {"spec": {"replicas": 5, "minReadySeconds": 3}})
    bench.edit("deploy/api", {"spec": {"replicas": 5}}, "kube-controller-manager")
    as_user(bench, "get,patch", "deployments")
    assert rules(bench.heal()) == {"web": "done", "api": "unread-handover"}
    assert rules(bench.heal(only="deploy/api:spec.replicas")) == {"api": "done"}


def test_a_controllers_write_is_reverted_only_if_it_is_named(bench):
    bench.space.deploy(config_map(), gadget())
    status = ("--subresource=status", "--type=merge", "-p", '{"status":{"ready":true}}')
    bench.space.kubectl("patch", "gadget/g", "--field-manager=db-operator", *status)

    def after_its_write(heal):
        bench.edit("cm/flags", {"data": {"size": "theirs"}}, "db-operator")
        return rules(heal())["flags"]

    policy = Policy(self_heal=SelfHeal(managers=("db-*",)))
    assert after_its_write(bench.heal) == "controller"
    assert after_its_write(lambda: bench.heal(only="cm/flags")) == "controller"
    assert after_its_write(bench.self_heal) == "controller"
    assert after_its_write(lambda: bench.heal(only="cm/flags:data.size")) == "done"
    assert after_its_write(lambda: bench.heal(managers="db-*")) == "done"
    assert after_its_write(lambda: bench.self_heal(policy=policy)) == "done"


def test_self_heal_leaves_additions_and_other_deployers_to_a_person(bench):
    bench.space.deploy(config_map(), config_map("theirs"), gadget(steps=[{"run": "a"}]))
    bench.edit("cm/flags", {"data": {"size": "small"}}, "some-script")
    bench.edit("cm/theirs", {"data": {"roles": "nodes"}}, "Terraform")
    bench.edit("gadget/g", {"spec": {"steps": [{"run": "a"}, {"run": "b"}]}}, "some-script")
    left = {"theirs": "other-deployer", "g": "machine-addition"}
    assert rules(bench.self_heal()) == {"flags": "done", **left}
    assert rules(bench.heal()) == dict.fromkeys(left, "done")


def test_what_would_lose_data_or_run_again_is_written_only_if_named(bench):
    pod = {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a:1"}]}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "seed"}}
    job["spec"] = {"template": {"spec": pod}}
    retention = {"whenScaled": "Delete"}
    database = deployment("set", replicas=0, persistentVolumeClaimRetentionPolicy=retention)
    objects = [secret(password="", user="me"), {**database, "kind": "StatefulSet"}]
    bench.space.deploy(*objects)
    bench.space.write("git.yaml", [*objects, job])
    bench.edit("secret/db", {"stringData": {"password": "by-hand"}})
    bench.edit("sts/set", {"spec": {"replicas": 1}})
    result = bench.heal()
    assert rules(result) == {"db": "emptied-secret", "set": "claims", "seed": "job"}
    assert (result.exit_code(), reasons(result).count("--only")) == (0, 3)
    named = bench.heal(only=["secret/db:data.password", "sts/set:spec.replicas", "job/seed"])
    assert set(rules(named).values()) == {"done"}


def test_a_project_token_is_revoked_whole_and_only_if_named(bench):
    project = {"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject"}
    bench.space.deploy({**project, "metadata": {"name": "p"}, "spec": {"roles": [{"name": "ci"}]}})
    tokens = [{"iat": 1, "id": "t1"}]
    issue = {"spec": {"roles": [{"name": "ci", "jwtTokens": tokens}]}}
    issue["status"] = {"jwtTokensByRole": {"ci": {"items": tokens}}}
    bench.edit("appproject/p", issue, "argocd-server")
    assert rules(bench.heal()) == {"p": "issued-token"}
    assert rules(bench.heal(only="appproject/p:spec.roles")) == {"p": "done"}
    assert "t1" not in str(bench.get("appproject/p", "status"))


def test_a_hold_binds_an_undo_and_an_unreadable_one_binds_all(drifted):
    drifted.heal(only="cm/flags:data.size")
    hold = ["hold", "cm/flags", "-n", drifted.namespace]
    drifted.space.undrift(*hold, "--for=1h", "--reason=x", exits=0)
    assert rules(drifted.undo()) == {"flags": "held"}
    drifted.edit("cm/flags", {"metadata": {"annotations": {"undrift/hold": '{"version":2}'}}})
    for result in (drifted.heal(), drifted.undo(), drifted.self_heal()):
        assert (rules(result), result.exit_code()) == ({"flags": "unreadable-hold"}, 2)
    drifted.space.undrift(*hold, "--release", exits=0)
    assert rules(drifted.undo()) == {"flags": "done"}


def test_a_value_that_the_chart_makes_up_is_never_written(bench, repo):
    template = "{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {a: '%s'}}"
    files = {f"templates/{n}.yaml": template % (n, "{{ randAlphaNum 16 }}") for n in ("a", "b")}
    bench.install_app(repo, "")
    repo.commit({"Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}", **files})
    bench.create(secret("a", a="by-hand"), manager="kubectl-edit")
    assert rules(bench.heal(only=["secret/a:data.a", "secret/b"])) == dict.fromkeys(
        "ab", "volatile"
    )


def test_nothing_is_healed_away_from_a_newer_commit(bench, repo):
    first = bench.install_app(repo, [config_map(), config_map("dropped")])
    bench.heal()
    newer = repo.commit({"all.yaml": [config_map(colour="blue", size="hotfix")]})
    synced(bench, first, repo, compared=newer)
    bench.edit("cm/flags", {"data": {"size": "hotfix", "colour": "red"}})
    bench.delete("cm/dropped")
    ended = [(o.resource.name, o.rule or o.state) for o in bench.heal().outcomes]
    assert ended == [("flags", "done"), ("flags", "newer-commit"), ("dropped", "newer-commit")]
    assert bench.get("cm/flags", "data") == {"colour": "blue", "size": "hotfix"}


def test_a_render_that_the_deployer_contradicts_creates_and_prunes_nothing(bench, repo):
    bench.install_app(repo, [config_map(), config_map("old"), config_map("edited")])
    bench.heal()
    objects = [config_map(colour="other", size="big"), config_map("new"), config_map("edited")]
    revision = repo.commit({"all.yaml": objects})
    place = {"version": "v1", "kind": "ConfigMap", "namespace": bench.namespace}
    verdicts = {"flags": "Synced", "edited": "Synced", "new": "OutOfSync"}
    listed = [{**place, "name": name, "status": status} for name, status in verdicts.items()]
    synced(bench, revision, repo, compared=revision, resources=listed)
    bench.edit("cm/edited", {"data": {"size": "small"}})
    assert rules(bench.heal(only="cm/new")) == {"new": "render-mismatch"}
    result = bench.heal(prune=True)
    assert rules(result) == {"edited": "done", "new": "render-mismatch", "old": "render-mismatch"}


def test_prune_spares_what_is_used_wanted_or_would_take_more_along(bench, repo, proxy):
    plain = [config_map(f"plain{n}") for n in range(8)]
    spared = [config_map(name) for name in ("used", "wanted", "child", "parent")]
    together = [using("its-own", "gone", replicas=1), config_map("its-own")]
    bench.install_app(repo, [config_map(), *plain, *spared, *together, gadget()])
    bench.heal()
    eventually(lambda: bench.space.kubectl("get", "pods", "-o", "name"))
    bench.create(using("used", "stranger", replicas=0), config_map("plain0-copy", a="plain0"))
    bench.edit("cm/child", owned_by(bench, "cm/used"), "operator")
    bench.edit("cm/flags", owned_by(bench, "cm/parent"), "operator")
    bench.edit("gadget/g", {"metadata": {"finalizers": ["example.org/database"]}}, "operator")
    wanted = {"version": "v1", "kind": "ConfigMap", "namespace": bench.namespace, "name": "wanted"}
    other = application("other", bench.namespace, repo.source())
    bench.create({**other, "status": {"resources": [wanted]}})
    repo.commit({"all.yaml": [config_map()]})
    bench.through(proxy)
    assert rules(bench.heal(prune=True)) == {
        **{obj["metadata"]["name"]: "done" for obj in (*plain, *together)},
        "used": "in-use",
        "wanted": "listed-elsewhere",
        "child": "owned",
        "parent": "dependents",
        "g": "finalizer",
    }
    assert len(proxy.seen("GET", f"/namespaces/{bench.namespace}/pods")) < len(plain)
    bench.edit("gadget/g", {"metadata": {"finalizers": None}})


def test_prune_waits_for_the_whole_app_and_looks_again_before_it_deletes(bench, repo):
    bench.install_app(repo, [config_map(), config_map("old")], syncPolicy=AUTOMATED)
    bench.heal()
    repo.commit({"all.yaml": [config_map(), config_map("new")]})
    assert rules(bench.heal(prune=True, exclude="cm/new")) == {"old": "app-incomplete"}
    with bench.scanning() as scan:
        brakes, due = BrakeTracker(Policy(), Clock()), {r.ref: () for r in scan.checked}
        brakes.observe(None, scan.checked[0], leading=True)
        plan = plan_automatic(scan.checked, scan.checker, due=due, brakes=brakes)
        assert rules(Run(plan).write(plan.steps[1:], Journal())) == {"old": "app-incomplete"}
    with bench.plan(prune=True) as plan:
        bench.delete("cm/flags")
        assert rules(undrift.heal(plan)) == {"new": "done", "old": "app-incomplete"}
    with bench.plan(prune=True) as plan:
        bench.create(using("old", replicas=0))
        assert rules(undrift.heal(plan)) == {"flags": "done", "old": "in-use"}


def test_a_helm_prune_needs_a_record_and_the_right_to_see_who_uses_it(bench):
    def upgrade(files):
        write_files(bench.space.folder / "chart", chart({"a": "1"}) | files)
        command = ["helm", "upgrade", "--install", "shop", "chart", "-n", bench.namespace]
        subprocess.run(command, cwd=bench.space.folder, check=True, capture_output=True)

    upgrade({"templates/old.yaml": [config_map("old")]})
    old = bench.get("cm/old")["metadata"]
    upgrade({"templates/old.yaml": ""})
    marks = {key: old[key] for key in ("labels", "annotations")}
    bench.create(*(annotated(config_map(n), **marks) for n in ("old", "copy")), manager="helm")
    bench.sources = Sources(helm_releases=("shop",))
    assert rules(bench.heal(prune=True, dry_run=True)) == {
        "old": "validated",
        "copy": "copied-marks",
    }
    as_user(bench, "get,list,delete", "configmaps,secrets")
    assert ("old", "refused") in states(bench.heal(prune=True))
    assert bench.get("cm/old")


def test_an_undo_waits_for_a_sync_and_deletes_nothing_that_is_in_use(bench, repo):
    bench.install_app(repo, [config_map(), config_map("spare")])
    bench.heal()
    bench.edit(bench.app, {"operation": {"sync": {}}})
    assert set(rules(bench.undo()).values()) == {"deploying"}
    bench.edit(bench.app, {"operation": None})
    bench.create(using("flags", replicas=0))
    assert rules(bench.undo(only="cm/flags")) == {"flags": "in-use"}
    assert rules(bench.undo()) == {"flags": "in-use", "spare": "done"}


def test_an_undo_brakes_every_daemon_until_a_person_heals_or_releases(drifted):
    drifted.space.write("git.yaml", [config_map(), config_map("new")])
    assert set(rules(drifted.self_heal()).values()) == {"done"}
    assert drifted.undo().exit_code() == 0
    assert rules(drifted.self_heal()) == {"flags": "undone", "new": "undone"}
    assert rules(drifted.heal(only="cm/flags:data.size")) == {"flags": "done"}
    drifted.edit("cm/flags", {"data": {"size": "other"}})
    assert states(drifted.self_heal())[0] == ("flags", "done")
    assert drifted.get("cm/flags", "data.debug") == "1"
    drifted.space.undrift("hold", "cm/flags", "-n", drifted.namespace, "--release", exits=0)
    assert rules(drifted.self_heal())["flags"] == "done"


def test_a_fight_and_an_erased_hold_outlive_the_daemon_that_saw_them(bench):
    def results():
        with bench.scanning() as scan:
            return [
                replace(r, target=replace(r.target, cluster=bench.cluster)) for r in scan.checked
            ]

    bench.space.deploy(config_map(), config_map("gone"), config_map("held"))
    policy = Policy(self_heal=SelfHeal(fight_after=2))
    leader = BrakeTracker(policy, Clock())
    for heals in range(3):
        bench.edit("cm/flags", {"data": {"size": "theirs"}}, "rival")
        bench.delete("cm/gone")
        flags, gone, _ = results()
        begun = leader.begin_fights(flags, ["data.size"]) + leader.begin_fights(gone, [""])
        assert begun == (["data.size", ""] if heals == 2 else [])
        assert set(rules(bench.self_heal(leader)).values()) == {"fight" if begun else "done"}

    hold = ["hold", "cm/held", "-n", bench.namespace]
    bench.space.undrift(*hold, "--for=1h", "--reason=x", exits=0)
    before = results()[2]
    bench.edit("cm/held", {"metadata": {"annotations": {"undrift/hold": None}}, "data": {"a": "1"}})
    assert leader.observe(before, results()[2], leading=True) is None
    assert rules(bench.self_heal()) == {"flags": "fight", "gone": "fight", "held": "erased-hold"}
    assert rules(bench.heal()) == {"flags": "done", "gone": "done", "held": "erased-hold"}


def test_the_api_takes_one_string_for_one_item_and_shows_no_secret(bench):
    bench.space.deploy(secret(a="value-from-git"))
    bench.edit("secret/db", {"stringData": {"a": "value-by-hand"}})
    bench.sources = Sources(files=bench.sources.files[0])
    with bench.plan(only="secret/db") as plan:
        shown = repr((plan, plan.steps, plan.outcomes))
        assert ("Secret/db" in shown, "value-" in shown, "dmFsdWUt" in shown) == (
            True,
            False,
            False,
        )
        assert states(undrift.apply(plan)) == [("db", "done")]
