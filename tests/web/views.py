"""Views for the pages to show, with no daemon behind them."""

from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions
from undrift.cluster.snapshot import Snapshot
from undrift.daemon.view import Freshness
from undrift.demo.view import RecordedView
from undrift.model.objects import Desired, Notice, Origin
from undrift.model.policy import Policy
from undrift.model.report import AppReport, Finding, Report, ResourceReport
from undrift.model.times import now
from undrift.scan.checker import Checker
from undrift.scan.run import Scan, scan
from undrift.sources.options import Sources
from undrift.sources.plain import PlainApp
from undrift.sources.session import Session
from undrift.sources.target import Loaded, Target


class Staged(RecordedView):
    """Shows the report that a test gives it."""

    def __init__(self, report):
        super().__init__(Scan(report, (), Loaded(), Checker()))
        self.clusters = [Freshness(cluster="prod", last_good=now())]

    def show(self, report):
        self._report = report
        self.generation += 1

    def freshness(self):
        return self.clusters


def finding(path="spec.replicas", **fields):
    usual = {"id": "0123456789", "type": "changed", "severity": "medium", "desired": 2, "live": 5}
    credit = {"manager": "kubectl-edit", "managers": ("kubectl-edit",)}
    return Finding(**{**usual, **credit, "path": path, **fields})


def resource(name, *findings, **fields):
    usual = {"cluster": "prod", "api_version": "apps/v1", "kind": "Deployment", "namespace": "shop"}
    verdict = {
        "status": "Drifted" if findings else "Synced",
        "severity": next((f.severity for f in findings if not f.held_until), None),
    }
    return ResourceReport(**{**usual, **verdict, **fields}, name=name, findings=findings)


def application(name, argocd_status="Synced", cluster="prod"):
    return AppReport(name=name, type="application", cluster=cluster, argocd_status=argocd_status)


def fleet(apps, objects_each):
    """One app in ten has drifted, and one in a hundred uses a deprecated API."""
    old = Notice("deprecated-api", "apps/v1 Deployment is deprecated", "apps/v2")
    resources = [
        resource(
            f"web-{a}-{n}",
            *[finding(id=f"{a:010x}")] * (a % 10 == n == 0),
            app=f"app-{a}",
            cluster=f"cluster-{a % 3}",
            warnings=(old,) * (a % 100 == n == 1),
        )
        for a in range(apps)
        for n in range(objects_each)
    ]
    reports = (application(f"app-{a}", cluster=f"cluster-{a % 3}") for a in range(apps))
    return Report(resources=tuple(resources), apps=tuple(reports))


def scanned(desired, live, policy=None):
    """The real engine's scan of manifests against objects that a server gave."""
    objects = tuple(Desired(manifest, Origin("git.yaml", 1)) for manifest in desired)
    cluster = Snapshot.of(live, "prod")
    session = Session(Sources(), Clusters(ClusterOptions()), policy or Policy())
    app = PlainApp(session=session)
    target = Target(app=app, cluster=cluster, namespace=cluster.namespace, objects=objects)
    return scan(Loaded(targets=(target,)), Checker(policy or Policy(), explain=True))
