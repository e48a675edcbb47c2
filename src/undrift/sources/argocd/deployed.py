"""What an Application's status says was deployed. Nothing else interprets that status.

Argo CD records three releases: the one that it last compared, the one that it last synced in
full, and the one of its last sync of any kind. `choice` picks among them for each object.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Literal

from msgspec import Struct

from undrift.model.objects import Ref
from undrift.sources.app import Verdict
from undrift.sources.argocd.repo_server.source import Source
from undrift.sources.argocd.spec import Spec
from undrift.sources.argocd.status import Operation, Release, Status

# Why a release is the base: what an object is compared with, if nothing more is known of it.
Basis = Literal[
    # Argo CD calls the app Synced at it.
    "synced",
    # It was the last to be synced in full.
    "history",
    # The app has never synced, so it is the spec's.
    "target",
    # It only stands in for what was deployed, which was local files.
    "local",
    # It only stands in for what was deployed, as no complete sync is on record.
    "unrecorded",
    # The user chose it, with --revision or --checkout.
    "override",
]
Ending = Literal["running", "failed", "selective"]

_VERDICTS: Mapping[str, Verdict] = {"Synced": "synced", "OutOfSync": "differs"}


class PartialSync(Struct, frozen=True, kw_only=True):
    """The last sync, if it has applied only part of its release."""

    ending: Ending
    started_at: datetime | None
    # None if it was from local files.
    release: Release | None
    applied: frozenset[Ref]
    pruned: frozenset[Ref]


class Deployed(Struct, frozen=True, kw_only=True):
    """What an Application's status says was deployed. Build one with `Deployed.of`."""

    basis: Basis
    base: Release
    # When the base was synced, if another sync may have followed of which no record is left.
    unrecorded_since: datetime | None
    partial: PartialSync | None
    # The release of the last sync on record, however that ended.
    last_synced: Release | None
    # The release of the last sync that ran the hooks.
    last_hooks: Release | None
    # None if Argo CD has not compared any release of Git, or has failed to.
    compared: Release | None
    # Argo CD's verdicts at `compared`. Empty if they may be older than the last sync.
    verdicts: Mapping[Ref, Verdict]
    # The base was deployed after `compared`.
    rolled_back: bool
    # The status still vouches for a former release or destination, until Argo CD next compares.
    lags: bool

    @classmethod
    def of(cls, spec: Spec, status: Status) -> "Deployed":
        usual, last = spec.current_sources, status.operation_state
        real = last if last and not last.operation.sync.dry_run else None
        compared = _compared(status, usual)
        is_current = _is_current(status, real, compared, usual)
        said_synced = compared if status.sync.status == "Synced" else None
        moved = spec.destination_differs(status.sync.compared_to.destination)
        trusted = is_current and not moved
        basis: Basis
        if said_synced and trusted:
            basis, base = "synced", said_synced
        else:
            basis, base = _base(spec, status, real, said_synced, compared)
        vouched = basis != "history" or last is None or (real is not None and real.is_complete)
        history = [entry.release(usual) for entry in status.history]
        last_full = history[-1] if history else None
        return cls(
            basis=basis,
            base=base,
            unrecorded_since=None if vouched else _time_of_last_entry(status),
            partial=_partial(real, usual) if real else None,
            last_synced=(real and real.release(usual)) or last_full,
            last_hooks=last_full,
            compared=compared,
            verdicts=dict(_verdicts(status)) if compared and trusted else {},
            rolled_back=compared not in (None, base) and compared in history,
            lags=moved or (said_synced is not None and not is_current),
        )

    @property
    def is_one_release(self) -> bool:
        """Whether every object is known to be at the base, whatever Argo CD's verdict on it."""
        plain = self.basis in ("synced", "history") and self.partial is None
        return plain and self.compared == self.base

    def has_moved_on(self, earlier: "Deployed") -> bool:
        """Whether a sync or a commit has come since `earlier`.

        It ignores the verdicts, which change with every edit of a live object.
        """
        ours = self.compared, self.last_synced, self.partial
        return ours != (earlier.compared, earlier.last_synced, earlier.partial)


def _compared(status: Status, usual: tuple[Source, ...]) -> Release | None:
    """Gives the release that Argo CD last compared, if it was one of Git's.

    After a sync from local files, even a dry run, Argo CD compares with those files.
    """
    last = status.operation_state
    if status.sync.status == "Unknown" or (last and last.operation.sync.manifests):
        return None
    return status.sync.release(status.sync.compared_to.listed or usual)


def _is_current(
    status: Status, real: Operation | None, compared: Release | None, usual: tuple[Source, ...]
) -> bool:
    """Whether the comparison is of the release that was last synced, or was made after it."""
    if real is None or real.release(usual) in (None, compared):
        return True
    finished = None if real.is_running else real.finished_at
    if not (finished and status.reconciled_at):
        return False
    if status.reconciled_at != finished:
        return status.reconciled_at > finished
    # Times are in whole seconds, so a tie needs other evidence. If Argo CD had compared the release
    # that failed, then a new commit that it calls Synced has replaced that release in Git.
    is_new = compared not in (entry.release(usual) for entry in status.history)
    return real.has_failed and real.followed_comparison and is_new


def _base(
    spec: Spec,
    status: Status,
    real: Operation | None,
    said_synced: Release | None,
    compared: Release | None,
) -> tuple[Basis, Release]:
    usual = spec.current_sources
    goal = Release(usual, tuple(source.target_revision for source in usual))
    if real and real.is_complete:
        if real.operation.sync.manifests:
            return "local", goal
        if release := real.release(usual):
            return "history", release
    if status.history:
        release = status.history[-1].release(usual)
        return ("history", release) if release else ("local", compared or goal)
    if said_synced:
        return "history", said_synced
    if real or (status.operation_state and spec.revision_history_limit == 0):
        return "unrecorded", compared or goal
    return "target", goal


def _time_of_last_entry(status: Status) -> datetime | None:
    return status.history[-1].deployed_at if status.history else None


def _partial(real: Operation, usual: tuple[Source, ...]) -> PartialSync | None:
    if real.is_complete:
        return None
    return PartialSync(
        ending="running" if real.is_running else "failed" if real.has_failed else "selective",
        started_at=real.started_at,
        release=None if real.operation.sync.manifests else real.release(usual),
        applied=real.objects("Synced"),
        pruned=real.objects("Pruned"),
    )


def _verdicts(status: Status) -> Iterator[tuple[Ref, Verdict]]:
    """Yields Argo CD's verdict on each object. It has none on a hook or on a controller's copy."""
    listed = [item for item in status.resources if not item.hook]
    if not any(item.status for item in listed):
        for item in listed:
            yield item.ref, "synced" if status.sync.status == "Synced" else "unknown"
    for item in listed:
        if item.status:
            yield (
                item.ref,
                "extra" if item.requires_pruning else _VERDICTS.get(item.status, "unknown"),
            )
