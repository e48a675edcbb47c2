"""Takes a heal back, last write first."""

import contextlib
from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions
from undrift.heal.evidence.facts import Progress
from undrift.heal.evidence.gather import Evidence
from undrift.heal.evidence.view import View
from undrift.heal.journal import Heal, Journal, Sequel, Write
from undrift.heal.outcome import Result
from undrift.heal.revealing import Refreshes
from undrift.heal.undo.cluster import locate
from undrift.heal.undo.step import Mode, Pass, UndoStep
from undrift.model.errors import InputError
from undrift.model.policy import Policy
from undrift.model.scrub.output import scrubbed
from undrift.scan.checker import Checker
from undrift.scan.selection import Selection


class Undo:
    """The undo of one heal. Making one raises ClusterError unless each of its clusters is found."""

    def __init__(self, heal: Heal, journal: Journal, clusters: Clusters, checker: Checker) -> None:
        self.id, self._journal, self._checker = heal.id, journal, checker
        self.is_reveal = bool(heal.writes) and all(write.intent.reveals for write in heal.writes)
        addresses = dict.fromkeys(write.intent.cluster for write in heal.writes if _is_open(write))
        self._places = {address: locate(address, clusters, checker.policy) for address in addresses}
        if checker.selection.only and not self._chosen(heal):
            raise InputError(f"--only matches nothing that is left to undo in heal {heal.id}")

    def run(self, mode: Mode) -> Result:
        """Takes the writes back. Raises JournalError, having sent nothing, if it cannot log."""
        checker, progress = self._checker, Progress(simulated=mode != "write")
        evidence = Evidence(View((), checker, ()), progress, checker.clock)
        made = []
        with self._journal.reopen(self.id) if mode == "write" else contextlib.nullcontext() as log:
            heal = self._journal.find(self.id)
            this = Pass(mode, checker, evidence, progress)
            for write in reversed(self._chosen(heal)):
                step = UndoStep(write, self._places[write.intent.cluster], this)
                ended = step.run()
                made.append((step, ended))
                whole = all(each.state not in ("refused", "failed") for each in ended)
                if log and (whole or step.settled):
                    state: Literal["undone", "partly-undone"]
                    state = "undone" if whole else "partly-undone"
                    log.note(Sequel(number=write.number, state=state, paths=step.settled))
        refreshes, outcomes = Refreshes(), []
        for step, ended in made:
            notes = step.refresh(refreshes)
            outcomes += [replace(each, notes=(*each.notes, *notes)) for each in ended]
        return scrubbed(Result(id=self.id, dry_run=mode == "dry-run", outcomes=tuple(outcomes)))

    def _chosen(self, heal: Heal) -> list[Write]:
        def is_wanted(write: Write) -> bool:
            discovery = self._places[write.intent.cluster].cluster.discovery()
            resource = discovery.find(write.intent.api_version, write.intent.kind)
            return self._checker.selection.wants(write.intent.ref, resource)

        return [write for write in heal.writes if _is_open(write) and is_wanted(write)]


@contextlib.contextmanager
def undoing(
    heal_id: str | None,
    journal: Journal,
    options: ClusterOptions,
    policy: Policy,
    only: tuple[str, ...] = (),
) -> Iterator[Undo]:
    """Prepares the undo of a heal, by default the last. Its clusters stay connected meanwhile."""
    if options.live:
        raise InputError("a heal cannot be undone in a snapshot: drop --live")
    try:
        # `exclude` accepts only selectors of whole objects, which is the check that undo needs.
        Selection(exclude=only)
    except InputError:
        raise InputError("undo --only takes whole objects, as KIND/NAME") from None
    heal = journal.find(heal_id)
    options = replace(options, kubeconfig=options.kubeconfig or heal.header.kubeconfig)
    with Clusters(options) as clusters:
        yield Undo(heal, journal, clusters, Checker(policy, Selection(only=only)))


def _is_open(write: Write) -> bool:
    return write.state != "undone"
