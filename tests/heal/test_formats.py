"""What users have on disk and on their objects opens in every release. Never edit `format1/`."""

from datetime import UTC, datetime
from pathlib import Path

from tests.heal.bench import states
from tests.support.samples import config_map
from undrift import Journal
from undrift.compare.schema import UNKNOWN_KIND
from undrift.heal.journal import Address
from undrift.heal.retry import without_server_fields
from undrift.heal.undo.plan import reversal
from undrift.model.holds import read_holds

FORMAT_1 = Path(__file__).parent / "format1"


def test_a_journal_of_format_1_gives_all_that_an_undo_needs():
    heal = Journal(FORMAT_1).find("20260302-091407-3f9a1")
    assert (heal.header.automatic, heal.header.kubeconfig) == (True, "/etc/kube/config")
    assert [(w.number, w.intent.action, str(w.intent.ref), w.state) for w in heal.writes] == [
        (0, "patch", "ConfigMap/flags", "partly-undone"),
        (2, "create", "Namespace/new", "sent"),
        (3, "delete", "ConfigMap/old", "undone"),
    ]
    patch = heal.writes[0]
    hub = Address("hub", "https://hub.example.com", "uid:2")
    prod = Address("prod", "https://prod.example.com", "uid:1", hub, "argocd")
    assert (patch.intent.cluster, patch.intent.app, patch.intent.self_heal) == (prod, "shop", True)
    assert patch.reply == patch.intent.after
    back = reversal(patch, config_map(size="big"), UNKNOWN_KIND, lambda *_: None)
    assert back.obj["data"] == {"size": "small"}


def test_holds_of_format_1_stand_until_they_expire():
    live = {"metadata": {"annotations": {"undrift/hold": (FORMAT_1 / "hold.json").read_text()}}}
    whole, image = read_holds(live, datetime(2026, 3, 2, 10, tzinfo=UTC))
    assert (whole.reason, whole.covers("spec.replicas")) == ("incident 7", True)
    assert image.covers("spec.template.spec.containers[name=app].image")
    assert not image.covers("spec.replicas")
    assert read_holds(live, datetime(2026, 3, 2, 12, tzinfo=UTC)) == [image]


def test_a_heal_and_a_hold_that_the_first_release_wrote_open_whole_and_the_heal_is_undone(bench):
    """The recording is moved to this server, by putting in its addresses and uids."""
    heal_id = "20261225-211710-75cc2"
    writes = Journal(FORMAT_1).find(heal_id).writes
    assert [(w.intent.action, w.intent.name, w.state) for w in writes] == [
        ("patch", "flags", "done"),
        ("create", "new", "done"),
        ("delete", "old", "done"),
    ]
    first, cluster = writes[0].intent, bench.cluster
    text = (FORMAT_1 / f"{heal_id}.jsonl").read_text().replace(first.namespace, bench.namespace)
    text = text.replace(first.cluster.server, cluster.server)
    text = text.replace(first.cluster.identity, cluster.identity())
    Journal().folder.mkdir(parents=True)
    file = Journal().folder / f"{heal_id}.jsonl"
    file.write_text(text)
    for write in Journal().find().writes[:2]:
        bench.create(without_server_fields(write.reply), manager="argocd-controller")
        uid = bench.get(f"cm/{write.intent.name}", "metadata.uid")
        text = text.replace(write.reply["metadata"]["uid"], uid)
    file.write_text(text)
    assert states(bench.undo()) == [("old", "done"), ("new", "done"), ("flags", "done")]
    assert bench.get("cm/flags", "data") == {"size": "small", "debug": "1"}
    assert (bench.get("cm/new"), bench.get("cm/old", "data")) == (None, config_map()["data"])

    live = {
        "metadata": {"annotations": {"undrift/hold": (FORMAT_1 / "path-hold.json").read_text()}}
    }
    (hold,) = read_holds(live, datetime(2026, 12, 25, 22, tzinfo=UTC))
    assert (hold.reason, hold.path, hold.until) == (
        "incident 7",
        "data.size",
        "2026-12-25T22:17:11Z",
    )
