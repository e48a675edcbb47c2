"""The user's rules, and narrowing."""

import pytest

from tests.diff.look import APP, findings, report, rules, verdicts
from tests.support.samples import config_map, deployment, gadget
from undrift import InputError


def test_each_kind_of_ignore_rule_takes_out_only_what_it_names(space):
    space.deploy(deployment())
    space.kubectl("scale", "deployment/web", "--replicas=5")
    space.kubectl("set", "env", "deployment/web", "TRACE=1", "DEBUG=1")
    space.kubectl("label", "deployment/web", "--field-manager=tagger", "cost=1")
    policy = """
ignoreDifferences:
  - group: apps
    kind: "{Job,Deploy*}"
    jsonPointers: [/spec/replicas]
    jqPathExpressions: ['.spec.template.spec.containers[].env[] | select(.name == "TRACE")']
    managedFieldsManagers: [tagger]
  - {kind: Deployment, jsonPointers: [/spec]}
  - {group: apps, kind: Deployment, name: other, jsonPointers: [/spec]}
"""
    assert findings(space, policy=policy).keys() == {f"{APP}.env[name=DEBUG]"}


@pytest.mark.parametrize(
    ("rule", "warned"),
    [
        ("kind: Deployment", True),
        ("group: apps, kind: deployments", True),
        ("group: app, kind: Deployment", True),
        ("group: apps/v1, kind: Deployment", True),
        ("group: apps, kind: \uff24eployment.", True),
        ("group: apps, kind: Deployment", False),
        ("group: example.com, kind: Deployment", False),
        ("kind: deployment, name: other", False),
        ("kind: Service", False),
    ],
)
def test_an_ignore_rule_that_just_misses_its_object_is_pointed_out(space, rule, warned):
    space.deploy(deployment())
    space.kubectl("scale", "deployment/web", "--replicas=5")
    policy = f"ignoreDifferences: [{{{rule}, jsonPointers: [/spec/paused]}}]"
    (resource,) = report(space, policy=policy).resources
    assert resource.status == "Drifted"
    advice = [warning.message.partition("write ")[2] for warning in resource.warnings]
    assert advice == ["group: apps, kind: Deployment"] * warned


def test_an_ignore_rule_reaches_inside_an_atomic_list(space):
    policy = (
        "ignoreDifferences: [{group: '*', kind: '*', jqPathExpressions: ['.spec.steps[].retries']}]"
    )
    space.deploy(gadget(steps=[{"run": "a"}]))
    space.patch("gadget/g", {"spec": {"steps": [{"run": "a", "retries": 9}]}})
    assert rules(space, policy=policy) == {"spec.steps": "ignored"}

    space.patch("gadget/g", {"spec": {"steps": [{"run": "b", "retries": 9}]}})
    assert findings(space, policy=policy)["spec.steps"].desired == [{"run": "a", "retries": 9}]


def test_the_users_own_managers_and_controllers(space):
    space.deploy(config_map())
    for manager in ("portal", "shipper", "sizer"):
        space.patch("configmap/flags", {"data": {manager: "1", f"{manager}-x": "1"}}, manager)
    policy = """
managers: {people: [port*], deployers: [shipper]}
controllers: [{name: Sizer, managers: [sizer], kinds: [ConfigMap], paths: [data.*-x]}]
"""
    assert {path: f.actor for path, f in findings(space, policy=policy).items()} == {
        "data.portal": "person",
        "data.portal-x": "person",
        "data.shipper": "deployer",
        "data.shipper-x": "deployer",
        "data.sizer": "controller",
    }


def test_narrowing(space):
    space.deploy(config_map(), deployment())
    space.kubectl("label", "configmap/flags", "deployment/web", "a=1")
    space.patch("configmap/flags", {"data": {"x": "1"}})
    its_id = findings(space)["data.x"].id

    def seen(**options):
        return [(r.name, [f.path for f in r.findings]) for r in report(space, **options).resources]

    assert seen(only=["deploy/web"]) == seen(exclude=["cm"]) == [("web", ["metadata.labels.a"])]
    assert seen(only=["ConfigMap/flags:data"]) == seen(only=[its_id]) == [("flags", ["data.x"])]
    assert len(verdicts(space, only=[f"configmap/{space.namespace}/flags"])) == 2
    assert "neither Git nor" in report(space, only=["cm/flags:data.typo"]).notes[0]
    for mistake in ({"only": ["cm/flagz"]}, {"only": ["0" * 10]}, {"exclude": ["cm", "deploy"]}):
        with pytest.raises(InputError, match=r"matches no|nothing to compare"):
            report(space, **mistake)


def test_an_exclusion_that_would_do_nothing_is_not_passed_over(space):
    space.deploy(config_map(), deployment())
    for field in ("deploy/web:spec.replicas", "role/a:b:rules", "0123456789"):
        with pytest.raises(InputError, match="whole objects"):
            report(space, exclude=[field])
    slips = ["deploy/wbe", "Deploymnet", "role/a:b"]
    notes = report(space, exclude=[*slips, "deploy/web", "Secret"]).notes
    assert [note.split('"')[1] for note in notes] == slips
