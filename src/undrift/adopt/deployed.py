"""Tells drift from what differs only because the checkout is not at the deployed revision."""

import contextlib

from undrift.adopt.workspaces import OpenWorkspaces
from undrift.compare.findings import Drift
from undrift.model.errors import UndriftError
from undrift.model.objects import Ref, identical
from undrift.scan.checker import Checker
from undrift.scan.request import Request
from undrift.scan.results import Compared
from undrift.scan.run import scan
from undrift.sources.app import AppRef
from undrift.sources.target import Loaded
from undrift.sources.workspace import Workspace

NOT_DRIFT = (
    "the cluster has what was deployed, and it is the checkout that is ahead or behind: "
    "sync or pull"
)


class Deployed:
    """Compares each app that has a workspace once more, with the revision that was deployed."""

    def __init__(self, request: Request, workspaces: OpenWorkspaces) -> None:
        self._request, self._workspaces = request, workspaces
        self._scans: dict[AppRef, dict[Ref, Compared] | None] = {}

    def is_drift(self, item: Compared, drift: Drift) -> bool:
        """Whether the live value differs from what was deployed too.

        Where that revision cannot be read, a deployer's value is taken to have come from it.
        """
        found = self._overlapping(item, drift)
        if found is None:
            return drift.finding.actor != "deployer" or self._workspace(item) is None
        return bool(found)

    def objection(self, item: Compared, drift: Drift) -> str | None:
        """Why adopting a real drift might undo work in the checkout, unless the user names it."""
        found, selection = self._overlapping(item, drift), self._request.selection
        if selection.names_finding(item.ref, item.resource, drift):
            return None
        insist = f"to take the live value all the same, pass --only {drift.finding.id}"
        if found is None:
            is_risky = self._workspace(item) and drift.finding.type == "removed"
            return (
                f"the deployed revision cannot be read, and may never have had it: {insist}"
                if is_risky
                else None
            )
        if doubt := self._doubt(item):
            return f"what was deployed is not known, because {doubt} ({insist})"
        here = drift.difference
        if any(
            d.difference.path == here.path and identical(d.difference.desired, here.desired)
            for d in found
        ):
            return None
        return f"the checkout has also changed it since the deployed revision: {insist}"

    def is_unknown(self, item: Compared) -> bool:
        """Whether the app has a deployed revision, and it cannot be read."""
        return self._workspace(item) is not None and self._checked(item) is None

    def _doubt(self, item: Compared) -> str | None:
        deployed = (self._checked(item) or {}).get(item.ref)
        return deployed.target.app.revision_doubt(item.ref) if deployed else None

    def _overlapping(self, item: Compared, drift: Drift) -> list[Drift] | None:
        checked = self._checked(item)
        if checked is None or item.ref not in checked:
            return None
        return [
            other
            for other in checked[item.ref].drifts
            if other.difference.overlaps(drift.difference)
        ]

    def _workspace(self, item: Compared) -> Workspace | None:
        """The app's workspace. None if it cannot be opened, which is reported when it is edited."""
        with contextlib.suppress(UndriftError):
            return self._workspaces.of(item.target.app)
        return None

    def _checked(self, item: Compared) -> dict[Ref, Compared] | None:
        app = item.target.app.ref
        if app not in self._scans:
            workspace = self._workspace(item)
            self._scans[app] = self._scan(workspace) if workspace else None
        return self._scans[app]

    def _scan(self, workspace: Workspace) -> dict[Ref, Compared] | None:
        with contextlib.suppress(UndriftError):
            if target := workspace.deployed():
                checked = scan(Loaded(targets=(target,)), Checker(self._request.policy)).checked
                return {c.ref: c for c in checked if isinstance(c, Compared)}
        return None
