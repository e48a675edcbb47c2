import pytest

from tests.adopt.support import (
    adopted,
    config_map,
    deployment,
    findings,
    planned,
    pod_of,
    request_for,
    variables,
)
from tests.support.repos import write_files
from undrift.adopt.patches import Patch
from undrift.model.yaml.reader import read_one
from undrift.render.kustomize import build

ENV = variables(A="1", B="2")
HEAD = "# Production.\nresources: [../base]\nnamePrefix: prod-\n"


class Overlay:
    def __init__(self, folder, more="", files=(), base=()):
        self.root, self.folder = folder, folder / "prod"
        self.base = {
            "base/web.yaml": deployment(env=ENV, envFrom=[{"configMapRef": {"name": "flags"}}]),
            "base/kustomization.yaml": "resources: [web.yaml]\n",
            **dict(base),
        }
        write_files(folder, {**self.base, "prod/kustomization.yaml": HEAD + more, **dict(files)})
        self.live = {d.manifest["kind"]: d.manifest for d in build(self.folder)}
        self.web = self.live["Deployment"]
        self.app = pod_of(self.web)["containers"][0]

    def request(self):
        return request_for(self.root, self.live.values(), kustomize=(str(self.folder),))

    def adopt(self):
        plan = adopted(self.request())
        assert plan.refused == ()
        assert all(edit.file.path.parent == self.folder for edit in plan.edits)
        assert self.text().startswith(HEAD)
        return plan

    def text(self, name="kustomization.yaml"):
        return (self.folder / name).read_text()

    def added(self):
        return read_one(self.text().removeprefix(HEAD), "the overlay")


def test_images_and_replicas_go_to_their_fields_and_are_edited_there_again(tmp_path):
    overlay = Overlay(tmp_path)
    for count, image in ((5, "web:1.10"), (6, "mirror/web:2.0")):
        overlay.web["spec"]["replicas"], overlay.app["image"] = count, image
        overlay.adopt()
    assert overlay.added() == {
        "replicas": [{"name": "web", "count": 6}],
        "images": [{"name": "web", "newName": "mirror/web", "newTag": "2.0"}],
    }


def test_a_latest_tag_goes_to_images_and_the_pull_policy_that_stays_to_a_patch(tmp_path):
    overlay = Overlay(tmp_path)
    overlay.app |= {"image": "web:latest", "imagePullPolicy": "IfNotPresent"}
    overlay.adopt()
    assert overlay.added()["images"] == [{"name": "web", "newTag": "latest"}]
    assert findings(overlay.request()) == []


def test_an_image_that_another_workload_shares_gets_a_patch(tmp_path):
    base = {"base/web.yaml": [deployment("other") | {"kind": "ReplicaSet"}, deployment()]}
    overlay = Overlay(tmp_path, base=base)
    overlay.app["image"] = "web:2.0"
    overlay.adopt()
    assert list(overlay.added()) == ["patches"]
    assert findings(overlay.request()) == []


def test_repeated_adopts_extend_one_patch(tmp_path):
    overlay = Overlay(tmp_path)
    overlay.web["metadata"]["labels"] = {"tier": "front"}
    rounds = [{"A": "1", "B": "2", "C": "yes"}, {"B": "3", "C": "yes"}, {}, {"D": "4"}]
    for env in (variables(**values) for values in rounds):
        overlay.app["env"] = env
        overlay.adopt()
        assert findings(overlay.request()) == []
        assert len(overlay.added()["patches"]) == 1


@pytest.mark.parametrize(
    "patch",
    [
        "kind: Deployment\nmetadata: {name: web}\nspec:\n  replicas: 3  # busy\n",
        "- op: replace\n  path: /spec/replicas\n  value: 3  # busy\n",
    ],
)
def test_the_patch_that_sets_a_field_is_edited(tmp_path, patch):
    more = "patches:\n- {path: size.yaml, target: {kind: Deployment}}\n"
    overlay = Overlay(tmp_path, more, {"prod/size.yaml": patch})
    overlay.web["spec"]["replicas"] = 9
    overlay.adopt()
    assert (overlay.text(), overlay.text("size.yaml")) == (HEAD + more, patch.replace("3", "9"))


def test_an_object_of_the_overlay_itself_is_edited_in_its_file(tmp_path):
    write_files(
        tmp_path,
        {
            "kustomization.yaml": "resources: [a.yaml]\nnamePrefix: p-\n",
            "a.yaml": config_map(k="1"),
        },
    )
    adopted(request_for(tmp_path, [config_map("p-flags", k="2")], kustomize=(str(tmp_path),)))
    assert read_one((tmp_path / "a.yaml").read_text(), "a.yaml") == config_map(k="2")


def test_a_generated_config_map_goes_back_to_its_literal_or_file(tmp_path):
    more = (
        "configMapGenerator:\n- name: flags\n  files: [app.ini]\n  envs: [app.env]\n"
        "  literals:\n  - LEVEL=info\nsecretGenerator:\n- name: db\n  literals: [pin=canary]\n"
    )
    overlay = Overlay(
        tmp_path, more, {"prod/app.ini": "a=1\n", "prod/app.env": "# Size.\nSIZE=1\n"}
    )
    overlay.live["ConfigMap"]["data"] = {
        "LEVEL": "debug",
        "app.ini": "a=2\n",
        "SIZE": "2",
        "NEW": "x",
    }

    plan = overlay.adopt()

    assert overlay.text() == HEAD + more.replace("LEVEL=info", "LEVEL=debug\n  - NEW=x")
    assert (overlay.text("app.ini"), overlay.text("app.env")) == ("a=2\n", "# Size.\nSIZE=2\n")
    assert any("new hash" in warning for warning in plan.warnings)
    assert not any("canary" in line for e in plan.edits for line in Patch(e, ()).lines())


def test_a_generator_of_the_base_is_merged_into(tmp_path):
    base = "resources: [web.yaml]\nconfigMapGenerator: [{name: flags, literals: [A=1, B=2]}]\n"
    overlay = Overlay(tmp_path, base={"base/kustomization.yaml": base})
    overlay.live["ConfigMap"]["data"]["A"] = "3"
    overlay.adopt()
    generator = {"name": "flags", "behavior": "merge", "literals": ["A=3"]}
    assert overlay.added() == {"configMapGenerator": [generator]}

    before_the_sync = planned(overlay.request())
    assert before_the_sync.edits == ()
    assert "another version of a generated object" in before_the_sync.warnings[0]


def test_what_a_transformer_overrides_is_refused_with_a_patch(tmp_path):
    overlay = Overlay(tmp_path, "commonAnnotations: {team: shop}\n")
    overlay.web["metadata"]["annotations"]["team"] = "other"
    plan = planned(overlay.request())
    assert plan.edits == ()
    assert "would also change" in plan.refused[0].reason
    assert "team: other" in plan.refused[0].patch
