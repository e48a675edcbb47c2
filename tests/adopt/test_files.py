"""Plain files: what is written, what is refused, and what a patch may show."""

import base64
import subprocess
import zlib

import pytest
from msgspec.structs import replace

from tests.adopt.support import (
    adopted,
    config_map,
    deployment,
    findings,
    planned,
    pod_of,
    reasons,
    request_for,
    variables,
)
from tests.support.repos import as_bytes, git
from undrift.adopt.files import write
from undrift.adopt.patches import Patch
from undrift.model.errors import InputError
from undrift.model.manifest_files import read_files
from undrift.model.yaml.reader import read_one

FLAGS = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: flags}\ndata:\n  level: info\n"
SECRET = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n  pin: canary\n"


def secret(**metadata):
    data = {"pin": base64.b64encode(b"canary").decode()}
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "db", **metadata},
        "data": data,
    }


def plain(folder, content, live, **options):
    file = folder / "git.yaml"
    file.write_bytes(as_bytes(content))
    return file, request_for(folder, live, files=(str(file),), **options)


def test_only_the_named_finding_is_adopted(tmp_path):
    live = deployment(replicas=5, env=variables(TRACE="1"))
    _, request = plain(tmp_path, deployment(), [live], only=["Deployment/web:spec.replicas"])
    adopted(request)
    assert read_one((tmp_path / "git.yaml").read_text(), "git.yaml") == deployment(replicas=5)


IMAGE = (("spec", "template", "spec", "containers", 0, "image"),)


@pytest.mark.parametrize(
    ("marks", "reason", "written"),
    [
        ({"variables": IMAGE}, "a variable", 1),
        ({"sensitive": IMAGE}, "comes from a Secret", 1),
        ({"volatile": IMAGE}, "generates it", 1),
        ({"encrypted": True}, "encrypted", 0),
    ],
)
def test_a_value_that_git_does_not_hold_as_text_is_not_adopted(
    tmp_path, monkeypatch, marks, reason, written
):
    def marked(*args):
        objects, notes = read_files(*args)
        return [replace(desired, **marks) for desired in objects], notes

    monkeypatch.setattr("undrift.sources.files.loading.read_files", marked)
    live = deployment(replicas=5, image="web:2.0")
    fields = {
        "f:spec": {
            "f:template": {"f:spec": {"f:containers": {'k:{"name":"app"}': {"f:image": {}}}}}
        }
    }
    live["metadata"]["managedFields"] = [
        {"manager": "kubectl-edit", "operation": "Update", "fieldsV1": fields}
    ]
    plan = planned(plain(tmp_path, deployment(), [live])[1])
    assert reason in reasons(plan)
    assert len(plan.adopted) == written
    assert not any("web:2.0" in edit.text for edit in plan.edits)


def test_pod_labels_and_their_selector_are_adopted_only_together(tmp_path):
    live = deployment()
    live["spec"]["selector"]["matchLabels"]["app"] = "new"
    live["spec"]["template"]["metadata"]["labels"]["app"] = "new"
    _, half = plain(tmp_path, deployment(), [live], only=["Deployment/web:spec.template"])
    assert "from its selector" in reasons(planned(half))
    file, whole = plain(tmp_path, deployment(), [live])
    adopted(whole)
    assert read_one(file.read_text(), "git.yaml") == live


def test_an_item_of_a_list_is_edited_and_its_mode_kept(tmp_path):
    items = {
        "apiVersion": "v1",
        "kind": "List",
        "items": [config_map("a", k="1"), config_map("b", k="1")],
    }
    file, request = plain(tmp_path, items, [config_map("a", k="1"), config_map("b", k="2")])
    file.chmod(0o640)
    adopted(request)
    assert findings(request) == []
    assert file.stat().st_mode & 0o777 == 0o640


def test_the_old_spelling_of_a_field_is_edited(tmp_path):
    web, live = deployment(), deployment()
    pod_of(web)["serviceAccount"] = "old"
    pod_of(live).update(serviceAccount="new", serviceAccountName="new")
    file, request = plain(tmp_path, web, [live])
    adopted(request)
    assert file.read_bytes() == as_bytes(web).replace(b"old", b"new")


def test_an_item_whose_key_changed_keeps_its_place(tmp_path):
    web = deployment(ports=[{"name": "http", "containerPort": 80}])
    live = deployment(ports=[{"name": "http", "containerPort": 81, "protocol": "TCP"}])
    file, request = plain(tmp_path, web, [live])
    adopted(request)
    assert file.read_bytes() == as_bytes(web).replace(b"80", b"81")


def test_an_anchor_is_not_let_carry_an_edit_to_another_object(tmp_path):
    text = (
        "apiVersion: v1\nkind: List\nitems:\n"
        "- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: &shared {k: one}}\n"
        "- {apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: *shared}\n"
    )
    _, request = plain(tmp_path, text, [config_map("a", k="two"), config_map("b", k="one")])
    plan = planned(request)
    assert plan.edits == ()
    assert "anchor &shared" in reasons(plan)
    assert "k: two" in plan.refused[0].patch


def test_an_object_that_two_files_declare_is_refused(tmp_path):
    (tmp_path / "copy.yaml").write_text(FLAGS)
    (tmp_path / "git.yaml").write_text(FLAGS)
    plan = planned(request_for(tmp_path, [config_map(level="debug")], files=(str(tmp_path),)))
    assert plan.edits == ()
    assert "also declared" in reasons(plan)


def test_a_link_that_leaves_the_checkout_is_not_followed(tmp_path):
    (tmp_path / "outside.yaml").write_text(FLAGS)
    (clone := tmp_path / "clone").mkdir()
    git(clone, "init", "--quiet")
    (clone / "link.yaml").symlink_to("../outside.yaml")
    plan = planned(request_for(tmp_path, [config_map(level="debug")], files=(str(clone),)))
    assert plan.edits == ()
    assert "outside the checkout" in reasons(plan)


def test_a_link_within_the_checkout_stays_a_link(tmp_path):
    (tmp_path / "real").write_text(FLAGS)
    (link := tmp_path / "link.yaml").symlink_to("real")
    adopted(request_for(tmp_path, [config_map(level="debug")], files=(str(link),)))
    assert link.is_symlink()
    assert "debug" in link.read_text()


def test_a_file_that_changed_meanwhile_is_not_replaced(tmp_path):
    file, request = plain(tmp_path, FLAGS, [config_map(level="debug")])
    plan = planned(request)
    file.write_text(f"{FLAGS}# Mine.\n")
    with pytest.raises(InputError, match="changed since"):
        write(plan.edits)
    assert file.read_text() == f"{FLAGS}# Mine.\n"
    assert not list(tmp_path.glob(".undrift-*"))


@pytest.mark.parametrize(("only", "code"), [([], 0), (["ConfigMap/flags"], 2)])
def test_a_missing_object_fails_the_run_only_if_it_is_named(tmp_path, only, code):
    _, request = plain(tmp_path, FLAGS, [config_map("other")], only=only)
    plan = planned(request)
    assert (plan.exit_code, plan.edits) == (code, ())
    assert "Missing" in reasons(plan) + "".join(plan.notes)


@pytest.mark.parametrize(("public", "code"), [("other", 2), ("canary", 0)])
def test_a_copy_of_a_secrets_value_is_refused_unless_git_shows_it_already(tmp_path, public, code):
    live = config_map(level="info", user=public, url="db://db/canary")
    _, request = plain(tmp_path, f"{SECRET}---\n{FLAGS}  user: {public}\n", [secret(), live])
    plan = planned(request)
    assert (plan.exit_code, bool(plan.edits)) == (code, not code)
    assert "canary" not in repr(plan.refused)


@pytest.mark.parametrize("annotations", [{}, {"was": "canary-2"}, {"was": "old", "is": "canary-2"}])
def test_a_secrets_annotations_are_neither_adopted_nor_shown(tmp_path, annotations):
    text = SECRET.replace("  name: db\n", "  annotations:\n    was: old\n  name: db\n")
    _, request = plain(tmp_path, text, [secret(annotations=annotations, labels={"team": "shop"})])
    plan = planned(request)
    [edit] = plan.edits
    assert edit.text == text.replace("db\n", "db\n  labels:\n    team: shop\n")
    assert "Secret" in reasons(plan)
    shown = repr(plan.refused) + "".join(Patch(edit, plan.secrets).lines())
    assert "canary" not in shown
    assert "old" not in shown.replace("hold", "")


@pytest.mark.parametrize(
    "content",
    [
        f"{SECRET}---\n{FLAGS}",
        f"{FLAGS}---\n{SECRET}".replace("\n", "\r\n"),
        f"\ufeff{SECRET}---\n{FLAGS}".rstrip(),
        f"{SECRET}---\n{FLAGS}  password: canary\n",
        f"{SECRET}---\n{FLAGS}".encode("utf-16"),
        "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {pin: canary}}\n",
    ],
)
def test_git_applies_the_patch_and_it_shows_no_secret(tmp_path, content):
    git(tmp_path, "init", "--quiet")
    flags = config_map(
        level="debug", **({"password": "canary"} if "password" in str(content) else {})
    )
    file, request = plain(tmp_path, content, [secret(labels={"team": "shop"}), flags])
    plan = planned(request)
    patch = Patch(plan.edits[0], plan.secrets)
    data = patch.for_git()

    subprocess.run(["git", "apply"], cwd=tmp_path, input=data, check=True, capture_output=True)

    assert findings(request) == []
    assert file.read_bytes() == plan.edits[0].file.encoded(plan.edits[0].text)
    if not patch.is_readable:
        data = zlib.decompress(b"".join(base64.b85decode(x[1:]) for x in data.split(b"\n")[4:]))
    assert b"canary" not in data.replace(b"\0", b"")
    assert "canary" not in "".join(patch.lines())
