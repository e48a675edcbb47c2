"""The `Source` protocol: one deploy tool. `registry` lists the implementations."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.model.objects import Desired, Object, Ref
from undrift.sources.app import AppRef
from undrift.sources.flags import Flag
from undrift.sources.options import Sources
from undrift.sources.session import Session
from undrift.sources.target import Loaded

if TYPE_CHECKING:
    from undrift.sources.watching import SourceWatcher, WatchContext
    from undrift.sources.workspace import Uneditable, Workspaces
    from undrift.sources.write_policy import WritePolicy


class Claimant(Struct, frozen=True, kw_only=True):
    """An existing app that has a claim on an object."""

    ref: AppRef
    # How a message names it, such as `the Application "shop"`.
    title: str
    # If its deployer reverts edits whatever a hold says: that fact, and how to stop it.
    reverts: str | None = None
    # Asks its deployer to compare it again, if that deployer shows reveals. Raises UndriftError.
    refresh: Callable[[], None] | None = None
    # Its deployer fills in each `${variable}` of a manifest.
    substitutes: bool = False


class Owner(Struct, frozen=True, kw_only=True):
    """The app that an object's marks name, whose files alone do not say what it deploys."""

    # The flag that names it, with its value.
    flag: str
    substitutes: bool = False


class AppIndex(Protocol):
    """All apps of one tool, those that the user did not name too.

    It reads only when asked, and keeps what it has read, so make a new one for each decision.
    Each method raises UndriftError if it cannot read what it needs.
    """

    def marked(self, ref: Ref, live: Object) -> str | None:
        """The title of the app that the marks on `live` name, existing or not. It reads nothing."""

    def tracking(self, cluster: Cluster, ref: Ref, live: Object) -> Claimant | None:
        """The app that the marks on `live` name, if that app exists."""

    def listing(self, cluster: Cluster, ref: Ref, live: Object) -> Sequence[Claimant]:
        """The apps whose own records say that they want this object."""

    def undo_policy(self, cluster: Cluster, app: str) -> "WritePolicy":
        """Reads what the named app allows now, for an undo, which does not render the app."""

    def with_secrets_marked(self, objects: Sequence[Desired], values: Object) -> Sequence[Desired]:
        """Marks the secret `values` in the objects of a Helm release, if this tool made it."""

    def connect(self, server: str) -> Cluster | None:
        """The cluster at this address, by the tool's own credentials for it."""


class Source(Protocol):
    """One deploy tool. Its module must be cheap to import, since every command imports it."""

    @property
    def types(self) -> tuple[str, ...]:
        """The types of its apps, as in `AppRef` and in reports."""

    @property
    def flags(self) -> tuple[Flag, ...]: ...

    @property
    def shared_flags(self) -> tuple[str, ...]:
        """Which of `load.SHARED_FLAGS` it reads. Each is an error if no named source does."""

    @property
    def names_own_cluster(self) -> bool:
        """Whether an app says where it deploys, so that `--context` says only where the app is."""

    def is_named(self, sources: Sources) -> bool:
        """Whether the user asked for any of its apps."""

    def check(self, sources: Sources) -> None:
        """Raises InputError if its flags contradict each other, or would have no effect."""

    def owner(self, live: Object) -> Owner | None:
        """The app to point a user of `-f` or `-k` to. It reads nothing but the object's marks."""

    def home_namespace(self, sources: Sources) -> str | None:
        """Where the tool runs, and so where a daemon keeps its Lease. None if it runs nowhere."""

    def load(self, session: Session) -> Loaded:
        """Loads the apps that the user named. One that fails is in the result's errors.

        Raises UndriftError if no app matches.
        """

    def watch(self, session: Session, context: "WatchContext") -> "SourceWatcher":
        """Makes a watcher of its apps. Raises UndriftError if the source cannot be used at all."""

    def index(self, session: Session, home: Cluster) -> AppIndex | None:
        """The tool's apps, as recorded in the cluster `home`. None for files, which have none."""

    def workspaces(self, session: Session) -> "Workspaces | Uneditable | None":
        """The way to its apps' files, for `adopt`. None if the user named the files themselves.

        Raises InputError if a flag such as `--checkout` is missing.
        """
