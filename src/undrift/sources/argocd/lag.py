"""The moment after a sync in which an Application's status cannot be trusted."""

from undrift.model.objects import Object
from undrift.model.paths import value_at
from undrift.model.times import parse_time


def is_syncing(raw: Object) -> bool:
    phase = value_at(raw, ("status", "operationState", "phase"))
    return raw.get("operation") is not None or phase in ("Running", "Terminating")


def status_lags(raw: Object) -> bool:
    """Whether `status.sync` predates the last sync, or a change of destination.

    Argo CD writes it only when it next compares. Until then it vouches for the former release.
    """
    status = raw.get("status")
    sync, state = value_at(status, ("sync",)), value_at(status, ("operationState",))
    compared, result = value_at(sync, ("comparedTo",)), value_at(state, ("syncResult",))
    places = value_at(raw, ("spec", "destination")), value_at(compared, ("destination",))
    if _disagree(*places, "name", "server", "namespace"):
        return True
    times = value_at(status, ("reconciledAt",)), value_at(state, ("finishedAt",))
    reconciled, finished = map(parse_time, times)
    if value_at(sync, ("status",)) != "Synced" or (
        reconciled and finished and reconciled > finished
    ):
        return False
    return _disagree(result, sync, "revision", "revisions") or _disagree(
        result, compared, "source", "sources"
    )


def _disagree(one: object, other: object, *fields: str) -> bool:
    """On a field that both have."""
    if not (isinstance(one, dict) and isinstance(other, dict)):
        return False
    return any(one.get(name) and other.get(name) and one[name] != other[name] for name in fields)
