"""An Argo CD Application, and which of its sources and revisions the cluster should match."""

from typing import Any, Literal

from msgspec import Struct, field

from undrift.cluster.base import Cluster
from undrift.model.blocks import Block, typed
from undrift.model.errors import RenderError
from undrift.model.objects import Object
from undrift.model.policy import IgnoreRule
from undrift.sources.argocd.repo_server.source import Source

# `synced`: what Argo CD says is synced. `history`: its last full sync. `target`: it has never
# synced. `override`: --revision or --checkout, which Argo CD may never have seen.
Basis = Literal["synced", "history", "target", "override"]


class _Sourced(Block, frozen=True):
    source: Source | None = None
    sources: tuple[Source, ...] = ()

    @property
    def listed(self) -> tuple[Source, ...]:
        return self.sources or ((self.source,) if self.source and self.source.repo_url else ())


class _Revised(_Sourced, frozen=True):
    revision: str = ""
    revisions: tuple[str, ...] = ()

    def revisions_of(self, sources: tuple[Source, ...]) -> tuple[str, ...] | None:
        given = self.revisions or (self.revision,)
        pairs = list(zip(sources, given, strict=False))
        if len(given) != len(sources) or not any(given):
            return None
        return tuple(revision or source.target_revision for source, revision in pairs)


class _Sync(_Revised, frozen=True):
    status: str = ""
    compared_to: _Sourced = _Sourced()


class _Condition(Block, frozen=True):
    type: str = ""


class Status(Block, frozen=True):
    sync: _Sync = _Sync()
    # Only the last entry is read.
    history: tuple[_Revised, ...] = ()
    source_type: str = ""
    source_types: tuple[str, ...] = ()
    conditions: tuple[_Condition, ...] = ()


class _Branch(Block, frozen=True):
    repo_url: str = field(default="", name="repoURL")
    path: str = ""
    target_branch: str = ""


class _Hydrator(Block, frozen=True):
    dry_source: _Branch = _Branch()
    sync_source: _Branch = _Branch()


class _Automated(Block, frozen=True):
    enabled: bool = True
    prune: bool = False
    self_heal: bool = False


class _SyncPolicy(Block, frozen=True):
    automated: _Automated | None = None
    sync_options: tuple[str, ...] = ()


class Wanted(Block, frozen=True):
    """`spec.destination` as it is written."""

    name: str = ""
    server: str = ""
    namespace: str = ""


class Rule(Block, frozen=True):
    """Like IgnoreRule, but Argo CD lets unknown keys pass."""

    group: str = ""
    kind: str = ""
    name: str = ""
    namespace: str = ""
    json_pointers: tuple[str, ...] = ()
    jq_path_expressions: tuple[str, ...] = ()
    managed_fields_managers: tuple[str, ...] = ()

    def as_ignore_rule(self) -> IgnoreRule:
        return IgnoreRule(**{name: getattr(self, name) for name in self.__struct_fields__})


class Spec(_Sourced, frozen=True):
    project: str = ""
    destination: Wanted = Wanted()
    source_hydrator: _Hydrator | None = None
    sync_policy: _SyncPolicy = _SyncPolicy()
    ignore_differences: tuple[Rule, ...] = ()

    @property
    def current_sources(self) -> tuple[Source, ...]:
        if self.source_hydrator is None:
            return self.listed
        dry, synced = self.source_hydrator.dry_source, self.source_hydrator.sync_source
        address = synced.repo_url or dry.repo_url
        return (Source(repo_url=address, path=synced.path, target_revision=synced.target_branch),)


class Declared(Struct, frozen=True):
    """What an Application's object says."""

    spec: Spec
    status: Status

    @classmethod
    def of(cls, raw: Object) -> "Declared":
        status: Any = raw.get("status") or {}
        if isinstance(status, dict):  # The rest of it can be large.
            status = {key: status.get(key) for key in Status.__struct_encode_fields__}
            if isinstance(status["history"], list):
                status["history"] = status["history"][-1:]
        spec = typed(raw.get("spec") or {}, Spec, "its spec")
        if not spec.current_sources or not all(s.repo_url for s in spec.current_sources):
            raise RenderError("its source has no repoURL")
        return cls(spec, typed(status, Status, "its status"))

    def deployed(self) -> tuple[Basis, tuple[Source, ...], tuple[str, ...]]:
        """The sources and revisions that were synced, so a commit that waits is not drift."""
        current, sync = self.spec.current_sources, self.status.sync
        if sync.status == "Synced":
            sources = sync.compared_to.listed or current
            if revisions := sync.revisions_of(sources):
                return "synced", sources, revisions
        for entry in self.status.history:
            sources = entry.listed or current
            if revisions := entry.revisions_of(sources):
                return "history", sources, revisions
        return "target", current, tuple(source.target_revision for source in current)

    @property
    def uses_plugin(self) -> bool:
        """Argo CD may have found one by its discovery rule, which only the status shows."""
        return "Plugin" in (self.status.source_type, *self.status.source_types)

    @property
    def comparison_failed(self) -> bool:
        failed = any(condition.type == "ComparisonError" for condition in self.status.conditions)
        return failed or self.status.sync.status == "Unknown"


class Destination(Struct, frozen=True, kw_only=True):
    """`name` and `server` are as an AppProject knows the cluster. Either is empty if unknown."""

    name: str
    server: str
    namespace: str
    # Its cluster Secret tells Argo CD to leave it alone.
    skip_reconcile: bool = False


class Application(Struct, frozen=True, kw_only=True):
    """An Application as it was rendered."""

    name: str
    namespace: str
    uid: str
    # The name in its tracking marks.
    instance: str
    project: str
    basis: Basis
    sources: tuple[Source, ...]
    # For each source: a commit, a chart's version or a digest.
    revisions: tuple[str, ...]
    destination: Destination
    sync_options: tuple[str, ...]
    automated: bool
    # These two are false unless `automated` is true.
    self_heal: bool
    prune: bool
    raw: Object
    argocd_namespace: str
    # The cluster that holds the Application.
    home: Cluster

    def __repr__(self) -> str:
        # Its values may hold passwords.
        return f"Application({self.namespace}/{self.name})"


def label_of(raw: Object, argocd_namespace: str) -> str:
    """Its name in reports and in `--app`."""
    name, namespace = raw["metadata"]["name"], raw["metadata"].get("namespace", "")
    return str(name) if namespace == argocd_namespace else f"{namespace}/{name}"
