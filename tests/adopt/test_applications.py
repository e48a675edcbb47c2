"""Where an Application's edit goes, and what the checkout's own changes mean for it."""

import pytest

from tests.adopt.support import adopted, config_map, deployment, planned, reasons, request_for
from tests.support.repos import application, as_bytes, below, chart, git, serving, write_files
from undrift.model.errors import InputError
from undrift.model.yaml.reader import read_one

CHART = chart({"level": "{{ .Values.level }}"}) | {"values.yaml": "level: info\n"}
DEBUG = [config_map("shop", level="debug")]


class Setup:
    def __init__(self, server, folder):
        self.server, self.folder, self.repository = server, folder, server.repository()

    def prepare(self, files, source, *, declared=False, others=(), status=None):
        self.app = application("shop", "shop", source)
        synced = self.repository.commit(files | ({"apps/shop.yaml": self.app} if declared else {}))
        self.app["status"] = status or {"sync": {"status": "Synced", "revision": synced}}
        self.others = [application(name, "shop", source) for name, source in dict(others).items()]
        self.clone = self.repository.clone(self.folder / "clone")

    def request(self, live, only=()):
        sources = {"apps": ("shop",), "argocd_namespace": "shop", "checkout": str(self.clone)}
        return request_for(self.folder, [*live, self.app, *self.others], only, **sources)

    def changed(self):
        names = git(self.clone, "diff", "--name-only").split()
        return {name: (self.clone / name).read_text() for name in names}


@pytest.fixture
def setup(tmp_path):
    with serving(tmp_path / "server") as server:
        yield Setup(server, tmp_path)


def test_a_clone_is_needed(tmp_path):
    with pytest.raises(InputError, match="--checkout DIR"):
        planned(request_for(tmp_path, DEBUG, apps=("shop",)))


def test_a_published_chart_gets_its_value_in_the_file_that_a_ref_lends(setup):
    helm = {"valueFiles": ["$values/prod.yaml"]}
    published = {
        "repoURL": setup.server.publish_chart(CHART),
        "chart": "shop",
        "targetRevision": "1.0.0",
        "helm": helm,
    }
    lender = {"repoURL": setup.repository.url, "targetRevision": "main", "ref": "values"}
    setup.prepare({"prod.yaml": "# Production.\n"}, [published, lender], status={"sync": {}})
    assert adopted(setup.request(DEBUG)).refused == ()
    assert setup.changed() == {"prod.yaml": "# Production.\nlevel: debug\n"}


@pytest.mark.parametrize(
    "helm",
    [
        {"values": "# Loud.\nlevel: warn\n"},
        {"valuesObject": {"level": "warn"}},
        {"parameters": [{"name": "level", "value": "warn"}]},
    ],
)
def test_what_the_application_sets_is_edited_in_its_manifest(setup, helm):
    source = setup.repository.source("chart", helm={"valueFiles": ["prod.yaml"], **helm})
    setup.prepare(below("chart", CHART | {"prod.yaml": "{}\n"}), source, declared=True)
    before = (setup.clone / "apps/shop.yaml").read_text()
    assert adopted(setup.request(DEBUG)).refused == ()
    [(name, text)] = setup.changed().items()
    assert read_one(text, name) == read_one(before.replace("warn", "debug"), name)


@pytest.mark.parametrize("has_synced", [False, True])
def test_a_published_chart_gets_its_value_inline_at_the_deployed_version(setup, has_synced):
    source = {
        "repoURL": setup.server.publish_chart(CHART),
        "chart": "shop",
        "targetRevision": "1.x",
        "helm": {"valuesObject": {"level": "warn"}},
    }
    sync = {}
    if has_synced:
        setup.server.publish_chart(chart({"level": "fixed"}, version="1.1.0"))
        destination = application("shop", "shop", source)["spec"]["destination"]
        compared = {"source": source, "destination": destination}
        sync = {"status": "Synced", "revision": "1.0.0", "comparedTo": compared}
    setup.prepare({}, source, declared=True, status={"sync": sync})
    assert adopted(setup.request(DEBUG)).refused == ()
    assert "level: debug" in setup.changed()["apps/shop.yaml"]


def test_a_clone_of_another_repository_is_refused(setup):
    other = setup.server.repository("other")
    other.commit({"web.yaml": deployment()})
    setup.prepare({"web.yaml": deployment()}, other.source(), status={"sync": {}})
    plan = planned(setup.request([deployment(replicas=5)]))
    assert plan.edits == ()
    assert "pass a clone of that repository" in reasons(plan)


def test_inline_values_of_a_manifest_elsewhere_are_refused(setup):
    helm = {"valueFiles": ["prod.yaml"], "valuesObject": {"level": "warn"}}
    setup.prepare(CHART | {"prod.yaml": "{}\n"}, setup.repository.source(helm=helm))
    plan = planned(setup.request(DEBUG))
    assert plan.edits == ()
    assert "inline values" in reasons(plan)


def test_the_apps_own_file_comes_before_a_shared_one_unless_that_is_chosen(setup):
    source = setup.repository.source(helm={"valueFiles": ["prod.yaml", "all.yaml"]})
    other = setup.repository.source(helm={"valueFiles": ["all.yaml"]})
    setup.prepare(
        CHART | {"prod.yaml": "a: 1\n", "all.yaml": "b: 1\n"}, source, others={"staging": other}
    )
    own, chosen = (planned(setup.request(DEBUG), values_file=name) for name in (None, "all.yaml"))
    assert ([edit.file.name for edit in own.edits], own.warnings) == (["prod.yaml"], ())
    assert [edit.file.name for edit in chosen.edits] == ["all.yaml"]
    assert "staging" in chosen.warnings[0]


def test_a_chosen_file_that_the_app_does_not_read_is_refused(setup):
    source = setup.repository.source(helm={"valueFiles": ["prod.yaml"]})
    setup.prepare(CHART | {"prod.yaml": "{}\n", "new.yaml": "{}\n"}, source)
    plan = planned(setup.request(DEBUG), values_file="new.yaml")
    assert plan.edits == ()
    assert "add it to valueFiles" in reasons(plan)


def test_a_key_that_brings_an_object_along_is_adopted_only_if_the_cluster_has_that(setup):
    extra = as_bytes(config_map("trace", k="v")).decode()
    template = f'{{{{ if eq .Values.level "debug" }}}}\n{extra}{{{{ end }}}}\n'
    setup.prepare(CHART | {"templates/trace.yaml": template}, setup.repository.source())
    assert "level would also add ConfigMap/trace" in reasons(planned(setup.request(DEBUG)))
    assert planned(setup.request([*DEBUG, config_map("trace", k="v")])).refused == ()


def test_an_image_override_is_edited_in_the_manifest_and_the_rest_in_the_overlay(setup):
    files = {
        "base/web.yaml": deployment(),
        "base/kustomization.yaml": "resources: [web.yaml]\n",
        "prod/kustomization.yaml": "resources: [../base]\n",
    }
    overrides = {"namePrefix": "p-", "images": ["web:1.1"]}
    setup.prepare(files, setup.repository.source("prod", kustomize=overrides), declared=True)
    assert adopted(setup.request([deployment("p-web", 4, image="web:1.2")])).refused == ()
    changed = setup.changed()
    assert list(changed) == ["apps/shop.yaml", "prod/kustomization.yaml"]
    assert "- web:1.2\n" in changed["apps/shop.yaml"]


def test_a_commit_that_awaits_its_sync_is_not_reverted(setup):
    setup.prepare({"web.yaml": deployment()}, setup.repository.source())
    write_files(setup.clone, {"web.yaml": deployment(image="web:2.0")})
    git(setup.clone, "commit", "--all", "--message=Release")
    plan = adopted(setup.request([deployment(replicas=5)]))
    assert setup.changed() == {
        "web.yaml": as_bytes(deployment(replicas=5, image="web:2.0")).decode()
    }
    assert "ahead or behind" in plan.warnings[0]


def test_a_field_that_both_sides_changed_must_be_named(setup):
    setup.prepare({"web.yaml": deployment()}, setup.repository.source())
    write_files(setup.clone, {"web.yaml": deployment(replicas=3)})
    live = [deployment(replicas=5)]
    assert "also changed" in reasons(planned(setup.request(live)))
    assert planned(setup.request(live, ["Deployment/web:spec.replicas"])).edits


def test_jsonnet_is_refused_with_a_patch(setup):
    program = "{apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'shop'}, data: {level: 'a'}}"
    setup.prepare({"map.jsonnet": program}, setup.repository.source())
    [refused] = planned(setup.request(DEBUG)).refused
    assert "Jsonnet" in refused.reason
    assert "level: debug" in refused.patch
