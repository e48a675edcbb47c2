"""Whose change each finding is."""

import pytest

from tests.operators.history import History, manifest
from tests.support.samples import config_map, deployment, secret
from undrift.compare.writers import Writer, controller_signs
from undrift.model.paths import ABSENT
from undrift.model.policy import Policy

ARGS = "spec.template.spec.containers[name=app].args"


@pytest.mark.parametrize("deployed_by", [None, "argocd-controller"])
@pytest.mark.parametrize(
    ("manager", "change", "writer", "type_"),
    [
        ("kubectl-edit", {"data.extra": "1"}, Writer.PERSON, "added"),
        ("argocd-controller", {"data.extra": "1"}, Writer.DEPLOYER, "stale"),
        ("argocd-application-controller", {"data.extra": "1"}, Writer.DEPLOYER, "stale"),
        ("undrift", {"data.extra": "1"}, Writer.DEPLOYER, "stale"),
        ("Terraform", {"data.extra": "1"}, Writer.OTHER_DEPLOYER, "added"),
        ("HashiCorp", {"data.extra": "1"}, Writer.OTHER_DEPLOYER, "added"),
        ("janitor", {"data.colour": "red"}, Writer.MACHINE_CHANGED, "changed"),
        ("janitor", {"data.colour": ABSENT}, Writer.MACHINE_CHANGED, "removed"),
        ("janitor", {"data.extra": "1"}, Writer.MACHINE_ADDED, "added"),
    ],
)
def test_the_writer_of_a_key(manager, change, writer, type_, deployed_by):
    (drift,) = History(config_map()).write(manager, change).compare(deployed_by=deployed_by).drifts
    assert (drift.writer, drift.finding.type) == (writer, type_)


def test_a_release_is_deployed_by_whichever_program_embeds_helm():
    history = History(config_map(), "helm-controller").write("helm-controller", {"data.old": "1"})
    assert [d.writer for d in history.compare(deployed_by="helm").drifts] == [Writer.DEPLOYER]


@pytest.mark.parametrize(
    ("disks", "writer"),
    [
        ([{"size": 20}], Writer.MACHINE_CHANGED),
        ([], Writer.MACHINE_CHANGED),
        ([{"size": 10, "id": "vol-1"}], Writer.MACHINE_ADDED),
        ([{"size": 20}, {"size": 5}], Writer.MACHINE_ADDED),
    ],
)
def test_a_machines_addition_inside_an_unkeyed_list(disks, writer):
    history = History(manifest("example.org/v1/Db", spec={"disks": [{"size": 10}]}))
    (drift,) = history.write("db-operator", {"spec.disks": disks}).compare().drifts
    assert drift.writer is writer


def test_the_servers_merged_entry_names_no_writer():
    (drift,) = History(config_map()).write("ancient-changes", {"data.x": "1"}).compare().drifts
    assert (drift.finding.manager, drift.writer) == (None, Writer.MACHINE_ADDED)


def test_signs_count_only_for_a_manager_that_the_catalogue_lacks():
    history = History(deployment()).write("tagger", {"metadata.labels.a": "1"})
    history.write("cleaner", {"metadata.finalizers": ["example.org/clean"]})
    for manager in ("sizer", "controller", "kube-controller-manager", "kubectl-edit", "helm"):
        history.writes_status(manager)

    assert controller_signs(history.managed_fields(), Policy()) == {
        "cleaner",
        "sizer",
        "controller",
    }


@pytest.mark.parametrize(
    ("manager", "value", "marks"),
    [("argocd-controller", "b2xk", []), ("kubectl-edit", "b2xk", [True]), ("k9s", ABSENT, [True])],
)
def test_a_persons_edit_of_a_generated_value_is_found_and_marked(manager, value, marks):
    history = History(secret(password="random", user="app")).write(
        manager, {"data.password": value}
    )
    drifts = history.compare(volatile=(("stringData", "password"),)).drifts
    assert [drift.volatile for drift in drifts] == marks


def test_a_generated_value_is_spared_when_a_person_edits_another_item_of_its_list():
    volatile = (("spec", "template", "spec", "containers", 0, "args", 1),)

    def drift(*args):
        return History(deployment()).write("k9s", {ARGS: list(args)}).compare(volatile).drifts[0]

    beside, itself = drift("--host", "81"), drift("--port", "81")
    assert (beside.wanted, beside.volatile) == (["--port", "81"], False)
    assert itself.volatile


def test_the_role_that_eks_adds_to_aws_auth_is_a_finding_with_signs_of_a_controller():
    history = History(config_map("aws-auth", mapRoles="a")).write(
        "vpcLambda", {"data.mapRoles": "b"}
    )

    assert history.found() == {"data.mapRoles"}
    assert controller_signs(history.managed_fields(), Policy()) == {"vpcLambda"}


def test_a_deployer_left_with_an_empty_map_does_not_own_what_a_person_put_there():
    history = History(manifest("example.org/v1/Db", spec={"roles": ["a"]}))
    record = history.write("k9s", {"spec.roles": ["b"]}).managed_fields()
    record[0]["fieldsV1"]["f:spec"] = {}
    history.managed_fields = lambda: record

    assert [drift.finding.managers for drift in history.compare().drifts] == [("k9s",)]
