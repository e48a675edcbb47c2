"""What users have on disk and on their objects opens in every release. Never edit `format1/`."""

from datetime import UTC, datetime
from pathlib import Path

from tests.support.samples import config_map
from undrift import Journal
from undrift.compare.schema import UNKNOWN_KIND
from undrift.heal.journal import Address
from undrift.heal.reversal import reversal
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
    assert reversal(patch, config_map(size="big"), UNKNOWN_KIND).obj["data"] == {"size": "small"}


def test_holds_of_format_1_stand_until_they_expire():
    live = {"metadata": {"annotations": {"undrift/hold": (FORMAT_1 / "hold.json").read_text()}}}
    whole, image = read_holds(live, datetime(2026, 3, 2, 10, tzinfo=UTC))
    assert (whole.reason, whole.covers("spec.replicas")) == ("incident 7", True)
    assert image.covers("spec.template.spec.containers[name=app].image")
    assert not image.covers("spec.replicas")
    assert read_holds(live, datetime(2026, 3, 2, 12, tzinfo=UTC)) == [image]
