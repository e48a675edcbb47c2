"""Random histories of an app on the real API server, in which undrift must never do harm.

UNDRIFT_TEST_HISTORIES=100 plays a hundred of them, and UNDRIFT_TEST_HISTORIES=40-41 plays seed 40.
"""

import os

import pytest

from tests.histories.history import History, Violation, seeds_in
from tests.histories.stage import stage as open_stage
from undrift.heal.rules import table

SEEDS = seeds_in(os.environ.get("UNDRIFT_TEST_HISTORIES", "5"))


@pytest.fixture(scope="module")
def stage(_tools, tmp_path_factory):
    with open_stage(tmp_path_factory.mktemp("served")) as running:
        yield running


@pytest.mark.parametrize("seed", SEEDS)
def test_no_history_ends_in_harm_or_leaves_a_hand_edit(stage, seed):
    history = History(stage, seed)
    history.play()
    assert history.tally


@pytest.mark.parametrize(
    "name", ["held", "controller", "in-use", "listed-elsewhere", "not-deployed", "changed"]
)
def test_a_gate_that_lacks_one_rule_is_caught(stage, monkeypatch, name):
    monkeypatch.setattr(table, "RULES", tuple(rule for rule in table.RULES if rule.name != name))
    with pytest.raises(Violation):
        History(stage, 0).play([name])
