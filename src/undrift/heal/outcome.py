"""What a heal or an undo plans and does. Encoded as JSON, these types are its `-o json`.

They hold only masked values, so a view may show every field.
"""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from undrift.model.report import Failure, Finding, ResourceReport

Action = Literal["patch", "create", "delete"]
# What an outcome is about. A reveal, and the hiding of one, patch only metadata.
Deed = Literal[Action, "reveal", "hide"]
# `validated` and `not-validated` end a dry run. `skipped` is left alone on purpose, `refused` was
# stopped by a rule before anything was sent, and `failed` was tried.
State = Literal["planned", "done", "validated", "not-validated", "skipped", "refused", "failed"]


# The `rule` of an outcome whose object turned out to be as it should.
NOTHING_TO_DO = "nothing-to-do"


class Verdict(Struct, frozen=True):
    """Why a change is not made."""

    rule: str
    state: Literal["skipped", "refused"]
    reason: str


class Outcome(Struct, frozen=True, rename="camel", kw_only=True):
    """One action on one object. Findings that end differently are in separate outcomes."""

    action: Deed
    state: State = "planned"
    # Its `findings` are just those that this outcome is about.
    resource: ResourceReport
    # Of a reveal, whether the deployer's later removal of the field does.
    restarts_pods: bool = False
    # The rule that skipped or refused it.
    rule: str | None = None
    # Why it was not done, and the way past that.
    reason: str | None = None
    notes: tuple[str, ...] = ()

    def ended(self, state: State, reason: str | None = None, *notes: str) -> "Outcome":
        return replace(self, state=state, reason=reason, notes=(*self.notes, *notes))

    def stopped(self, verdict: Verdict) -> "Outcome":
        return replace(self, state=verdict.state, rule=verdict.rule, reason=verdict.reason)

    def needless(self, reason: str) -> "Outcome":
        return self.stopped(Verdict(NOTHING_TO_DO, "skipped", reason))

    def about(self, findings: tuple[Finding, ...]) -> "Outcome":
        return replace(self, resource=replace(self.resource, findings=findings))


class Result(Struct, frozen=True, rename="camel", kw_only=True):
    """`id` names the heal in the journal, and is None if nothing was written."""

    version: int = 1
    id: str | None = None
    dry_run: bool = False
    outcomes: tuple[Outcome, ...] = ()
    # What could not be looked at, and so was not healed.
    errors: tuple[Failure, ...] = ()

    def exit_code(self) -> int:
        """0 if all that was planned is done, else 2."""
        stopped = any(outcome.state in ("refused", "failed") for outcome in self.outcomes)
        return 2 if stopped or self.errors else 0
