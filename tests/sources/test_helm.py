import json

import pytest

from tests.support.repos import archive, argocd_secret, below, chart, serving
from tests.support.samples import config_map
from undrift.model.objects import Ref

VALUES = chart({"values": "{{ toJson .Values }}"})
VERSION = {"version": "{{ .Chart.Version }}"}


def values(argo, source):
    return json.loads(argo.data(source)["values"])


def test_values_rise_from_the_chart_to_file_parameters(argo, repo):
    repo.commit(
        below("chart", VALUES)
        | {
            "chart/values.yaml": dict.fromkeys("abcdefgh", "chart"),
            "chart/one.yaml": dict.fromkeys("bcdefg", "one"),
            "env/shop.yaml": dict.fromkeys("cdefg", "two"),
            "chart/text.txt": "file",
        }
    )
    helm = {
        "valueFiles": ["one.yaml", "/env/$ARGOCD_APP_NAME.yaml"],
        "values": "a: replaced by valuesObject",
        "valuesObject": {**dict.fromkeys("defg", "$inline"), "h": None},
        "parameters": [
            {"name": "f", "value": "1", "forceString": True},
            *({"name": name, "value": "0"} for name in "efg"),
            {"name": "e", "value": "x,$ARGOCD_APP_PROJECT_NAME"},
            {"name": "list", "value": "{1,2}"},
        ],
        "fileParameters": [{"name": "g", "path": "text.txt"}],
    }
    assert values(argo, repo.source("chart", helm=helm)) == {
        "a": "chart",
        "b": "one",
        "c": "two",
        "d": "$inline",
        "e": "x,default",
        "f": "1",
        "g": "file",
        "list": [1, 2],
    }


def test_globs_expand_in_order_around_the_files_that_are_named(argo, repo):
    files = {"v/a.yaml": "{x: a, w: a}", "v/b.yaml": "{x: b, w: b, z: b}", "v/in/c.yaml": "z: c"}
    repo.commit(VALUES | files)
    helm = {"valueFiles": ["v/b.yaml", "v/**/*.yaml"]}
    assert values(argo, repo.source(helm=helm)) == {"x": "a", "w": "a", "z": "c"}


@pytest.mark.parametrize("name", ["gone.yaml", "gone/*.yaml"])
def test_a_missing_value_file_is_an_error_unless_ignored(argo, repo, name):
    repo.commit(VALUES)
    assert name in argo.error(repo.source(helm={"valueFiles": [name]}))
    helm = {"valueFiles": [name], "ignoreMissingValueFiles": True}
    assert values(argo, repo.source(helm=helm)) == {}


def test_values_at_a_url_are_read_afresh(argo, server, repo):
    repo.commit(VALUES)
    source = repo.source(helm={"valueFiles": [f"{server.url}/values.yaml"]})
    for number in (1, 2):
        server.pages["/values.yaml"] = {"a": number}
        assert values(argo, source) == {"a": number}
    argo.configure({"helm.valuesFileSchemes": "https"})
    assert "not allowed" in argo.error(source)


def test_a_chart_sees_its_release_and_its_cluster(argo, repo):
    facts = {
        "release": "{{ .Release.Namespace }}/{{ .Release.Name }}",
        "version": "{{ .Capabilities.KubeVersion.Version }}",
        "gadgets": '{{ .Capabilities.APIVersions.Has "example.org/v1alpha1/Gadget" }}',
    }
    repo.commit(chart(facts))
    version = argo.clusters.current().version().partition("+")[0].partition("-")[0]
    own = {"release": f"{argo.namespace}/shop", "version": version, "gadgets": "true"}
    assert argo.data(repo.source()) == own
    helm = {"releaseName": "r", "namespace": "n", "kubeVersion": "1.25.1", "apiVersions": ["a/v1"]}
    given = {"release": "n/r", "version": "v1.25.1", "gadgets": "false"}
    assert argo.data(repo.source(helm=helm)) == given


def test_crds_and_schema_validation_can_be_skipped(argo, repo):
    schema = json.dumps({"type": "object", "required": ["needed"]})
    repo.commit(VALUES | {"crds/a.yaml": [config_map("crd")], "values.schema.json": schema})
    assert "needed" in argo.error(repo.source())
    helm = {"skipSchemaValidation": True, "skipTests": True}
    assert set(argo.objects(repo.source(helm=helm))) == {"shop", "crd"}
    assert set(argo.objects(repo.source(helm=helm | {"skipCrds": True}))) == {"shop"}


def test_the_origin_is_the_template_in_the_repository(argo, repo):
    repo.commit(below("charts/web", VALUES))
    (desired,) = argo.target(repo.source("charts/web")).objects
    assert str(desired.origin) == "charts/web/templates/map.yaml"


def test_a_chart_repository_gives_the_highest_version_in_range(argo, server, repo):
    for version in ("1.0.0", "1.10.0", "1.9.0", "1.11.0-rc.1", "2.0.0"):
        url = server.publish_chart(chart(VERSION | {"a": "{{ .Values.a }}"}, version=version))
    commit = repo.commit({"env/prod.yaml": "a: lent"})
    helm = {"valueFiles": ["$values/env/prod.yaml"]}
    source = {"repoURL": url, "chart": "shop", "targetRevision": "1.*", "helm": helm}
    target = argo.target([source, repo.source("", ref="values")])
    assert target.objects[0].manifest["data"] == {"version": "1.10.0", "a": "lent"}
    assert target.app.application.revisions == ("1.10.0", commit)
    assert "ref: values" in argo.error(source)
    assert 'matches "3.*"' in argo.error(source | {"targetRevision": "3.*"})
    assert 'no chart "other"' in argo.error(source | {"chart": "other"})


def test_a_chart_in_a_registry_is_pulled_with_a_token(argo, server):
    for version in ("1.0.0", "2.0.0", "1.2.0+build"):
        packed = archive(below("shop", chart(VERSION, version=version)))
        server.push("team/shop", version.replace("+", "_"), packed)
    server.require_login("robot", "registry-password")
    source = {"repoURL": f"{server.host}/team", "chart": "shop", "targetRevision": "^1"}
    assert "check the credentials" in argo.error(source)
    login = {"username": "robot", "password": "registry-password"}
    argo.create(argocd_secret("r", "repository", url=server.host, enableOCI="true", **login))
    assert argo.data(source) == {"version": "1.2.0+build"}


def test_an_oci_artifact_is_like_a_checkout(argo, server):
    layer = archive({"prod/a.yaml": [config_map(n="1")]})
    digest = server.push("config", "stable", layer, "application/vnd.oci.image.layer.v1.tar+gzip")
    source = {"repoURL": f"oci://{server.host}/config", "path": "prod", "targetRevision": "stable"}
    assert argo.target(source).app.application.revisions == (digest,)
    assert argo.data(source | {"targetRevision": digest}) == {"n": "1"}
    server.push("shop", "1.0.0", archive(below("shop", chart(VERSION))))
    source = {"repoURL": f"oci://{server.host}/shop", "path": ".", "targetRevision": "1.x"}
    assert argo.data(source) == {"version": "1.0.0"}


def test_dependencies_come_from_repositories_registries_and_folders(argo, server, repo):
    for version in ("1.0.0", "1.1.0"):
        url = server.publish_chart(chart(VERSION, "locked", version))
    server.publish_chart(chart(VERSION, "named"))
    server.push("pushed", "3.0.0", archive(below("pushed", chart(VERSION, "pushed", "3.0.0"))))
    argo.create(argocd_secret("charts", "repository", url=url, name="ours", type="helm"))
    dependencies = [
        {"name": "locked", "version": "^1.0.0", "repository": url},
        {"name": "named", "version": "1.0.0", "repository": "@ours"},
        {"name": "named", "version": "1.0.0", "repository": "@ours", "alias": "twin"},
        {"name": "pushed", "version": "3.x", "repository": f"oci://{server.host}"},
        {"name": "near", "version": "*", "repository": "file://../near"},
    ]
    lock = {"app/Chart.lock": {"dependencies": [dependencies[0] | {"version": "1.0.0"}]}}
    parent = below("app", chart(VERSION, dependencies=dependencies))
    repo.commit(parent | lock | below("near", chart(VERSION, "near", "0.1.0")))
    versions = {n: m["data"]["version"] for n, m in argo.objects(repo.source("app")).items()}
    ones = dict.fromkeys(("shop", "locked", "named", "twin"), "1.0.0")
    assert versions == ones | {"pushed": "3.0.0", "near": "0.1.0"}


def test_an_unlocked_dependency_is_followed_past_the_cache(argo, server, repo):
    wanted = {"name": "db", "version": "1.x", "repository": f"{server.url}/charts"}
    repo.commit(chart(VERSION, dependencies=[wanted]))
    for version in ("1.0.0", "1.1.0"):
        server.publish_chart(chart(VERSION, "db", version))
        assert argo.objects(repo.source())["db"]["data"] == {"version": version}


def test_a_login_goes_to_another_host_only_with_pass_credentials(argo, server, tmp_path):
    with serving(tmp_path / "other") as other:
        url = server.publish_chart(chart(VERSION), address=f"{other.url}/shop.tgz")
        other.pages["/shop.tgz"] = server.pages["/charts/shop-1.0.0.tgz"]
        for each in (server, other):
            each.require_login("robot", "chart-password")
        login = {"username": "robot", "password": "chart-password"}
        argo.create(argocd_secret("charts", "repository", url=url, **login))
        source = {"repoURL": url, "chart": "shop", "targetRevision": "1.0.0"}
        assert "HTTP 401" in argo.error(source)
        assert [login for *_, login in other.requests] == [None]
        assert argo.data(source | {"helm": {"passCredentials": True}}) == {"version": "1.0.0"}


def test_random_and_time_based_values_are_volatile(argo, repo):
    data = {
        "steady": 'now {{ "now" }} {{ .Values.now }}{{/* now */}}',
        "random": "{{ randAlphaNum 16 }}",
        "year": '{{ dateInZone "2006" now "UTC" }}',
        "checksum": '{{ include "day" . | sha256sum }}',
        "viaValues": "{{ tpl .Values.stamp . }}",
    }
    helpers = '{{ define "day" }}{{ now.Day }}{{ end }}'
    inner = archive(below("inner", chart({"year": '{{ now | date "2006" }}'}, "inner")))
    extra = {"templates/_day.tpl": helpers, "charts/inner-1.0.0.tgz": inner}
    repo.commit(chart(data) | extra | {"values.yaml": {"stamp": "{{ now | unixEpoch }}"}})
    for _ in ("rendered", "cached"):
        objects = argo.target(repo.source()).objects
        volatile = {d.manifest["metadata"]["name"]: set(d.volatile) for d in objects}
        own = {("data", key) for key in data if key != "steady"}
        assert volatile == {"shop": own, "inner": {("data", "year")}}


def test_an_object_with_a_random_name_is_left_out_and_its_twin_is_no_orphan(argo, repo):
    job = "{apiVersion: batch/v1, kind: Job, metadata: {name: 'x-{{ randAlpha 12 | lower }}'}}"
    repo.commit(VALUES | {"templates/job.yaml": job})
    loaded = argo.load(repo.source())
    (target,) = loaded.targets
    assert [desired.manifest["kind"] for desired in target.objects] == ["ConfigMap"]
    assert "a Job gets a new name" in loaded.notes[0]
    for group, kind, claimed in (("batch", "Job", False), ("", "Service", True)):
        ref = Ref(group, kind, argo.namespace, "x-earlier")
        live = {"metadata": {"annotations": target.tracking.marks(ref).annotations}}
        assert target.tracking.claims(ref, live) is claimed


def test_a_failing_template_is_named_without_the_values_that_it_quotes(argo, repo):
    repo.commit(chart({"a": '{{ fail (printf "bad %s %s" .Values.a (b64enc .Values.b)) }}'}))
    helm = {"values": "a: inline-canary", "parameters": [{"name": "b", "value": "other-canary"}]}
    message = argo.error(repo.source(helm=helm))
    assert "templates/map.yaml" in message
    assert message.endswith("bad *** ***")


def test_a_value_that_reads_as_an_alias_is_not_quoted(argo, repo):
    repo.commit(VALUES | {"values.yaml": "password: *canary"})
    assert "unknown anchor *** referenced" in argo.error(repo.source())


def test_a_missing_helm_is_named(argo, repo, programs):
    repo.commit(VALUES)
    programs.keep_only("git")
    assert argo.error(repo.source()) == "shop: helm is not installed: put it on PATH"
