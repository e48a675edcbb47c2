import pytest
from msgspec.structs import replace

from tests.web.views import application, scanned
from undrift.demo.view import RecordedView
from undrift.model.report import Failure
from undrift.sources.app import AppRef
from undrift.sources.plain import PlainApp
from undrift.web.app import application as flask_app
from undrift.web.extension import Proxy

MARKUP = "<img src=x onerror=alert(1)>"
PROXIED = {
    "Authorization": "Bearer proxy-token",
    "Argocd-Namespace": "argocd",
    "Argocd-Application-Name": "argocd:shop",
    "Argocd-Project-Name": "default",
}


class Tenant(PlainApp, frozen=True, kw_only=True):
    """Its project does not permit the namespace `other`."""

    def visible(self, refs):
        return {ref for ref in refs if ref.namespace != "other"}


def config_map(name, data, namespace="default"):
    owner = {"manager": "kubectl-edit", "operation": "Update", "apiVersion": "v1"}
    owner |= {"time": "2026-01-01T00:00:00Z", "fieldsType": "FieldsV1"}
    owner["fieldsV1"] = {"f:data": {f"f:{key}": {} for key in data}}
    metadata = {"name": name, "namespace": namespace, "managedFields": [owner]}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def view_of(apps, errors=()):
    """`apps` maps each name to its objects: a name, Git's data, the live data, and a namespace."""
    results, reports = [], []
    for name, objects in apps.items():
        desired = [config_map(n, data, *more) for n, data, _, *more in objects]
        live = [config_map(n, data, *more) for n, _, data, *more in objects if data]
        for manifest in desired:
            del manifest["metadata"]["managedFields"]
        scan = scanned(desired, [*live, config_map("bystander", {"a": "b"})])
        reports.append(replace(application(name), project="default"))
        for result in scan.checked:
            app = Tenant(session=result.target.app.session, ref=AppRef("application", name))
            result = result.with_target(replace(result.target, app=app, report=reports[-1]))
            results.append(replace(result, report=replace(result.report, app=name)))
    report = replace(
        scan.report,
        resources=tuple(result.report for result in results),
        apps=tuple(reports),
        errors=tuple(Failure(**error) for error in errors),
    )
    return RecordedView(replace(scan, report=report, checked=tuple(results)))


def client_of(view, **settings):
    proxy = Proxy(token="proxy-token", argocd_namespace="argocd", **settings)
    return flask_app(view, token="own-token", arguments=(), proxy=proxy).test_client()


@pytest.fixture
def fleet():
    blue = {"colour": "blue"}
    return view_of(
        {
            "shop": [("flags", blue, {**blue, "note": MARKUP}), ("gone", blue, None)],
            "bank": [("ledger", blue, {"colour": "private"})],
            "calm": [("steady", blue, blue)],
            "team/spy": [("theirs", {}, {"colour": "private"}, "other")],
        }
    )
