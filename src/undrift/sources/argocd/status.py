"""An Application's `status` as typed values. `deployed` says what they mean."""

from datetime import datetime
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from undrift.model.blocks import Block, typed
from undrift.model.objects import Object, Ref
from undrift.sources.argocd.repo_server.source import Source

_SHORT_HASH, _FULL_HASH = 7, 40


class Release(Struct, frozen=True):
    """Sources, each with a revision: a commit, a chart's version or a digest."""

    sources: tuple[Source, ...]
    revisions: tuple[str, ...]

    def __str__(self) -> str:
        short = (r[:_SHORT_HASH] if len(r) == _FULL_HASH else r for r in self.revisions)
        return ",".join(revision or "HEAD" for revision in short)


class DestinationSpec(Block, frozen=True):
    """A destination as it is written, with either a name or a server."""

    name: str = ""
    server: str = ""
    namespace: str = ""


class NamespaceMetadata(Block, frozen=True):
    labels: dict[str, str] = field(default_factory=dict)
    annotations: dict[str, str] = field(default_factory=dict)


class Sourced(Block, frozen=True):
    """A block that has either `source` or `sources`."""

    source: Source | None = None
    sources: tuple[Source, ...] = ()

    @property
    def listed(self) -> tuple[Source, ...]:
        return self.sources or ((self.source,) if self.source and self.source.repo_url else ())


class Revised(Sourced, frozen=True):
    """A block that has sources, and either `revision` or `revisions`."""

    revision: str = ""
    revisions: tuple[str, ...] = ()

    def release(self, usual: tuple[Source, ...]) -> Release | None:
        """Gives the block's release, or None if it names no revision.

        `usual` are the sources to assume if it names none.
        """
        sources, given = self.listed or usual, self.revisions or (self.revision,)
        if len(given) != len(sources) or not any(given):
            return None
        pairs = zip(sources, given, strict=True)
        return Release(sources, tuple(given or source.target_revision for source, given in pairs))


class Listed(Block, frozen=True):
    """An object that Argo CD has compared or synced, and with what result."""

    group: str = ""
    kind: str = ""
    namespace: str = ""
    name: str = ""
    status: str = ""
    hook: bool = False
    requires_pruning: bool = False

    @property
    def ref(self) -> Ref:
        return Ref(self.group, self.kind, self.namespace, self.name)


class _ComparedTo(Sourced, frozen=True):
    destination: DestinationSpec = DestinationSpec()


class _Comparison(Revised, frozen=True):
    status: str = ""
    compared_to: _ComparedTo = _ComparedTo()


class HistoryEntry(Revised, frozen=True):
    deploy_started_at: datetime | None = None
    deployed_at: datetime | None = None


class _SyncRequest(Revised, frozen=True):
    dry_run: bool = False
    # Set for a selective sync.
    resources: tuple[Listed, ...] = ()
    # Set for a sync from local files.
    manifests: tuple[str, ...] = ()
    # Set for a self-heal, since Argo CD 2.13.
    auto_heal_attempts_count: int = 0


class _Initiator(Block, frozen=True):
    automated: bool = False
    username: str = ""


class _Request(Block, frozen=True):
    sync: _SyncRequest = _SyncRequest()
    initiated_by: _Initiator = _Initiator()


class _SyncResult(Revised, frozen=True):
    resources: tuple[Listed, ...] = ()
    managed_namespace_metadata: NamespaceMetadata | None = None


class Operation(Block, frozen=True):
    """The last sync, which may be running. The next one overwrites it, even a dry run.

    A sync that is started by editing the Application is merged into this record instead. So a
    field that it does not set, such as `automated`, may be left from the sync before.
    """

    phase: str = ""
    started_at: datetime | None = None
    finished_at: datetime | None = None
    operation: _Request = _Request()
    sync_result: _SyncResult = _SyncResult()

    @property
    def is_running(self) -> bool:
        return self.phase in ("Running", "Terminating")

    @property
    def has_failed(self) -> bool:
        return self.phase in ("Failed", "Error")

    @property
    def is_complete(self) -> bool:
        """Whether it succeeded for every object.

        A self-heal counts, since it selects all the objects that differ.
        """
        sync = self.operation.sync
        is_self_heal = sync.auto_heal_attempts_count > 0 and self.followed_comparison
        return self.phase == "Succeeded" and (is_self_heal or not sync.resources)

    @property
    def followed_comparison(self) -> bool:
        """Whether it applied the release that Argo CD had just found OutOfSync.

        A person may sync any revision. A rolling sync of an ApplicationSet, and a retry that
        refreshes, take the newest one without comparing it.
        """
        request, result = self.operation.sync, self.sync_result
        asked, applied = (block.revisions or (block.revision,) for block in (request, result))
        is_as_asked = all(asked) and asked == applied and request.listed in ((), result.listed)
        return is_as_asked and self.operation.initiated_by == _Initiator(automated=True)

    def as_in(self, entry: HistoryEntry) -> "Operation":
        """Corrects this record by the history's entry, if that is of the same sync.

        Only a full sync gets an entry, and nothing in it is left from the sync before.
        """
        request, result = self.operation.sync, self.sync_result
        is_alike = entry.revision == result.revision and entry.revisions in ((), result.revisions)
        is_then = self.started_at is not None and self.started_at == entry.deploy_started_at
        if not (is_alike and is_then and self.phase == "Succeeded"):
            return self
        result = replace(
            result, source=entry.source, sources=entry.sources, revisions=entry.revisions
        )
        operation = replace(self.operation, sync=replace(request, resources=()))
        return replace(self, operation=operation, sync_result=result)

    def release(self, usual: tuple[Source, ...]) -> Release | None:
        return self.sync_result.release(usual) or self.operation.sync.release(usual)

    def objects(self, result: str) -> frozenset[Ref]:
        """The objects that it has left `Synced` or `Pruned`."""
        usual = "Synced" if self.phase == "Succeeded" else ""
        listed = self.sync_result.resources
        return frozenset(item.ref for item in listed if (item.status or usual) == result)


class _Condition(Block, frozen=True):
    type: str = ""


class Status(Block, frozen=True):
    sync: _Comparison = _Comparison()
    resources: tuple[Listed, ...] = ()
    reconciled_at: datetime | None = None
    # The syncs that were complete and no self-heal, the oldest first.
    history: tuple[HistoryEntry, ...] = ()
    operation_state: Operation | None = None
    conditions: tuple[_Condition, ...] = ()
    source_type: str = ""
    source_types: tuple[str, ...] = ()
    resource_health_source: str = ""

    @classmethod
    def of(cls, raw: Object) -> "Status":
        status: Any = raw.get("status") or {}
        if isinstance(status, dict):  # The rest of it can be large.
            status = {key: status[key] for key in cls.__struct_encode_fields__ if key in status}
        read = typed(status, cls, "its status")
        if read.operation_state and read.history:
            return replace(read, operation_state=read.operation_state.as_in(read.history[-1]))
        return read

    def has_condition(self, name: str) -> bool:
        return any(condition.type == name for condition in self.conditions)

    @property
    def wanted(self) -> frozenset[Ref]:
        """The objects that Argo CD found in Git when it last compared, hooks apart."""
        return frozenset(
            item.ref for item in self.resources if not (item.hook or item.requires_pruning)
        )
