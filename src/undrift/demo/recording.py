"""Scans the bundled recording with the real engine. `scripts/record_demo.py` makes it."""

from pathlib import Path

from undrift.cluster.snapshot import Snapshot
from undrift.model.manifests import read_manifests
from undrift.scan.checker import Checker
from undrift.scan.run import Scan, scan
from undrift.sources.target import Loaded, Target

NAMESPACE = "shop"
MANIFESTS = Path(__file__).parent / NAMESPACE
RECORDING = Path(__file__).parent / "live.yaml"


def demo_scan(*, explain: bool = False) -> Scan:
    desired = (
        source
        for file in sorted(MANIFESTS.glob("*.yaml"))
        for source in read_manifests(file.read_bytes(), f"{NAMESPACE}/{file.name}")
    )
    live = [item.manifest for item in read_manifests(RECORDING.read_bytes(), RECORDING.name)]
    cluster = Snapshot.of(live, "demo")
    target = Target(cluster=cluster, namespace=NAMESPACE, objects=tuple(desired))
    return scan(Loaded(targets=(target,)), Checker(explain=explain))
