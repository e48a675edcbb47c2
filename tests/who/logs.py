"""Audit events in each form that undrift reads, and the objects that they are about."""

import json
from datetime import UTC, datetime

from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.scan.attribution.change import Subject

DEPLOYMENTS = Resource("apps", "v1", "Deployment", "deployments", True)
START = datetime(2026, 1, 1, tzinfo=UTC).timestamp()


def at(second, spec="seconds"):
    instant = datetime.fromtimestamp(START + second, UTC)
    return instant.isoformat(timespec=spec).replace("+00:00", "Z")


def event(second, user, manager="kubectl-label", verb="patch", sub="", query="", code=200, **more):
    ref = {"resource": "deployments", "namespace": "shop", "name": "web", "apiGroup": "apps"}
    path = f"/apis/apps/v1/namespaces/shop/deployments/web/{sub}".rstrip("/")
    return {
        "kind": "Event",
        "apiVersion": "audit.k8s.io/v1",
        "stage": "ResponseComplete",
        "requestURI": f"{path}?{f'fieldManager={manager}' if manager else ''}{query}",
        "verb": verb,
        "user": {"username": user},
        "userAgent": "kubectl/v1.34.0 (linux/amd64) kubernetes/f28b4c9",
        "objectRef": {**ref, "subresource": sub} if sub else ref,
        "responseStatus": {"metadata": {}, "code": code},
        "requestReceivedTimestamp": at(second + 0.2, "microseconds"),
        "stageTimestamp": at(second + 0.3, "microseconds"),
        **more,
    }


def gke(e):
    return {
        "labels": {"command.gke.io/dryRun": "All"} if "dryRun" in e["requestURI"] else {},
        "operation": {"first": True, "last": True, "producer": "k8s.io"},
        "protoPayload": {
            "authenticationInfo": {"principalEmail": e["user"]["username"]},
            "methodName": f"io.k8s.apps.v1.deployments.{e['verb']}",
            "requestMetadata": {"callerSuppliedUserAgent": e["userAgent"]},
            "resourceName": "apps/v1/namespaces/shop/deployments/web",
            "request": {"@type": "k8s.io/Patch", **e.get("requestObject", {})},
            "serviceName": "k8s.io",
            "status": {} if e["responseStatus"]["code"] < 300 else {"code": 7},
        },
        "timestamp": e["stageTimestamp"],
    }


def aks_row(e, column):
    return {
        "Verb": e["verb"],
        "Stage": e["stage"],
        "RequestUri": e["requestURI"],
        "UserAgent": e["userAgent"],
        "User": column(e["user"]),
        "ObjectRef": column(e["objectRef"]),
        "ResponseStatus": column(e["responseStatus"]),
        "RequestObject": e.get("requestObject", "skipped-too-big-size-object"),
        "RequestReceivedTime": e["requestReceivedTimestamp"],
        "StageReceivedTime": e["stageTimestamp"].replace("Z", "0Z"),
    }


def lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def subject(*entries, replicas=2):
    """A Deployment that was made at second 0. An entry is (manager, second, label names...)."""
    managed = [
        {
            "manager": manager,
            "operation": "Update",
            "time": at(second),
            "fieldsV1": {"f:metadata": {"f:labels": {".": {}, **{f"f:{n}": {} for n in names}}}},
        }
        for manager, second, *names in entries
    ]
    metadata = {"name": "web", "namespace": "shop", "creationTimestamp": at(0)}
    obj = {"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"replicas": replicas}}
    return Subject(
        DEPLOYMENTS, Live.of({**obj, "metadata": {**metadata, "managedFields": managed}})
    )
