"""Whatever was edited, a heal gives Git's state, and an undo gives the edited state."""

import contextlib
import random

import pytest

from tests.diff.test_any_edit import random_edit
from tests.heal.bench import states
from tests.support.samples import config_map, deployment, gadget, secret, service
from undrift import ClusterError
from undrift.compare.canonical import canonical
from undrift.heal.json_patch import operations
from undrift.model.paths import ABSENT, parse_path, value_at, with_value

ENV = parse_path("spec.template.spec.containers[name=app].env")


def long_deployment(name):
    return with_value(deployment(name), ENV, [{"name": key, "value": key} for key in "ABCDE"])


def rich_gadget(name):
    routes = [{"host": "a"}, {"host": "b", "weight": 2}]
    return gadget(
        name, size="s", tags=["a", "b"], routes=routes, steps=[{"run": "x"}], free={"n": 1}
    )


def edited(live, shape, rng):
    env = value_at(live, ENV)
    if env is not ABSENT and rng.random() < 0.5:
        extra = {"name": rng.choice("AXY"), "value": "new"}
        return with_value(live, ENV, rng.sample([*env, extra], len(env) - rng.randrange(2)))
    if live["kind"] == "Gadget" and rng.random() < 0.3:
        return with_value(live, ("spec", "tags"), sorted(rng.sample("abcd", 2)))
    return with_value(live, *random_edit(live, shape, rng))


def state(bench, name):
    """All that a user could tell apart, less what the Deployment controller counts."""
    obj, resource = bench.get(name), bench.address(name)[0]
    obj = canonical(obj, bench.cluster.shape(resource))
    obj = with_value(obj, ("metadata", "annotations"), ABSENT)
    tags = value_at(obj, ("spec", "tags"))
    return obj if tags is ABSENT else with_value(obj, ("spec", "tags"), sorted(tags))


@pytest.mark.parametrize("seed", [1, 2])
def test_heal_gives_gits_state_and_undo_the_edited_one(each_space, bench, seed):
    rng = random.Random(seed)
    makers = [long_deployment, long_deployment, service, config_map, rich_gadget]
    makers += [lambda name: secret(name, a="abc", b="def")]
    objects = [rng.choice(makers)(f"o{n}") for n in range(24)]
    objects = [
        with_value(o, ("spec", "replicas"), 0) if o["kind"] == "Deployment" else o for o in objects
    ]
    names = [f"{obj['kind']}/{obj['metadata']['name']}" for obj in objects]
    each_space.deploy(*objects)
    deployed = {name: state(bench, name) for name in names}

    for name in names * 4:
        live = bench.cluster.get(*bench.address(name)).body()
        shape = bench.cluster.shape(bench.address(name)[0])
        # The server refuses some edits, and an object may have nothing left to edit.
        with contextlib.suppress(ClusterError, IndexError, KeyError):
            bench.edit(name, operations(live, edited(live, shape, rng)), manager="k9s")
    drifted, findings = {name: state(bench, name) for name in names}, bench.findings()
    assert len(findings) >= 40

    healed = bench.heal()
    assert {outcome.state for outcome in healed.outcomes} == {"done"}, healed
    assert {name: state(bench, name) for name in names} == deployed
    assert states(bench.heal()) == []

    undone = bench.undo()
    assert {outcome.state for outcome in undone.outcomes} == {"done"}, undone
    assert {name: state(bench, name) for name in names} == drifted
    assert bench.findings() == findings
