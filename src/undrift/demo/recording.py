"""Scans the bundled recording with the real engine. `scripts/record_demo.py` makes it."""

from pathlib import Path

from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions
from undrift.cluster.snapshot import Snapshot
from undrift.model.manifests import read_manifests
from undrift.model.objects import Desired
from undrift.model.policy import Policy
from undrift.model.report import AppReport
from undrift.scan.checker import Checker
from undrift.scan.run import Scan, scan
from undrift.sources.app import AppRef
from undrift.sources.options import Sources
from undrift.sources.plain import PlainApp
from undrift.sources.session import Session
from undrift.sources.target import Loaded, Target

NAMESPACE = "shop"
MANIFESTS = Path(__file__).parent / NAMESPACE
RECORDING = Path(__file__).parent / "live.yaml"
_SESSION = Session(Sources(), Clusters(ClusterOptions(live=str(RECORDING))), Policy())
_NOTE = (
    "This is a recording of a real API server. No Argo CD ran there: its column shows "
    "what kubectl diff said, which asks the same question."
)


def demo_scan(*, explain: bool = False) -> Scan:
    desired = (source for file in manifest_files() for source in _desired(file))
    target = Target(
        app=PlainApp(session=_SESSION),
        cluster=_cluster(),
        namespace=NAMESPACE,
        objects=tuple(desired),
    )
    return scan(Loaded(targets=(target,)), Checker(explain=explain))


def demo_scan_by_app() -> Scan:
    """Scans the recording with each file as an app, and Argo CD's recorded verdict on it."""
    cluster, targets, apps = _cluster(), [], []
    listing = cluster.list(cluster.discovery().versions("argoproj.io", "Application")[0])
    verdicts = {live.name: live.whole()["status"]["sync"]["status"] for live in listing.items}
    for file in manifest_files():
        name = file.stem
        app = AppReport(
            name=name, type="application", cluster=cluster.name, argocd_status=verdicts[name]
        )
        apps.append(app)
        targets.append(
            Target(
                app=PlainApp(session=_SESSION, ref=AppRef(app.type, name)),
                cluster=cluster,
                namespace=NAMESPACE,
                objects=_desired(file),
                report=app,
            )
        )
    loaded = Loaded(targets=tuple(targets), apps=tuple(apps), notes=(_NOTE,))
    return scan(loaded, Checker(explain=True))


def manifest_files() -> list[Path]:
    return sorted(MANIFESTS.glob("*.yaml"))


def _desired(file: Path) -> tuple[Desired, ...]:
    return tuple(read_manifests(file.read_bytes(), f"{NAMESPACE}/{file.name}"))


def _cluster() -> Snapshot:
    recorded = read_manifests(RECORDING.read_bytes(), RECORDING.name)
    return Snapshot.of([item.manifest for item in recorded], "demo")
