"""Reveals the findings of one object to its deployer, or hides them again."""

from collections.abc import Sequence

from undrift.cluster.live import Live
from undrift.heal.exposure import exposure_of
from undrift.heal.last_applied import fits, without_new_values
from undrift.heal.outcome import Outcome
from undrift.heal.retry import writable
from undrift.heal.revealing import Refreshes, disown, hide, write_records
from undrift.heal.steps import Step
from undrift.heal.write.patch import Patch
from undrift.heal.write.writer import Writer
from undrift.model.errors import ClusterError
from undrift.model.objects import Object
from undrift.model.reveals import Reveal, standing_reveals, with_reveals
from undrift.scan.results import Compared


class RevealPatch(Patch):
    """It is gated and retried as a heal's patch is, but writes only the deployer's records."""

    def _send(self) -> Live | None:
        step, result, writer = self.step, self._result, self._writer
        live, before = result.live, result.live.whole()
        reveals = {reveal.path: reveal for reveal in standing_reveals(before)} | self._reveals()
        manifest = without_new_values(step.subject, {}) if result.ref.is_secret else step.subject
        after = with_reveals(before, list(reveals.values()), manifest)
        if not fits(after):
            raise ClusterError("its annotations would be too long: revert it with undrift heal")

        def request() -> Live:
            write_records(self._cluster, result.resource, live, after, dry_run=writer.dry_run)
            return named

        # An undo goes by the record on the object, so the journal needs none of its content.
        identity = {"name": live.name, "namespace": live.namespace, "uid": live.uid}
        stub: Object = {"apiVersion": live.api_version, "kind": live.kind, "metadata": identity}
        named = Live.of(stub)
        return writer.recorder.send(step, result.resource, named, stub, request)

    def _got_through(self, fresh: Compared) -> bool:
        standing = {reveal.path for reveal in standing_reveals(fresh.live.whole())}
        if not self._reveals().keys() <= standing:
            return False
        disown(self._cluster, fresh.resource, self._result.live, fresh.live)
        return True

    def _finish(self, reply: Live) -> None:
        self.settled.append(self.step.outcome.ended(self._writer.success))
        self.step = self.step.of([])

    def _reveals(self) -> dict[str, Reveal]:
        exposures = (exposure_of(self._result, drift) for drift in self.step.drifts)
        return {each.path: each for each in exposures if isinstance(each, Reveal)}


def hide_lapsed(writer: Writer, step: Step, result: Compared) -> list[Outcome]:
    cluster = writable(result.target.cluster)

    def has_lapsed(reveal: Reveal) -> bool:
        return reveal.path in step.lapsed

    if hide(cluster, result.resource, result.live, has_lapsed, dry_run=writer.dry_run):
        return [step.outcome.ended(writer.success)]
    return [step.outcome.needless("it is hidden already")]


def with_refreshes(made: Sequence[tuple[Step, list[Outcome]]]) -> list[Outcome]:
    """All the outcomes, once each app in which something was revealed or hidden is refreshed.

    That comes last, since the sync that it may start would hold up the app's other reveals.
    """
    refreshes, noted = Refreshes(), []
    for step, outcomes in made:
        app = step.checked.target.app
        for outcome in outcomes:
            is_news = outcome.state == "done" and outcome.action in ("reveal", "hide")
            revealer = app.revealer() if is_news else None
            notes = refreshes.of_app(app.ref, revealer.refresh) if revealer else []
            noted.append(outcome.ended("done", None, *notes) if revealer else outcome)
    return noted
