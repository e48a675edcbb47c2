"""An Application's `spec` as typed values."""

from msgspec import field

from undrift.model.blocks import Block, typed
from undrift.model.errors import RenderError
from undrift.model.objects import Object
from undrift.model.policy import IgnoreRule
from undrift.sources.argocd.repo_server.source import Source
from undrift.sources.argocd.status import DestinationSpec, NamespaceMetadata, Sourced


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


class SyncPolicy(Block, frozen=True):
    automated: _Automated | None = None
    sync_options: tuple[str, ...] = ()
    managed_namespace_metadata: NamespaceMetadata | None = None

    @property
    def is_automated(self) -> bool:
        return self.automated is not None and self.automated.enabled

    @property
    def self_heals(self) -> bool:
        return self.automated is not None and self.automated.enabled and self.automated.self_heal

    @property
    def prunes(self) -> bool:
        return self.automated is not None and self.automated.enabled and self.automated.prune

    @property
    def creates_namespace(self) -> bool:
        return "CreateNamespace=true" in self.sync_options


class Rule(Block, frozen=True):
    """An entry of `ignoreDifferences`. Unlike an `IgnoreRule`, it may have unknown keys."""

    group: str = ""
    kind: str = ""
    name: str = ""
    namespace: str = ""
    json_pointers: tuple[str, ...] = ()
    jq_path_expressions: tuple[str, ...] = ()
    managed_fields_managers: tuple[str, ...] = ()

    def as_ignore_rule(self) -> IgnoreRule:
        return IgnoreRule(**{name: getattr(self, name) for name in self.__struct_fields__})


class Spec(Sourced, frozen=True):
    project: str = ""
    destination: DestinationSpec = DestinationSpec()
    source_hydrator: _Hydrator | None = None
    sync_policy: SyncPolicy = SyncPolicy()
    ignore_differences: tuple[Rule, ...] = ()
    revision_history_limit: int | None = None

    @classmethod
    def of(cls, raw: Object) -> "Spec":
        spec = typed(raw.get("spec") or {}, cls, "its spec")
        if not spec.current_sources or not all(s.repo_url for s in spec.current_sources):
            raise RenderError("its source has no repoURL")
        return spec

    @property
    def current_sources(self) -> tuple[Source, ...]:
        """The sources that a sync would deploy. For a hydrator, that is the hydrated branch."""
        if self.source_hydrator is None:
            return self.listed
        dry, synced = self.source_hydrator.dry_source, self.source_hydrator.sync_source
        address = synced.repo_url or dry.repo_url
        return (Source(repo_url=address, path=synced.path, target_revision=synced.target_branch),)

    def destination_differs(self, other: DestinationSpec) -> bool:
        """Whether `other` is another destination than the spec's.

        Only the parts that both have count, since an older Argo CD fills in the name or the server.
        """
        ours = self.destination
        pairs = (
            (ours.name, other.name),
            (ours.server, other.server),
            (ours.namespace, other.namespace),
        )
        return any(one and another and one != another for one, another in pairs)
