"""What the writers of patches, creations and deletions share."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.live import Live
from undrift.heal.evidence.gather import Evidence
from undrift.heal.outcome import Outcome, State
from undrift.heal.steps import Step, Terms
from undrift.heal.write.recorder import Recorder
from undrift.scan.placement import ResolvedObject
from undrift.scan.results import CheckResult
from undrift.scan.selection import Selection

TOO_LONG = (
    "the last-applied annotation would be too long, so only a server-side sync can remove fields"
)
CHANGED = "it has changed since the plan was made: look at it, and heal again"


class Writer(Struct, frozen=True):
    terms: Terms
    evidence: Evidence
    recorder: Recorder

    @property
    def dry_run(self) -> bool:
        return self.recorder.dry_run

    @property
    def success(self) -> State:
        return "validated" if self.dry_run else "done"

    def vet(self, step: Step, conflicts: Mapping[str, str]) -> tuple[Step | None, list[Outcome]]:
        """Puts the step to the gate with fresh evidence. It comes before every request."""
        self.evidence.renew()
        return self.terms.vet(step, self.evidence, conflicts)

    def check(self, resolved: ResolvedObject, live: Live, *, confirm: bool = True) -> CheckResult:
        """Compares the whole object again, whichever of its findings the user chose."""
        checker = replace(self.terms.checker, selection=Selection())
        lister = self.evidence.lister(resolved.target.cluster)
        return checker.check(resolved, live, lister, dry_run=confirm)
