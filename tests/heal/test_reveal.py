"""Reveals, on the API server. kubectl under Argo CD's manager name stands in for its sync."""

import json
from datetime import timedelta
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

import undrift
from tests.heal.bench import APP, POD, POLICY, rules
from tests.support.samples import config_map, deployment, gadget, secret, service
from undrift.heal.brakes.tracker import BrakeTracker
from undrift.heal.hold import hold_result
from undrift.heal.journal import Journal
from undrift.heal.plan import plan, plan_automatic
from undrift.model import policy as sections
from undrift.model.clock import Clock
from undrift.model.errors import ClusterError
from undrift.model.objects import LAST_APPLIED
from undrift.model.paths import ABSENT
from undrift.model.reveals import reveals_of
from undrift.sources.argocd import index, refresh

MODES = pytest.mark.parametrize("server_side", [False, True])
REFRESH = 'metadata.annotations["argocd.argoproj.io/refresh"]'
CONTAINER = "/spec/template/spec/containers/0"


def install(bench, repo, objects, server_side=False, **policy):
    """Returns a function that syncs the app."""
    options = [f"ServerSideApply={str(server_side).lower()}", *policy.pop("options", ())]
    for obj in objects:
        place = f"{obj['apiVersion'].rpartition('/')[0]}/{obj['kind']}:{bench.namespace}"
        mark = f"{bench.namespace}:{place}/{obj['metadata']['name']}"
        obj["metadata"]["annotations"] = {"argocd.argoproj.io/tracking-id": mark}
    bench.install_app(repo, objects, syncPolicy={"syncOptions": options, **policy})
    bench.space.server_side = server_side
    bench.space.deploy(*objects)
    return lambda: bench.space.deploy(*objects)


def reveal(bench, policy=POLICY, **options):
    with bench.scanning(policy) as scan:
        return undrift.heal(plan(scan, reveal=True), **options)


def reveal_as_daemon(bench, policy=POLICY):
    with bench.scanning(policy) as scan:
        due = {r.ref: [drift.finding.id for drift in r.drifts] for r in scan.checked}
        brakes = BrakeTracker(policy, Clock())
        for result in scan.checked:
            brakes.observe(None, result, leading=True)
        planned = plan_automatic(scan.checked, scan.checker, due=due, brakes=brakes, reveal=True)
        return undrift.heal(planned)


def by_path(result):
    return {f.path: o.rule or o.state for o in result.outcomes for f in o.resource.findings}


def findings(bench):
    return [finding for resource in bench.report().resources for finding in resource.findings]


def records(bench, name):
    metadata = bench.get(name, "metadata")
    return metadata["managedFields"], metadata["annotations"].get(LAST_APPLIED)


def add(path, value):
    return {"op": "add", "path": path, "value": value}


@MODES
def test_findings_stay_as_they_were_until_a_sync_removes_them_without_a_trace(
    bench, repo, server_side
):
    objects = [deployment(), secret(password="in-git"), service(), gadget(size="s")]
    sync = install(bench, repo, objects, server_side)
    names = ("deploy/web", "secret/db", "svc/web", "gadget/g")
    applied = [records(bench, name)[1] for name in names]
    sidecar = {"name": "shell", "image": "busybox", "env": [{"name": "A<B", "value": "private"}]}
    edits = [
        add(f"{CONTAINER}/env/-", {"name": "TRACE", "value": "private"}),
        add("/spec/template/spec/containers/-", sidecar),
        add("/spec/template/spec/tolerations", [{"key": "spot", "operator": "Exists"}]),
    ]
    bench.edit("deploy/web", edits)
    bench.edit("deploy/web", {"metadata": {"labels": {"by": "bot"}}}, manager="janitor")
    bench.edit("secret/db", {"stringData": {"extra": "hunter2"}})
    bench.edit("svc/web", [add("/spec/ports/-", {"name": "debug", "port": 81})])
    bench.edit("gadget/g", {"spec": {"free": {"a": 1}}})
    before, spec = findings(bench), bench.get("deploy/web", "spec")
    stored = [records(bench, name) for name in names]

    assert set(by_path(reveal(bench, dry_run=True)).values()) == {"validated"}
    assert [records(bench, name) for name in names] == stored
    result = reveal(bench)
    assert by_path(result) == {finding.path: "done" for finding in before}
    assert [o.resource.kind for o in result.outcomes if o.restarts_pods] == ["Deployment"]
    assert (findings(bench), bench.get("deploy/web", "spec")) == (before, spec)
    assert bench.get(bench.app, REFRESH) == "normal"
    written = json.dumps([bench.get(name, "metadata") for name in names])
    written += (Journal().folder / f"{result.id}.jsonl").read_text()
    assert not [value for value in ("hunter2", "aHVudGVyMg", "private") if value in written]
    versions = [bench.get(name, "metadata.resourceVersion") for name in names[1:]]
    again = reveal(bench)
    assert (again.id, set(by_path(again).values())) == (None, {"shown"})
    assert versions == [bench.get(name, "metadata.resourceVersion") for name in names[1:]]

    sync()
    assert findings(bench) == []
    assert bench.get("secret/db", "data").keys() == {"password"}
    assert [records(bench, name)[1] for name in names] == applied
    assert "undrift" not in json.dumps([bench.get(name) for name in names]).replace(
        bench.namespace, ""
    )
    assert set(rules(bench.undo(result.id)).values()) == {"changed"}


@MODES
def test_an_undo_a_hold_an_ignore_rule_and_a_heal_each_take_back_their_own(
    bench, repo, server_side
):
    sync = install(bench, repo, [config_map()], server_side)
    bench.edit("cm/flags", {"data": dict.fromkeys(("held", "ignored", "healed", "synced"), "1")})
    entries, applied = records(bench, "cm/flags")
    reveal(bench)
    assert rules(bench.undo()) == {"flags": "done"}
    after = records(bench, "cm/flags")
    assert ([e for e in after[0] if e["manager"] != "undrift-hold"], after[1]) == (entries, applied)
    assert set(by_path(reveal_as_daemon(bench)).values()) == {"undone"}

    assert set(by_path(reveal(bench)).values()) == {"done"}
    where = ("-n", bench.namespace, "--argocd-namespace", bench.namespace)
    held = bench.space.undrift("hold", "cm/flags:data.held", *where, "--for=1h", "--reason=x")
    assert "data.held was revealed" in held.stdout
    rule = sections.IgnoreRule(kind="ConfigMap", json_pointers=("/data/ignored",))
    ignoring = replace(POLICY, ignore_differences=(rule,))
    done = [o.action for o in reveal(bench, ignoring).outcomes if o.state == "done"]
    assert done == ["hide"]
    assert bench.heal(only=["cm/flags:data.healed"]).exit_code() == 0
    assert {finding.manager for finding in findings(bench)} == {"kubectl-edit"}
    sync()
    assert bench.get("cm/flags", "data").keys() == {"colour", "size", "held", "ignored"}


def test_nothing_is_revealed_that_a_client_side_sync_would_take_more_along_with(bench, repo):
    sync = install(bench, repo, [deployment(), service()])
    annotations = {"parked": "1", "kubectl.kubernetes.io/restartedAt": "2026-01-01T00:00:00Z"}
    template = {"metadata": {"annotations": annotations}, "spec": {"dnsPolicy": "Default"}}
    bench.edit("deploy/web", {"spec": {"replicas": 3, "template": template}})
    bench.edit("svc/web", [add("/spec/ports/-", {"name": "udp", "port": 80, "protocol": "UDP"})])
    result = reveal(bench)
    assert by_path(result) == {
        "spec.replicas": "shown",
        "spec.template.metadata.annotations.parked": "removes-more",
        f"{POD}.dnsPolicy": "unshowable",
        "spec.ports[port=80,protocol=UDP]": "unshowable",
    }
    assert (result.id, result.exit_code()) == (None, 0)

    # A reveal that was safe is taken back once another field joins the map.
    bench.edit("deploy/web", {"metadata": {"labels": {"mine": "1"}}})
    assert by_path(reveal(bench))["metadata.labels.mine"] == "done"
    bench.edit("deploy/web", {"metadata": {"labels": {"theirs": "1"}}}, manager="an-operator")
    assert by_path(reveal_as_daemon(bench))["metadata.labels.theirs"] == "machine-addition"
    rule = sections.IgnoreRule(group="*", kind="*", managed_fields_managers=("an-operator",))
    assert "hide" in [
        o.action for o in reveal(bench, replace(POLICY, ignore_differences=(rule,))).outcomes
    ]
    sync()
    assert bench.get("deploy/web", "metadata.labels") == {"mine": "1", "theirs": "1"}


def test_the_daemon_reveals_for_people_and_listed_managers_without_self_heal(bench, repo):
    sync = install(bench, repo, [deployment()])
    for name, manager in (("A", "kubectl-set"), ("B", "janitor"), ("C", "stranger")):
        bench.edit("deploy/web", [add(f"{CONTAINER}/env/-", {"name": name})], manager=manager)
    policy = replace(POLICY, reveal=sections.Reveal(managers=("jan*",)))
    assert by_path(reveal_as_daemon(bench, policy)) == {
        f"{APP}.env[name=A]": "done",
        f"{APP}.env[name=B]": "done",
        f"{APP}.env[name=C]": "machine-addition",
    }
    sync()
    assert [finding.manager for finding in findings(bench)] == ["stranger"]
    bench.edit(bench.app, {"metadata": {"annotations": {"undrift/pause": "1"}}})
    listed = replace(POLICY, reveal=sections.Reveal(managers=("*",)))
    assert rules(reveal_as_daemon(bench, listed)) == {"web": "not-opted-in"}


def test_the_command_warns_of_self_heal_and_wants_an_application(bench, repo):
    install(bench, repo, [deployment()], automated={"selfHeal": True})
    bench.edit("deploy/web", [add(f"{CONTAINER}/env/-", {"name": "TRACE"})])
    app = ("--app", bench.namespace, "--argocd-namespace", bench.namespace)
    text = bench.space.undrift("reveal", *app, "--dry-run", exits=0).stdout
    assert "self-heal is on" in text
    assert "its removal restarts pods" in text
    assert bench.get(bench.app, REFRESH) is ABSENT
    assert "--app" in bench.space.undrift("reveal", "-f", "git.yaml", "--yes", exits=2).stderr


def test_a_hold_through_files_and_a_filtered_reveal_hide_too(bench, repo):
    sync = install(bench, repo, [config_map()])
    bench.edit("cm/flags", {"data": dict.fromkeys(("held", "ignored", "synced"), "1")})
    (held,) = (finding.id for finding in findings(bench) if finding.path == "data.held")
    reveal(bench)
    where = ("-n", bench.namespace, "--argocd-namespace", bench.namespace)
    bench.space.undrift("hold", held, "-f", "git.yaml", *where, "--for=1h", "--reason=x", exits=0)
    rule = "ignoreDifferences: [{kind: ConfigMap, jsonPointers: [/data/ignored]}]"
    bench.space.write(".undrift.yaml", rule)
    nobody = ("--manager=nobody", "--yes")
    bench.space.undrift("reveal", "--app", bench.namespace, *where, *nobody, exits=0)
    sync()
    assert bench.get("cm/flags", "data").keys() == {"colour", "size", "held", "ignored"}


def test_a_hold_on_a_finding_hides_the_reveal_of_one_that_is_linked_to_it(bench, repo):
    install(bench, repo, [deployment()])
    bench.edit("deploy/web", [{"op": "replace", "path": f"{CONTAINER}/name", "value": "main"}])
    assert by_path(reveal(bench)) == {APP: "shown", f"{POD}.containers[name=main]": "done"}
    with bench.scanning() as scan:
        (result,) = scan.checked
        removed = next(drift for drift in result.drifts if drift.finding.type == "removed")
        hold_result(result, POLICY, timedelta(hours=1), "why", removed)
    assert not reveals_of(bench.get("deploy/web"))


def test_a_hold_by_path_hides_each_reveal_that_may_be_linked_to_it(bench, repo):
    install(bench, repo, [deployment()])
    rename = {"op": "replace", "path": f"{CONTAINER}/name", "value": "main"}
    bench.edit("deploy/web", [rename, add("/metadata/annotations/note", "1")])
    reveal(bench)

    def revealed_after_hold(path):
        where = ("-n", bench.namespace, "--argocd-namespace", bench.namespace)
        terms = ("--for=1h", "--reason=x", f"--path={path}")
        bench.space.undrift("hold", "deploy/web", *where, *terms, exits=0)
        return {each.path for each in reveals_of(bench.get("deploy/web"))}

    note = "metadata.annotations.note"
    assert revealed_after_hold("spec.replicas") == {note, f"{POD}.containers[name=main]"}
    assert revealed_after_hold(APP) == {note}


def test_the_undo_of_a_reveal_calls_it_one(bench, repo):
    install(bench, repo, [config_map()])
    bench.edit("cm/flags", {"data": {"debug": "1"}})
    made = reveal(bench).id
    assert f"Taking back reveal {made}." in bench.space.undrift("undo", "--yes", exits=0).stdout


def test_a_refresh_that_may_have_missed_the_reveal_is_followed_by_another(bench, repo, monkeypatch):
    install(bench, repo, [config_map()])
    bench.edit(bench.app, {"status": {"reconciledAt": "2026-01-01T00:00:00Z"}})
    bench.edit("cm/flags", {"data": {"debug": "on"}})
    taken = []

    def finish_the_refresh(_):
        taken.append(bench.get(bench.app, REFRESH))
        bench.edit(bench.app, {"metadata": {"annotations": {"argocd.argoproj.io/refresh": None}}})

    monkeypatch.setattr(refresh, "time", SimpleNamespace(sleep=finish_the_refresh))
    assert reveal(bench).exit_code() == 0
    assert (taken, bench.get(bench.app, REFRESH)) == (["normal"], "normal")


def test_an_undo_asks_for_one_refresh_when_all_is_hidden(bench, repo, monkeypatch):
    install(bench, repo, [config_map(), service()])
    names = ("cm/flags", "svc/web")
    for name in names:
        bench.edit(name, {"metadata": {"labels": {"by": "hand"}}})
    made = reveal(bench).id
    standing = []

    def note_what_stands(*_):
        standing.append([name for name in names if reveals_of(bench.get(name))])
        raise ClusterError("no refresh today")

    monkeypatch.setattr(index, "request_refresh", note_what_stands)
    result = bench.undo(made)
    assert standing == [[]]
    assert [o.state for o in result.outcomes] == ["done", "done"]
    assert all("no refresh today" in o.notes[-1] for o in result.outcomes)
