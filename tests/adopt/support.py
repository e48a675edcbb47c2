"""Adoption in this process, against a snapshot in which a person has written every field."""

import json

from undrift.adopt.files import write
from undrift.adopt.run import adopting
from undrift.cluster.options import ClusterOptions
from undrift.scan.request import Request
from undrift.scan.scanning import scanning
from undrift.scan.selection import Selection
from undrift.sources.options import Sources


def request_for(folder, live, only=(), **sources):
    """With no managedFields, nothing is put down to admission."""
    placed = [o | {"metadata": {"namespace": "shop"} | o["metadata"]} for o in live]
    path = folder / "live.snapshot"
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": placed}))
    return Request(
        sources=Sources(**sources),
        cluster=ClusterOptions(live=str(path), namespace="shop"),
        selection=Selection(only=tuple(only)),
    )


def planned(request, **options):
    with adopting(request, **options) as adoption:
        return adoption.plan()


def adopted(request, **options):
    plan = planned(request, **options)
    write(plan.edits)
    return plan


def findings(request):
    with scanning(request) as scan:
        assert scan.report.exit_code() != 2, scan.report
        return [f.path for resource in scan.report.resources for f in resource.findings]


def reasons(plan):
    return "\n".join(refused.reason for refused in plan.refused)


def deployment(name="web", replicas=2, **container):
    labels = {"app": "web"}
    pod = {"containers": [{"name": "app", "image": "web:1.0", **container}]}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {
            "replicas": replicas,
            "selector": {"matchLabels": dict(labels)},
            "template": {"metadata": {"labels": dict(labels)}, "spec": pod},
        },
    }


def config_map(name="flags", **data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}


def variables(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def pod_of(workload):
    return workload["spec"]["template"]["spec"]
