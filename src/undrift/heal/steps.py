"""A step is one write to one object. It is put to the gate as one change for each finding."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from undrift.compare.findings import Drift
from undrift.heal.changes import Creation, Prune, Repair, Revelation, Revert
from undrift.heal.evidence.gather import Evidence
from undrift.heal.exposure import exposure_of
from undrift.heal.gate import judge
from undrift.heal.kinds import restarts_pods
from undrift.heal.outcome import Action, Outcome, Verdict
from undrift.model.objects import Object
from undrift.model.report import by_change
from undrift.scan.checker import Checker
from undrift.scan.results import Compared, Missing, Orphaned
from undrift.scan.selection import Selection
from undrift.sources.app import Method


class Step(Struct, frozen=True, kw_only=True):
    """One write to one object. Only `outcome` is masked, so nothing else may be shown."""

    checked: Compared | Missing | Orphaned
    # For a patch, the findings to heal.
    drifts: tuple[Drift, ...] = ()
    # None if nothing shows who deploys the object.
    method: Method | None = None
    # False for what the deployer makes on its own account, which carries no tracking marks.
    tracked: bool = True
    # It reveals its findings to the deployer, rather than healing them.
    reveals: bool = False
    # The revealed paths that it hides again. Such a step has no findings.
    lapsed: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"Step({self.action} {self.checked.ref})"

    @property
    def action(self) -> Action:
        if isinstance(self.checked, Compared):
            return "patch"
        return "create" if isinstance(self.checked, Missing) else "delete"

    @property
    def outcome(self) -> Outcome:
        checked, paths = self.checked, [drift.difference.path for drift in self.drifts]
        live = checked.live.body() if checked.live and paths else {}
        slips = ("ignore-rule-miss", "unknown-field")
        revealer = checked.target.app.revealer() if self.reveals else None
        return Outcome(
            action="hide" if self.lapsed else "reveal" if self.reveals else self.action,
            resource=replace(checked.report, findings=tuple(d.finding for d in self.drifts)),
            restarts_pods=restarts_pods(checked.ref, live, paths),
            notes=(
                *([revealer.removal] if revealer else []),
                *(
                    f"{path} is held, ignored, gone or no longer safe to remove"
                    for path in self.lapsed
                ),
                *checked.target.app.status.cautions,
                *(warning.message for warning in checked.report.warnings if warning.type in slips),
            ),
        )

    @property
    def subject(self) -> Object:
        """Git's manifest or, for a deletion, the live object."""
        checked = self.checked
        return (
            checked.live.body()
            if isinstance(checked, Orphaned)
            else checked.resolved.source.manifest
        )

    def stopped(self, verdict: Verdict) -> Outcome:
        """The outcome when a rule stops it. A stopped reveal drops its notes on the removal."""
        outcome = self.outcome.stopped(verdict)
        return replace(outcome, notes=(), restarts_pods=False) if self.reveals else outcome

    def by_change(self) -> list["Step"]:
        """One step for each finding, with linked findings together. Without findings, itself."""
        drifts = {id(drift.finding): drift for drift in self.drifts}
        groups = by_change(drift.finding for drift in self.drifts)
        return [self.of(drifts[id(finding)] for finding in group) for group in groups] or [self]

    def of(self, drifts: Iterable[Drift]) -> "Step":
        return replace(self, drifts=tuple(drifts))


class Terms(Struct, frozen=True, kw_only=True):
    """The terms of one heal: who asks for it, and for what."""

    checker: Checker
    prune: bool = False
    # No person has looked at it, so stricter rules apply and nothing counts as named.
    automatic: bool = False

    def vet(
        self, step: Step, evidence: Evidence, conflicts: Mapping[str, str] | None = None
    ) -> tuple[Step | None, list[Outcome]]:
        """Puts a step to the gate. Gives the part of it that passes, and the outcomes of the rest.

        `conflicts` say what has happened since the plan, by finding id or "" for the whole object.
        """
        verdicts = [judge(change, evidence) for change in self._changes(step, conflicts or {})]
        groups = _by_verdict(step.drifts, verdicts) if step.drifts else {v: [] for v in verdicts}
        stopped = [step.of(ds).stopped(why) for why, ds in groups.items() if why]
        if step.reveals and stopped and None in groups:
            # The deployer might remove a finding that must stay along with one that passed.
            passed, more = self.vet(step.of(groups[None]), evidence, conflicts)
            return passed, [*stopped, *more]
        return step.of(groups[None]) if None in groups else None, stopped

    def _changes(self, step: Step, conflicts: Mapping[str, str]) -> Iterator[Repair]:
        result, checker = step.checked, self.checker
        selection = Selection() if self.automatic else checker.selection
        common: Object = {
            "action": step.action,
            "cluster": result.target.cluster,
            "ref": result.ref,
            "result": result,
            "policy": checker.policy,
            "now": checker.clock.now(),
            "automatic": self.automatic,
        }
        if not isinstance(result, Compared):
            common["named"] = selection.names(result.ref, result.resource)
            common["conflict"] = conflicts.get("")
            if isinstance(result, Missing):
                yield Creation(**common, value=step.subject)
            else:
                yield Prune(**common, live=result.live.whole(), asked=self.prune)
            return
        live = result.live.whole()
        for drift in step.drifts:
            kind: type[Revert] = Revert
            if step.reveals:
                kind = Revelation
                common |= {"exposure": exposure_of(result, drift), "along": step.drifts}
            yield kind(
                **common,
                live=live,
                path=drift.difference.path,
                value=drift.wanted,
                drift=drift,
                selection=selection,
                named=selection.names_finding(result.ref, result.resource, drift),
                conflict=conflicts.get(drift.finding.id),
            )


def _by_verdict(
    drifts: Sequence[Drift], verdicts: Sequence[Verdict | None]
) -> dict[Verdict | None, list[Drift]]:
    """Groups drifts by their verdicts. What stops a finding also stops those linked to it.

    The rule `shown` stops no other, since the deployer will put that finding right by itself.
    """
    judged = list(zip(drifts, verdicts, strict=True))
    inherited = {
        key: verdict
        for drift, verdict in judged
        if verdict and verdict.rule != "shown"
        for key in drift.finding.linked
    }
    groups: dict[Verdict | None, list[Drift]] = {}
    for drift, verdict in judged:
        groups.setdefault(verdict or inherited.get(drift.finding.id), []).append(drift)
    return groups
