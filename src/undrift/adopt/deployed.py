"""Tells drift from what differs only because the checkout is not at the deployed revision."""

from msgspec.structs import replace

from undrift.cluster.connect import Clusters
from undrift.compare.findings import Drift
from undrift.model.errors import UndriftError
from undrift.model.objects import Ref, identical
from undrift.scan.checker import Checked, Checker
from undrift.scan.run import Request, scan
from undrift.sources.argocd.application import Application, Declared
from undrift.sources.argocd.fleet import Fleet

NOT_DRIFT = (
    "the cluster has what was deployed, and it is the checkout that is ahead or behind: "
    "sync or pull"
)


class Deployed:
    """Compares each Application once more, with the revision that Argo CD deployed."""

    def __init__(self, request: Request, clusters: Clusters) -> None:
        self._request, self._clusters = request, clusters
        self._scans: dict[str, dict[Ref, Checked] | None] = {}

    def is_drift(self, item: Checked, drift: Drift) -> bool:
        """Where that revision cannot be read, a deployer's value is taken to have come from it."""
        found = self._overlapping(item, drift)
        if found is None:
            return drift.finding.actor != "deployer" or item.target.application is None
        return bool(found)

    def objection(self, item: Checked, drift: Drift) -> str | None:
        """Why adopting a real drift might undo work in the checkout, unless the user names it."""
        found, selection = self._overlapping(item, drift), self._request.selection
        if drift.finding.id in selection.only or any(
            selection.paths(item.ref, item.resource).values()
        ):
            return None
        insist = f"to take the live value all the same, pass --only {drift.finding.id}"
        if found is None:
            is_risky = item.target.application and drift.finding.type == "removed"
            return (
                f"the deployed revision cannot be read, and may never have had it: {insist}"
                if is_risky
                else None
            )
        here = drift.difference
        if any(
            d.difference.path == here.path and identical(d.difference.desired, here.desired)
            for d in found
        ):
            return None
        return f"the checkout has also changed it since the deployed revision: {insist}"

    def is_unknown(self, item: Checked) -> bool:
        application = item.target.application
        return application is not None and self._checked(application) is None

    def _overlapping(self, item: Checked, drift: Drift) -> list[Drift] | None:
        application = item.target.application
        checked = self._checked(application) if application else None
        if checked is None or item.ref not in checked:
            return None
        return [
            other
            for other in checked[item.ref].drifts
            if other.difference.overlaps(drift.difference)
        ]

    def _checked(self, application: Application) -> dict[Ref, Checked] | None:
        if application.instance not in self._scans:
            self._scans[application.instance] = self._scan(application)
        return self._scans[application.instance]

    def _scan(self, application: Application) -> dict[Ref, Checked] | None:
        """From the server or, if that is out of reach, from the clone's own history."""
        given, policy = self._request.sources, self._request.policy
        _, sources, revisions = Declared.of(application.raw).deployed()
        commit = next((r for s, r in zip(sources, revisions, strict=True) if s.is_git), "")
        for source in (replace(given, checkout=None), replace(given, revision=commit or "HEAD")):
            try:
                with Fleet(source, self._clusters, policy) as fleet:
                    loaded = fleet.load([application.raw])
                if not loaded.errors:
                    checked = scan(loaded, Checker(policy)).checked
                    return {c.ref: c for c in checked if c.report.status in ("Synced", "Drifted")}
            except UndriftError:
                continue
        return None
