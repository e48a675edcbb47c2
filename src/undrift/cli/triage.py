"""`undrift triage`."""

import contextlib
import re
from typing import Literal

import click
from msgspec.structs import replace

from undrift.adopt.files import write
from undrift.adopt.policy import add_ignore_rules
from undrift.adopt.run import adopting
from undrift.cli import adopt_text, heal_text, prompts
from undrift.cli.console import painter, progress, show
from undrift.cli.options import audit_option, finding_options, request_arguments, typed_arguments
from undrift.cli.triage_text import Offers, cause_lines, choices_for, member_lines, with_linked
from undrift.compare.findings import finding_id
from undrift.heal import hold as holding
from undrift.heal.journal import Journal
from undrift.heal.kinds import NAMESPACE
from undrift.heal.outcome import Outcome as HealOutcome
from undrift.heal.plan import plan
from undrift.heal.write.batches import Pace
from undrift.heal.write.run import heal
from undrift.model.errors import InputError, UndriftError
from undrift.model.objects import Ref
from undrift.model.policy_file import DEFAULT_FILE
from undrift.model.times import format_time, now, parse_duration
from undrift.report.causes import Cause, causes, summary_lines
from undrift.report.ignoring import narrowest_rules, policy_lines
from undrift.report.outcome import Outcome
from undrift.report.terminal import count
from undrift.report.text import closing_lines
from undrift.scan.request import Request
from undrift.scan.results import Compared, Missing, Orphaned
from undrift.scan.run import Scan
from undrift.scan.scanning import scanning
from undrift.scan.selection import Selection

_VERB = "triage"
# After `again`, what is left of the cause is asked about once more.
_Decision = Literal["done", "again", "skip", "quit"]


@click.command()
@finding_options
@audit_option
def triage(request: Request) -> int:
    """Go through the drift cause by cause: ignore, heal, adopt, hold or skip each.

    It shows every write and asks first. With no terminal it only prints what it would offer.

    Exit codes: 0 no drift is left, 1 some is, 2 something could not be checked.

    \b
    Examples:
      undrift triage -f manifests/ -n shop
      undrift triage --all-apps --checkout .
      undrift triage --all-apps --actor person > offers.txt
    """
    policy_file = click.get_current_context().params["config"] or DEFAULT_FILE
    if not prompts.is_conversation():
        return _print_offers(request, policy_file)
    if "-" in (*request.sources.files, *request.audit_logs):
        raise InputError("triage looks again after each step, so it cannot read -: name a file")
    if request.selection.ids:
        raise InputError("triage works on causes: choose them by path or filter, and not by id")
    return _Triage(request, policy_file).run()


def _print_offers(request: Request, policy_file: str) -> int:
    with progress() as tell, scanning(request, progress=tell) as scan:
        outcome = Outcome.of(scan)
    arguments = request_arguments(without=Selection.__struct_fields__)
    narrowing = typed_arguments("exclude", "managers", "actors", "severity", "since")
    paint, offers = painter(), Offers(outcome, request.selection, arguments, narrowing, policy_file)
    found = [cause for cause in causes(outcome) if cause.severity]
    for number, cause in enumerate(found, 1):
        show(cause_lines(cause, number, len(found), paint))
        show([*offers.lines(cause, paint), ""])
    show(closing_lines(outcome.report, paint))
    return outcome.exit_code()


class _Triage:
    """One conversation. It scans again after each write, so that no step rests on old findings."""

    def __init__(self, request: Request, policy_file: str) -> None:
        self._request, self._policy_file, self._paint = request, policy_file, painter()
        # The findings that the user has decided on, whether or not they are gone.
        self._decided: set[str] = set()
        self._steps = 0

    def run(self) -> int:
        while True:
            with contextlib.ExitStack() as connected:
                with progress() as tell:
                    scan = connected.enter_context(scanning(self._request, progress=tell))
                outcome = Outcome.of(scan)
                if not self._steps:
                    show(summary_lines(causes(outcome), self._paint))
                if not self._until_a_write(scan, outcome):
                    show(closing_lines(outcome.report, self._paint))
                    return outcome.exit_code()

    def _until_a_write(self, scan: Scan, outcome: Outcome) -> bool:
        """Takes one cause after another. False if none is left, or the user quits."""
        undecided = outcome.narrowed(lambda item: item.id not in self._decided)
        found = [cause for cause in causes(undecided) if cause.severity]
        total = self._steps + len(found)
        for cause in found:
            show(cause_lines(cause, self._steps + 1, total, self._paint))
            answer = self._decide(cause, scan, outcome)
            show([""])
            if answer == "quit":
                return False
            self._steps += answer != "again"
            if answer != "again":
                self._decided |= with_linked(cause)
            if answer != "skip":
                return True
        return False

    def _decide(self, cause: Cause, scan: Scan, outcome: Outcome) -> _Decision:
        """Asks until something is done. A step that is declined leads back to the question."""
        while True:
            try:
                match prompts.choose(_VERB, choices_for(cause)):
                    case "list":
                        show(member_lines(cause.members, self._paint))
                    case "ignore" if self._ignore(cause, outcome):
                        return "done"
                    case "heal" if healed := self._heal(cause, scan):
                        return healed
                    case "adopt" if adopted := self._adopt(cause):
                        return adopted
                    case "hold":
                        self._hold(cause)
                        return "done"
                    case "skip":
                        return "skip"
                    case "quit":
                        return "quit"
            except UndriftError as error:
                show([self._paint(f"error: {error}", "red")])

    def _ignore(self, cause: Cause, outcome: Outcome) -> bool:
        rules = narrowest_rules(cause, outcome)
        show(["", *policy_lines(rules), ""])
        if not prompts.confirm(_VERB, f"Add this to {self._policy_file}?"):
            return False
        terms = {"reason": prompts.text(_VERB, "Why is it no drift? (optional):")}
        if lasts := prompts.text(_VERB, "For how long, such as 30d? (empty is for good):"):
            terms["expires"] = format_time(now() + parse_duration(lasts))
        given = {key: value for key, value in terms.items() if value}
        policy = add_ignore_rules(self._policy_file, [rule | given for rule in rules])
        self._request = replace(self._request, policy=policy)
        show([self._paint(f"Added {count(len(rules), 'rule')} to {self._policy_file}.", "green")])
        return True

    def _heal(self, cause: Cause, scan: Scan) -> _Decision | None:
        """Heals one cause, from a plan of the whole scan.

        To scan for the cause's ids would name its findings, and so get them past some of the rules.
        """
        ids = with_linked(cause)
        missing = (m.item.resource for m in cause.members if isinstance(m.result, Missing))
        # The deployer would create these first, if they are gone, though Git may not declare them.
        namespaces = {(r.cluster, Ref(*NAMESPACE, "", r.namespace or "")) for r in missing}

        def belongs(outcome: HealOutcome) -> bool:
            report = outcome.resource
            if outcome.action == "create" and (report.cluster, report.ref) in namespaces:
                return True
            own = [finding.id for finding in report.findings]
            return not ids.isdisjoint(own or [finding_id(report.cluster, report.ref, "")])

        with progress() as tell:
            tell("planning the heal")
            whole = plan(scan, prune=cause.types == "orphaned")
        left = (each for each in whole.left if belongs(each))
        own = (o.about(tuple(f for f in o.resource.findings if f.id in ids)) for o in left)
        planned = replace(whole.narrowed(belongs), left=tuple(own), errors=())
        shown, pace = planned.outcomes, None
        show(["", *heal_text.plan_lines(shown, self._paint)])
        if not (planned.steps and prompts.confirm(_VERB, "Heal all this?")):
            return None
        if sum(step.outcome.restarts_pods for step in planned.steps) > 1:
            pace = _pace()
        journal = Journal(kubeconfig=self._request.cluster.kubeconfig)
        with progress() as tell:
            tell("healing")
            result = heal(planned, journal=journal, pace=pace and replace(pace, progress=tell))
        show(heal_text.result_lines(result, shown, self._paint))
        show(heal_text.undo_lines(result))
        return "done" if all(each.state == "done" for each in result.outcomes) else "again"

    def _adopt(self, cause: Cause) -> _Decision | None:
        with progress() as tell, adopting(self._request, progress=tell) as adoption:
            planned = adoption.plan(with_linked(cause), tell)
        show(["", *adopt_text.plan_lines(planned, self._paint)])
        show(adopt_text.remark_lines(planned, self._paint))
        if not (planned.edits and prompts.confirm(_VERB, "Write all this?")):
            return None
        write(planned.edits)
        show([adopt_text.result_line(planned, None, self._paint)])
        return "done" if len(planned.adopted) == len(with_linked(cause)) else "again"

    def _hold(self, cause: Cause) -> None:
        span = parse_duration(prompts.text(_VERB, "For how long, such as 2h?"))
        reason, policy = prompts.text(_VERB, "Why?"), self._request.policy
        for member in cause.members:
            if isinstance(member.result, (Compared, Orphaned)):
                held = holding.hold_result(member.result, policy, span, reason, member.drift)
                show(heal_text.held_lines(held, self._paint))


def _pace() -> Pace | None:
    answer = prompts.text(_VERB, "Restart how many at a time? (empty is all at once):")
    if answer and not re.fullmatch(r"[1-9][0-9]{,5}", answer):
        raise InputError(f'"{answer}" is not a number of workloads, so nothing was written')
    return Pace(int(answer)) if answer else None
