"""What every source turns into: desired objects, and the cluster where they belong."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.model.errors import UndriftError, bug
from undrift.model.objects import Desired, Object, Ref, identical
from undrift.model.policy import IgnoreRule
from undrift.model.report import AppReport, Failure
from undrift.sources.app import App

if TYPE_CHECKING:
    from undrift.compare.known_types import KnownType


class Marks(Struct, frozen=True):
    """The labels and annotations by which a deployer knows an object for its own."""

    labels: dict[str, str]
    annotations: dict[str, str]
    # It sets these no longer, but may have left them behind.
    former_labels: dict[str, str] = {}


class Tracking(Protocol):
    """How one app's deployer marks its objects. It is what makes orphans findable."""

    def marks(self, ref: Ref) -> Marks:
        """What the deployer would add to this object."""

    def claims(self, ref: Ref, live: Object) -> bool:
        """Whether `live`, of which only the metadata is read, is this app's and so must be in Git.

        False for a hook, and for a copy that a controller made of a tracked object.
        """

    def covers(self, group: str, kind: str) -> bool:
        """False for a kind that the deployer never tracks, or is set to leave out."""


class Deployer(Struct, frozen=True):
    """The manager that deploys a target, for objects that have no record to show it."""

    manager: str
    server_side: bool = False


class Target(Struct, frozen=True, kw_only=True):
    """One unit of desired state: the files given, or one app of a deploy tool."""

    app: App
    cluster: Cluster
    # For a namespaced manifest that names none.
    namespace: str
    # Hooks and excluded kinds are already left out.
    objects: tuple[Desired, ...]
    ignore: tuple[IgnoreRule, ...] = ()
    known_types: tuple["KnownType", ...] = ()
    # The rest is None for plain files and kustomizations.
    report: AppReport | None = None
    tracking: Tracking | None = None
    deployer: Deployer | None = None
    # They are never compared, but their apiVersions must be served too.
    hooks: tuple[Desired, ...] = ()
    # Why `objects` may lack something that its authors mean to keep.
    incomplete: str | None = None

    def desires_same(self, other: "Target") -> bool:
        """Whether both ask the same of the cluster, whatever the state of their app."""
        if self._frame() != other._frame() or len(self.objects) != len(other.objects):
            return False
        return self.objects is other.objects or all(
            ours == theirs and identical(ours.manifest, theirs.manifest)
            for ours, theirs in zip(self.objects, other.objects, strict=True)
        )

    def _frame(self) -> object:
        home = self.app.home
        place = (self.app.ref, home and home.uid, self.cluster, self.namespace)
        return place, self.ignore, self.known_types, self.tracking, self.deployer, self.incomplete


class Listed(Struct, frozen=True):
    """Every object of one kind in one cluster, which a source has had to list for itself."""

    cluster: Cluster
    resource: Resource
    items: tuple[Live, ...]


class Loaded(Struct, frozen=True, kw_only=True):
    """All that the sources gave. An app that failed is in `errors`, and has no target."""

    targets: tuple[Target, ...] = ()
    errors: tuple[Failure, ...] = ()
    # Every app that was asked for, those that failed too.
    apps: tuple[AppReport, ...] = ()
    notes: tuple[str, ...] = ()
    # The first scan looks for orphans among these, and need not list their kinds again.
    listed: tuple[Listed, ...] = ()

    @classmethod
    def of(cls, parts: Sequence["Loaded"]) -> "Loaded":
        return cls(
            targets=tuple(target for part in parts for target in part.targets),
            errors=tuple(error for part in parts for error in part.errors),
            apps=tuple(app for part in parts for app in part.apps),
            notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
            listed=tuple(listed for part in parts for listed in part.listed),
        )

    @classmethod
    def failed(cls, app: AppReport, error: Exception) -> "Loaded":
        """Reports an app that could not be loaded. The text of a bug could quote a Secret."""
        cause = str(error) if isinstance(error, (UndriftError, OSError)) else bug(error)
        failure = Failure(message=f"{app.name}: {cause}", app=app.name, cluster=app.cluster)
        return cls(errors=(failure,), apps=(app,))
