"""Takes back a reveal, by the record on the object itself."""

from datetime import datetime

from undrift.cluster.api import ApiCluster
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.heal.annotate import annotate
from undrift.heal.brakes.record import Brake, with_brakes
from undrift.heal.journal import Intent
from undrift.heal.outcome import Outcome, Verdict
from undrift.heal.revealing import hide
from undrift.model.paths import ABSENT, is_within, parse_path, value_at
from undrift.model.reveals import Reveal, reveals_of


def hide_again(
    intent: Intent,
    cluster: ApiCluster,
    resource: Resource,
    live: Live | None,
    success: Outcome,
    brakes: list[Brake],
    now: datetime,
) -> Outcome:
    """Hides what a reveal showed, and sets `brakes` so that no daemon reveals it again.

    `success` is the outcome if all goes well. Its state says whether to write or only to validate.
    """
    if live is None or live.uid != value_at(intent.before, ("metadata", "uid")):
        return success.needless("it has been deleted since the reveal")
    whole, paths = live.whole(), [parse_path(p) for p in intent.paths]

    def is_ours(reveal: Reveal) -> bool:
        return any(is_within(path, parse_path(reveal.path)) for path in paths)

    ours = [reveal.path for reveal in reveals_of(whole) if is_ours(reveal)]
    if not ours:
        if gone := [text for text in intent.paths if value_at(whole, parse_path(text)) is ABSENT]:
            reason = f"a sync has removed {gone[0]}, and a reveal keeps no value: set it yourself"
            return success.stopped(Verdict("changed", "refused", reason))
        return success.needless("it is hidden already")
    notes = [f"its deployer no longer sees {path}" for path in ours]
    if success.state == "validated":
        hide(cluster, resource, live, is_ours, dry_run=True)
    elif success.state == "done":
        annotate(cluster, resource, live, lambda obj: with_brakes(obj, now, add=brakes))
        hide(cluster, resource, cluster.get(resource, live.namespace, live.name), is_ours)
    return success.ended(success.state, None, *notes)
