"""What an undo takes back, and what it refuses."""

import base64
import json

import pytest

import undrift
from tests.heal.bench import annotated, reasons, states
from tests.support.plane import eventually
from tests.support.repos import argocd_secret
from tests.support.samples import config_map, crd, deployment
from undrift import ClusterOptions, Journal
from undrift.heal.journal import JournalError


def namespace(name):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}


def test_a_field_that_changed_again_is_refused_and_the_rest_is_undone_once(drifted):
    drifted.heal()
    drifted.edit("cm/flags", {"data": {"size": "newer"}})
    assert states(drifted.undo()) == [("flags", "done"), ("flags", "refused")]
    assert drifted.get("cm/flags", "data") == {"colour": "blue", "size": "newer", "debug": "1"}

    drifted.edit("cm/flags", {"data": {"size": "big", "debug": None}})
    assert states(drifted.undo()) == [("flags", "done")]
    assert drifted.get("cm/flags", "data") == {"colour": "blue", "size": "small"}


def test_a_second_undo_does_nothing_and_an_earlier_heal_must_be_named(drifted):
    first = drifted.heal(only=["cm/flags:data.debug"])
    drifted.heal()
    drifted.undo()
    drifted.edit("cm/flags", {"data": {"size": "big"}})
    assert states(drifted.undo()) == []
    assert states(drifted.undo(first.id, dry_run=True)) == [("flags", "validated")]
    assert drifted.get("cm/flags", "data") == {"colour": "blue", "size": "big"}
    assert states(drifted.undo(first.id)) == [("flags", "done")]


def test_another_cluster_is_refused_and_the_right_one_is_found(drifted, second_plane):
    drifted.heal()
    with pytest.raises(undrift.ClusterError, match="another cluster"):
        drifted.undo(cluster=ClusterOptions(kubeconfig=str(second_plane.admin)))
    plane = drifted.space.plane
    both = f"{second_plane.admin}:{plane.kubeconfig('again', {'token': plane.tokens['admin']})}"
    drifted.space.undrift("undo", "--yes", "--context", second_plane.name, exits=2, KUBECONFIG=both)
    drifted.space.undrift("undo", "--yes", exits=0, KUBECONFIG=both)
    assert drifted.get("cm/flags", "data.debug") == "1"


def test_a_cluster_that_only_argocd_knows_is_found_again(bench, repo, second_plane):
    ca, token = (
        base64.b64encode(second_plane.ca.read_bytes()).decode(),
        second_plane.tokens["admin"],
    )
    config = json.dumps({"bearerToken": token, "tlsClientConfig": {"caData": ca}})
    bench.create(
        argocd_secret("far", "cluster", name="far", server=second_plane.url, config=config)
    )
    place, name = {"name": "far", "namespace": "default"}, bench.namespace
    bench.install_app(repo, [config_map(name)], destination=place)
    assert states(bench.heal()) == [(name, "done")]
    assert name in second_plane.kubectl("get", "configmaps")
    assert not any(token in file.read_text() for file in Journal().folder.iterdir())
    assert states(bench.undo()) == [(name, "done")]
    assert name not in second_plane.kubectl("get", "configmaps")


def test_an_app_comes_up_from_nothing_in_order_and_goes_again(bench):
    name = f"{bench.namespace}-new"
    thing = {"apiVersion": f"{name}.example.org/v1", "kind": "Thing", "metadata": {"name": "t"}}
    late = annotated(config_map("late"), annotations={"argocd.argoproj.io/sync-wave": "1"})
    inside = [annotated(obj, namespace=name) for obj in (late, thing, deployment(), config_map())]
    definition = crd(f"{name}.example.org", "Thing", "v1")
    bench.space.write("git.yaml", [*inside, definition, namespace(name)])
    order = [name, definition["metadata"]["name"], "flags", "web", "t", "late"]

    trial = bench.heal(dry_run=True)
    assert states(trial) == list(zip(order, ["validated"] * 2 + ["not-validated"] * 4, strict=True))
    assert (trial.exit_code(), Journal().folder.exists()) == (0, False)
    assert states(bench.heal()) == [(each, "done") for each in order]
    assert bench.report().exit_code() == 0
    eventually(lambda: bench.space.plane.kubectl("get", "replicasets", "-n", name))
    undone = bench.undo()
    assert states(undone) == [(each, "done") for each in reversed(order)], reasons(undone)


def test_what_was_created_is_kept_once_it_has_changed_or_holds_other_things(bench):
    name = f"{bench.namespace}-used"
    definition = crd(f"{name}.example.org", "Thing", "v1")
    thing = {"apiVersion": f"{name}.example.org/v1", "kind": "Thing", "metadata": {"name": "t"}}
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}}
    claim["spec"] = {
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
    }
    empty = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "filled"}}
    bench.space.write("git.yaml", [namespace(name), definition, thing, claim, empty, config_map()])
    assert bench.heal().exit_code() == 0
    bench.edit("cm/flags", {"data": {"size": "small"}})
    bench.edit("secret/filled", {"stringData": {"key": "value"}}, manager="application")
    bench.edit("pvc/data", {"spec": {"volumeName": "disk"}}, manager="kube-controller-manager")
    bench.space.plane.kubectl(
        "create", "-f", "-", stdin=annotated(thing, name="theirs", namespace=name)
    )
    result = bench.undo()
    assert [name for name, state in states(result) if state != "refused"] == ["t"]
    assert reasons(result).count("it holds Thing/theirs") == 2
    bench.space.plane.kubectl("delete", "crd", definition["metadata"]["name"])


def test_a_missing_namespace_is_a_clear_error(bench):
    bench.space.write("git.yaml", [annotated(config_map(), namespace="nowhere")])
    assert 'the namespace "nowhere" does not exist' in reasons(bench.heal())


def test_a_journal_of_format_1_opens_though_a_crash_cut_it_short(drifted):
    address = {
        "name": "test",
        "server": drifted.cluster.server,
        "identity": drifted.cluster.identity(),
    }
    metadata = {"name": "flags", "uid": drifted.get("cm/flags", "metadata.uid")}
    kind = {"apiVersion": "v1", "kind": "ConfigMap"}
    intent = {"type": "intent", "time": "2026-03-02T09:14:07Z", "cluster": address, **kind}
    intent |= {"action": "patch", "namespace": drifted.namespace, "name": "flags"}
    for side, size in (("before", "tiny"), ("after", "small")):
        intent[side] = {**kind, "metadata": metadata, "data": {"size": size}}
    header = {"type": "heal", "format": 1, "time": "2026-03-02T09:14:07Z"}
    file = Journal().folder / "20260302-091407-00001.jsonl"
    file.parent.mkdir(parents=True)
    file.write_text(f'{json.dumps(header)}\n{json.dumps(intent)}\n{{"type":"seq')
    assert states(drifted.undo()) == [("flags", "done")]
    assert drifted.get("cm/flags", "data.size") == "tiny"
    assert Journal().find().writes[0].state == "undone"

    file.write_text(json.dumps({**header, "format": 2}))
    with pytest.raises(JournalError, match="upgrade undrift"):
        drifted.undo()


def test_the_journal_is_bounded_but_spares_a_heal_in_progress(tmp_path):
    journal = Journal(tmp_path)
    for n in range(1100):
        (tmp_path / f"20200101-000000-{n:05x}.jsonl").touch()
    with journal.reopen("20200101-000000-00000") as running, journal.begin(automatic=False) as big:
        assert len(list(tmp_path.iterdir())) == 1001
        with pytest.raises(JournalError, match="in use"):
            journal.reopen(running.id)
    with (tmp_path / f"{big.id}.jsonl").open("ab") as file:
        file.truncate(101 * 2**20)
    with journal.begin(automatic=False) as last:
        assert sorted(path.stem for path in tmp_path.iterdir()) == [big.id, last.id]


def test_what_was_created_is_kept_while_it_is_held(bench):
    bench.space.write("git.yaml", [config_map()])
    bench.heal()
    bench.space.undrift(
        "hold", "cm/flags", "-n", bench.namespace, "--for=1h", "--reason=x", exits=0
    )
    assert "it is held" in reasons(bench.undo())
    assert bench.get("cm/flags")


def test_on_an_object_that_a_heal_created_an_edit_is_still_the_persons(bench):
    bench.space.write("git.yaml", [config_map()])
    bench.heal()
    bench.edit("cm/flags", {"data": {"size": "small"}})
    bench.heal()
    bench.undo()

    out = bench.space.undrift("edits", "-n", bench.space.namespace, exits=1).stdout

    assert 'data.size: "small"  kubectl-edit' in out
