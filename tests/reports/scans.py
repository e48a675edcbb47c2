"""Scans of made-up snapshots: what a format does with a report needs no server."""

import yaml

from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions
from undrift.cluster.snapshot import Snapshot
from undrift.model.manifests import read_manifests
from undrift.model.policy import Policy
from undrift.report.outcome import Outcome
from undrift.scan.checker import Checker
from undrift.scan.run import scan
from undrift.sources.options import Sources
from undrift.sources.plain import PlainApp
from undrift.sources.session import Session
from undrift.sources.target import Loaded, Target


def scanned(desired, live, *, cluster="prod", file="git.yaml", **loaded):
    """`desired` is a list of objects, or the text of a file."""
    text = desired if isinstance(desired, str) else yaml.safe_dump_all(desired, sort_keys=False)
    target = Target(
        app=PlainApp(session=Session(Sources(), Clusters(ClusterOptions()), Policy())),
        cluster=Snapshot.of(live, cluster, "shop"),
        namespace="shop",
        objects=tuple(read_manifests(text.encode(), file)),
    )
    return scan(Loaded(targets=(target,), **loaded), Checker())


def outcome(desired, live, baseline=None, fail_on="low", **options):
    return Outcome.of(scanned(desired, live, **options), fail_on, baseline)


def written(obj, manager="kubectl-edit", time="2026-03-02T09:14:07Z"):
    """`obj`, with `manager` as the owner of all its data."""
    fields = {"f:data": {f"f:{key}": {} for key in obj["data"]}}
    entry = {"manager": manager, "operation": "Update", "time": time, "fieldsV1": fields}
    record = [{**entry, "apiVersion": obj["apiVersion"]}]
    return {**obj, "metadata": {**obj["metadata"], "managedFields": record}}
