"""An Argo CD Application: what its object declares, and where it deploys."""

from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.model.objects import Object, Ref
from undrift.sources.argocd.deployed import Basis, Deployed
from undrift.sources.argocd.kinds import APPLICATIONS
from undrift.sources.argocd.names import label_of
from undrift.sources.argocd.repo_server.source import Source
from undrift.sources.argocd.spec import Spec
from undrift.sources.argocd.status import Status


class Declared(Struct, frozen=True):
    """What an Application's object says."""

    spec: Spec
    status: Status
    deployed: Deployed
    # A sync is running, or has been asked for.
    is_syncing: bool

    @classmethod
    def of(cls, raw: Object) -> "Declared":
        """Reads an Application's spec and status. Raises RenderError if they are malformed."""
        spec, status = Spec.of(raw), Status.of(raw)
        return cls(spec, status, Deployed.of(spec, status), is_syncing(raw, status))

    @property
    def uses_plugin(self) -> bool:
        """Whether the status says that a plugin renders it. The spec need not name one."""
        return "Plugin" in (self.status.source_type, *self.status.source_types)


class Destination(Struct, frozen=True, kw_only=True):
    """Where an app deploys. `name` and `server` are as an AppProject knows them, or empty."""

    name: str
    server: str
    namespace: str
    # Its cluster Secret tells Argo CD to leave it alone.
    skip_reconcile: bool = False


class Application(Struct, frozen=True, kw_only=True):
    """An Application as it was rendered."""

    raw: Object
    declared: Declared
    project: str
    destination: Destination
    # The release that its objects are compared with, but for those known to be at another.
    basis: Basis
    sources: tuple[Source, ...]
    revisions: tuple[str, ...]
    argocd_namespace: str
    # The cluster that holds the Application.
    home: Cluster

    @property
    def ref(self) -> Ref:
        metadata = self.raw["metadata"]
        place = metadata.get("namespace", ""), metadata["name"]
        return Ref(APPLICATIONS.group, APPLICATIONS.kind, *place)

    @property
    def uid(self) -> str:
        return str(self.raw["metadata"].get("uid", ""))

    @property
    def label(self) -> str:
        return label_of(self.raw, self.argocd_namespace)

    def __repr__(self) -> str:
        # Its values may hold passwords.
        return f"Application({self.label})"


def is_syncing(raw: Object, status: Status) -> bool:
    running = status.operation_state is not None and status.operation_state.is_running
    return running or raw.get("operation") is not None
