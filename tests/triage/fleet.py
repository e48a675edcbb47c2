"""A small snapshot with several causes of drift."""

import json
from datetime import timedelta

from tests.adopt.support import config_map, deployment
from tests.reports.scans import written
from tests.support.repos import write_files
from undrift.cluster.options import ClusterOptions
from undrift.model.policy_file import parse_policy
from undrift.model.times import format_time, now
from undrift.scan.request import Request
from undrift.scan.scanning import scanning
from undrift.scan.selection import Selection
from undrift.sources.options import Sources


def save(folder, tagged=6):
    """A machine has tagged each map `cN`, a person has edited `flags`, and `gone` is Missing."""
    maps = [config_map(f"c{n}", a="1") for n in range(tagged)]
    write_files(
        folder,
        {"git.yaml": [*maps, config_map(colour="blue"), config_map("gone"), deployment()]},
    )
    recently = format_time(now() - timedelta(minutes=5))
    live = [
        *(written(m | {"data": {"a": "1", "cost": "9"}}, "cost-tagger") for m in maps),
        written(config_map(colour="red"), time=recently),
        deployment(image="web:2.0"),
    ]
    placed = [o | {"metadata": {"namespace": "shop"} | o["metadata"]} for o in live]
    (folder / "live").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": placed}))


def scanned(folder, policy="", **selection):
    request = Request(
        sources=Sources(files=(str(folder / "git.yaml"),)),
        cluster=ClusterOptions(live=str(folder / "live"), namespace="shop"),
        policy=parse_policy(policy, ".undrift.yaml"),
        selection=Selection(**selection),
    )
    with scanning(request) as scan:
        return scan


def drifted(scan):
    return {r.name for r in scan.report.resources if r.status != "Synced"}
