"""A match that one `diff` remembers never hides, in the next, a change to anything it rested on."""

import pytest
from msgspec.structs import replace

from tests.support.plane import eventually
from tests.support.samples import autoscaler, config_map, crd, deployment, secret
from undrift.cluster.options import ClusterOptions
from undrift.compare import schema
from undrift.model.policy_file import parse_policy
from undrift.scan import checker, scanning
from undrift.scan.request import Request
from undrift.sources.load import load
from undrift.sources.options import Sources
from undrift.sources.target import Deployer

IGNORE_COLOUR = "ignoreDifferences: [{kind: ConfigMap, jsonPointers: [/data/colour]}]"


@pytest.fixture
def compared(monkeypatch):
    """The names of the objects that were really compared. Runs of any size remember."""
    names, compare = [], checker.compare

    def spy(source, *args):
        names.append(source.manifest["metadata"]["name"])
        return compare(source, *args)

    monkeypatch.setattr(checker, "compare", spy)
    monkeypatch.setattr(scanning, "_REMEMBER_FROM", 1)
    return names


@pytest.fixture
def diff(space, compared):
    def reports(policy="", **options):
        compared.clear()
        request = Request(
            sources=Sources(files=(str(space.folder / "git.yaml"),)),
            cluster=ClusterOptions(kubeconfig=str(space.plane.reader), namespace=space.namespace),
            policy=parse_policy(policy, "policy"),
        )
        with scanning.scanning(request, remember=True, **options) as scan:
            return {resource.name: resource for resource in scan.report.resources}

    return reports


def test_only_what_changed_or_drifts_is_compared_again(space, diff, compared):
    space.deploy(*(config_map(name) for name in ("same", "edited", "committed", "gone")))
    first = diff()
    assert diff() == first
    assert compared == []

    space.patch("configmap/edited", {"data": {"colour": "pink"}})
    space.kubectl("delete", "configmap/gone")
    kept = [config_map(name) for name in ("same", "edited", "gone")]
    space.write("git.yaml", [config_map("committed", colour="pink"), *kept])
    for _ in range(2):
        assert {name: report.status for name, report in diff().items()} == {
            "same": "Synced",
            "edited": "Drifted",
            "committed": "Drifted",
            "gone": "Missing",
        }
        assert sorted(compared) == ["committed", "edited"]


def test_a_shipped_shape_has_one_definition_though_two_threads_load_the_schema():
    first = schema.builtin_shape("v1", "Service")
    schema._builtin_schema.cache_clear()
    assert first.definition == schema.builtin_shape("v1", "Service").definition


def test_a_match_ends_with_the_ignore_rule_that_made_it(space, diff, compared):
    space.deploy(config_map())
    space.patch("configmap/flags", {"data": {"colour": "pink"}})
    assert [diff(IGNORE_COLOUR)["flags"].status for _ in range(2)] == ["Synced"] * 2
    assert compared == []
    assert diff()["flags"].status == "Drifted"


def test_a_match_that_rests_on_another_object_is_not_remembered(space, diff, compared):
    workload = deployment(replicas=2)
    space.deploy(workload, autoscaler(1, 9))
    space.patch("deployment/web", {"spec": {"replicas": 5}}, manager="kube-controller-manager")
    space.write("git.yaml", [workload])
    assert diff()["web"].status == "Synced"
    # The deployment controller's writes would change the object, and so hide a wrong memory.
    eventually(lambda: space.get("deployment/web")["status"].get("replicas") == 5)
    assert diff()["web"].status == "Synced"
    assert compared == ["web"]
    space.kubectl("delete", "hpa/web")
    assert diff()["web"].status == "Drifted"


def test_a_match_ends_when_the_schema_changes(space, diff, compared):
    def define(**size):
        spec = {"type": "object", "properties": {"size": {"type": "string", **size}}}
        schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
        group = f"{space.namespace}.example.org"
        space.plane.install_crds([crd(group, "Widget", {"name": "v1", "schema": schema})])
        return group

    group = define(default="big")
    widget = {"apiVersion": f"{group}/v1", "kind": "Widget", "metadata": {"name": "w"}, "spec": {}}
    space.deploy(widget)
    eventually(lambda: diff()["w"].status == "Synced" and not compared)
    define(default="small")
    eventually(lambda: diff() and compared == ["w"])


def test_a_match_ends_when_the_deployer_changes(space, diff, compared, monkeypatch):
    space.deploy(config_map())
    diff()

    def with_deployer(*args):
        loaded = load(*args)
        return replace(loaded, targets=(replace(loaded.targets[0], deployer=Deployer("helm")),))

    monkeypatch.setattr(scanning, "load", with_deployer)
    diff()
    assert compared == ["flags"]


def test_an_object_that_is_being_deleted_drifts_in_every_run(space, diff):
    kept = config_map()
    kept["metadata"]["finalizers"] = ["example.org/keep"]
    space.deploy(kept)
    assert diff()["flags"].status == "Synced"
    space.kubectl("delete", "configmap/flags", "--wait=false")
    assert [diff()["flags"].status for _ in range(2)] == ["Drifted"] * 2


def test_secrets_and_explanations_are_never_remembered(space, diff, compared):
    space.deploy(secret(password="hunter2"), config_map())
    diff()
    diff()
    assert compared == ["db"]
    diff(explain=True)
    assert sorted(compared) == ["db", "flags"]
