"""A whole adoption: scans, sorts out what cannot be adopted, and gathers the proven edits."""

import contextlib
from collections.abc import Collection, Iterable, Iterator

from undrift.adopt.deployed import NOT_DRIFT, Deployed
from undrift.adopt.editors import Editors
from undrift.adopt.placing import Placing, changes_among
from undrift.adopt.plan import Plan, Refused
from undrift.adopt.renders import names_older_hash
from undrift.adopt.secrets import brings_credential, copies_in, secret_values, seen_in
from undrift.adopt.workspaces import OpenWorkspaces
from undrift.cluster.connect import Clusters
from undrift.compare.findings import Drift
from undrift.compare.keys import keyed
from undrift.model.errors import InputError
from undrift.model.objects import Ref
from undrift.model.paths import Path, is_within, key_text
from undrift.model.report import MASK
from undrift.scan.checker import Checker
from undrift.scan.progress import Progress, quiet
from undrift.scan.request import Request
from undrift.scan.results import CheckResult, Compared
from undrift.scan.run import Scan, scan
from undrift.sources.load import check_sources, load
from undrift.sources.session import Session

_WHOLE_OBJECTS = {
    "Missing": "it is Missing, and adopt deletes no object: remove it from Git, or heal it",
    "Orphaned": "it is Orphaned: put it back in Git with --only KIND/NAME --into DIR, or prune it",
}
_SECRET = (
    "a Secret's values, and the annotations that may hold them, are never written to Git: "
    "change it where it is kept"
)
_COPY = "it holds a Secret's value, which is never written to Git: refer to the Secret instead"
_CREDENTIAL = (
    "it holds what looks like a credential, which is never written to Git: "
    "refer to a Secret instead, or edit the file yourself"
)
_SENSITIVE = "its value comes from a Secret, which is never written to Git: change it there"
_VARIABLE = "Git has a variable here, which adopt never writes over: change the variable"
_VOLATILE = "the chart generates it or looks it up, so Git has no value to change"
_LINKED = "it is one change with a finding that cannot be adopted, and invalid without it"
_OLDER_HASH = "it only names another version of a generated object: sync"


class Adoption:
    """Plans any choice of one scan's findings. It writes nothing."""

    def __init__(
        self, request: Request, scanned: Scan, editors: Editors, deployed: Deployed
    ) -> None:
        self._request, self._scan = request, scanned
        self._editors, self._deployed = editors, deployed
        desired = [d.manifest for target in scanned.loaded.targets for d in target.objects]
        live = [c.live.body() for c in scanned.checked if c.live and c.ref.is_secret]
        self._secrets = secret_values([*desired, *live])
        self._public = [manifest for manifest in desired if not Ref.of(manifest).is_secret]

    def results(self, plan: Plan) -> Iterator[tuple[Compared, list[Drift]]]:
        """Each object of which the plan adopts something, with those findings."""
        ids = {item.finding.id for item in plan.adopted}
        for result in self._scan.checked:
            drifts = [drift for drift in result.drifts if drift.finding.id in ids]
            if drifts and isinstance(result, Compared):
                yield result, drifts

    def plan(self, ids: Collection[str] | None = None, progress: Progress = quiet) -> Plan:
        """Plans the edits for the findings `ids` and those linked to them, or for all."""
        placing = Placing(self._scan, self._editors)
        placing.notes += self._scan.report.notes
        placing.refused += [
            Refused(e.app or "the scan", e.message.removeprefix(f"{e.app}: "))
            for e in self._scan.report.errors
        ]
        chosen = []
        for item in self._scan.checked:
            if not isinstance(item, Compared):
                self._leave_whole(item, placing)
            elif drifts := self._adoptable(item, ids, placing):
                chosen.append((item, drifts))
        placing.place(chosen, progress)
        return Plan(
            edits=self._editors.files.edits(placing.draft),
            adopted=tuple(placing.adopted),
            refused=tuple(placing.refused),
            notes=tuple(dict.fromkeys(placing.notes)),
            warnings=tuple(dict.fromkeys(placing.warnings)),
            secrets=self._secrets,
        )

    def _leave_whole(self, item: CheckResult, placing: Placing) -> None:
        """Says why an object that was not compared is left alone."""
        report, selection = item.report, self._request.selection
        is_named = any("/" in s and "*" not in s for s in selection.paths(item.ref, item.resource))
        if report.status == "Unknown":
            placing.refused.append(
                Refused(str(item.ref), f"it could not be checked: {report.reason}")
            )
        elif (why := _WHOLE_OBJECTS.get(report.status)) and is_named:
            placing.refused.append(Refused(str(item.ref), why))
        elif why:
            placing.notes.append(f"{item.ref} is left alone: {why}")

    def _adoptable(
        self, item: Compared, ids: Collection[str] | None, placing: Placing
    ) -> list[Drift]:
        """The chosen findings that may be written to Git. `placing` is told of the others."""
        kept = []
        for change in changes_among(item.drifts):
            if ids is not None and not any(drift.finding.id in ids for drift in change):
                continue
            obstacles = [self._obstacle(item, drift) for drift in change]
            if not any(obstacles):
                kept += change
                continue
            for drift, why in zip(change, obstacles, strict=True):
                subject = f"{item.ref} {drift.finding.path}"
                is_asked = drift.finding.id in self._request.selection.only
                if why is _OLDER_HASH or (why is NOT_DRIFT and not is_asked):
                    placing.warnings.append(f"{subject} is left alone: {why}")
                else:
                    placing.refused.append(Refused(subject, why or _LINKED))
        if kept and self._deployed.is_unknown(item):
            placing.warnings.append(
                f"{item.report.app}: the deployed revision cannot be read, "
                "so check that the edit undoes no commit"
            )
        return kept

    def _obstacle(self, item: Compared, drift: Drift) -> str | None:
        """Why the finding must not be written to Git, if there is a reason."""
        if item.ref.is_secret and _may_hold_value(drift):
            return _SECRET
        if self._copies_secret(drift):
            return _COPY
        if why := _not_in_git(item, drift):
            return why
        if brings_credential(item, drift.difference):
            return _CREDENTIAL
        if names_older_hash(item.target, drift.difference):
            return _OLDER_HASH
        is_drift = self._deployed.is_drift(item, drift)
        return self._deployed.objection(item, drift) if is_drift else NOT_DRIFT

    def _copies_secret(self, drift: Drift) -> bool:
        """Whether the live value holds a Secret's value.

        What Git has in the open already, such as a database's name, is no secret.
        """
        live = drift.difference.live
        copied = copies_in(live, self._secrets) | (
            seen_in(live) - seen_in(drift.difference.desired)
        )
        return bool(copied and copied - copies_in(self._public, copied))


def is_never_adopted(item: Compared, drift: Drift) -> bool:
    """Whether adopt is sure to refuse the finding, as far as this one object can tell."""
    is_secret = item.ref.is_secret and _may_hold_value(drift)
    return bool(is_secret or _not_in_git(item, drift) or brings_credential(item, drift.difference))


def _not_in_git(item: Compared, drift: Drift) -> str | None:
    """Says so if Git does not hold the value as plain text. An edit would destroy its origin."""
    source, path = item.resolved.source, drift.difference.path
    if source.encrypted:
        return "it is encrypted in Git, and adopt decrypts nothing: edit it with its own tool"

    def places(paths: Iterable[Path]) -> Iterator[Path]:
        return (keyed(source.manifest, each, item.shape) for each in paths)

    for paths, why in ((source.sensitive, _SENSITIVE), (source.variables, _VARIABLE)):
        if any(is_within(path, place) or is_within(place, path) for place in places(paths)):
            return why
    return _VOLATILE if any(is_within(path, place) for place in places(source.volatile)) else None


def _may_hold_value(drift: Drift) -> bool:
    is_data = drift.difference.path[0] in ("data", "stringData")
    return is_data or MASK in key_text([drift.finding.desired, drift.finding.live])


@contextlib.contextmanager
def adopting(
    request: Request, values_file: str | None = None, progress: Progress = quiet
) -> Iterator[Adoption]:
    """Scans, and gives an `Adoption` to plan with.

    `values_file` is where Helm values go. Raises UndriftError.
    """
    sources = request.sources
    if sources.revision:
        raise InputError("adopt edits the files as they are now: drop --revision, and check it out")
    check_sources(sources, editing=True)
    with Clusters(request.cluster) as clusters, contextlib.ExitStack() as stack:
        workspaces = OpenWorkspaces(Session(sources, clusters, request.policy), stack)
        if values_file and not workspaces.are_any:
            raise InputError("--values-file applies to apps: pass --app NAME and --checkout DIR")
        progress("reading desired state")
        loaded = load(sources, clusters, request.policy, editing=True)
        scanned = scan(loaded, Checker(request.policy, request.selection), progress)
        editors = Editors(workspaces, sources.checkout, values_file, stack)
        yield Adoption(request, scanned, editors, Deployed(request, workspaces))
