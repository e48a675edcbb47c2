"""Desired state from a local stand-in for Argo CD's API. `make test-argocd` asks the real one."""

import base64
import json
from pathlib import Path

import pytest

from tests.argocd import recordings
from tests.support.repos import serving, write_files
from tests.support.samples import config_map, secret

BASE = "/api/v1/applications/shop"
PLUGIN = {"repoURL": "https://git.example.com/shop.git", "plugin": {"name": "cue"}}


def managed(*objects):
    items = [{"targetState": json.dumps(obj), "liveState": "null"} for obj in objects]
    return json.dumps({"items": items})


def echo(query):
    manifest = config_map(**{key: ",".join(values) for key, values in query.items()})
    return 200, {}, json.dumps({"manifests": [json.dumps(manifest)]}).encode()


@pytest.fixture
def api(server, monkeypatch):
    server.authorization = "Bearer canary"
    monkeypatch.setenv("ARGOCD_AUTH_TOKEN", "canary")
    server.pages[f"{BASE}/manifests"] = echo
    return server


def test_a_plugin_app_is_compared_and_masked_values_are_no_drift(argo, space, api):
    space.deploy(config_map(), secret(password="real"))
    space.patch("configmap/flags", {"data": {"colour": "red"}})
    masked = secret() | {"data": {"password": "++++++++"}}
    marked = config_map()
    marked["metadata"]["annotations"] = {
        "argocd.argoproj.io/tracking-id": "shop:/ConfigMap:x/flags"
    }
    api.pages[f"{BASE}/managed-resources"] = managed(marked, masked, None)
    argo.create(argo.app(PLUGIN, destination={"name": "in-cluster", "namespace": space.namespace}))
    flags = ("--app", "shop", "--argocd-namespace", argo.namespace, "--argocd-server", api.url)
    report = space.report(*flags, exits=1)
    paths = {r["kind"]: [f["path"] for f in r["findings"]] for r in report["resources"]}
    assert paths == {"ConfigMap": ["data.colour"], "Secret": []}


def test_the_synced_revision_is_asked_for_when_argo_cd_is_ahead(argo, api):
    def asked(source, status, **options):
        data = argo.data(argo.app(source, status=status), argocd_server=api.url, **options)
        assert data.pop("appNamespace") == argo.namespace
        return data

    api.pages[f"{BASE}/managed-resources"] = managed(config_map(colour="unreleased"))
    waiting = recordings.status("release_waits", argo.namespace, PLUGIN, "abc", "def")
    assert asked(PLUGIN, waiting) == {"revision": "abc"}
    assert asked(PLUGIN, None, revision="a&b") == {"revision": "a&b"}
    several = asked([PLUGIN, PLUGIN], {"history": [{"revisions": ["a", "b"]}]})
    assert several == {"revisions": "a,b", "sourcePositions": "1,2"}


def test_a_hydrated_commit_is_not_sent_to_the_api_which_renders_the_dry_source(argo, api):
    repo = api.repository()
    api.authorization = None
    commit = repo.commit({"out/a.yaml": [config_map(colour="hydrated")]})
    api.pages[f"{BASE}/managed-resources"] = managed(config_map(colour="unreleased"))
    status = recordings.status("release_waits", argo.namespace, repo.source("out"), commit, "def")
    hydrator = {"drySource": repo.source(), "syncSource": {"path": "out", "targetBranch": "main"}}
    app = argo.app(None, status=status, sourceHydrator=hydrator)
    assert argo.data(app, argocd_server=api.url) == {"colour": "hydrated"}


def test_a_comparison_that_failed_is_not_taken_for_an_empty_app(argo, api):
    api.pages[f"{BASE}/managed-resources"] = managed(None)
    api.pages[f"{BASE}/manifests"] = lambda _: (500, {}, b'{"message": "password=canary"}')
    app = argo.app(PLUGIN, status={"conditions": [{"type": "ComparisonError"}]})
    message = argo.error(app, argocd_server=api.url)
    assert "HTTP 500" in message
    assert "canary" not in message


def test_a_page_that_is_not_the_api_is_an_error(argo, api):
    api.pages[f"{BASE}/managed-resources"] = "<html>Sign in</html>"
    assert "JSON" in argo.error(PLUGIN, argocd_server=api.url)


def test_the_clis_login_is_used_only_for_its_own_server(argo, api, tmp_path, monkeypatch):
    monkeypatch.delenv("ARGOCD_AUTH_TOKEN")
    with serving(tmp_path / "secure", tls=True) as secure:
        secure.authorization = "Bearer saved"
        secure.pages[f"/argo{BASE}/managed-resources"] = managed(config_map())
        authority = base64.b64encode(secure.ca.encode()).decode()
        own = {"certificate-authority-data": authority, "grpc-web-root-path": "argo"}
        config = {
            "current-context": "work",
            "contexts": [{"name": "work", "server": secure.host, "user": "me"}],
            "servers": [{"server": secure.host, **own}],
            "users": [{"name": "me", "auth-token": "saved"}],
        }
        assert "certificate" in argo.error(PLUGIN, argocd_server=secure.host)
        write_files(Path.home(), {".config/argocd/config": config})
        assert list(argo.objects(PLUGIN, argocd_server=secure.host)) == ["flags"]
    assert "argocd login" in argo.error(PLUGIN, argocd_server=api.url)
    assert [login for *_, login in api.requests] == [None]
