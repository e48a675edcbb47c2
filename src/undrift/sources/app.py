"""The `App` protocol: all that the rest of undrift may ask about one deployed unit."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Literal, Protocol

from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.model.objects import Desired, Object, Ref
from undrift.model.writes import WriteLog
from undrift.sources.session import Session

if TYPE_CHECKING:
    from undrift.sources.revealing import Revealer
    from undrift.sources.write_policy import WritePolicy

# Where the desired state came from. `deployed` is what the deployer last applied or found in
# sync, `undeployed` is the goal of an app that was never deployed, and `chosen` is the user's own
# choice, such as files or `--revision`.
Basis = Literal["deployed", "undeployed", "chosen"]
# The deployer's own verdict on one object. `extra` is live, and no longer desired.
Verdict = Literal["synced", "differs", "extra", "unknown"]


class AppRef(Struct, frozen=True, order=True):
    """Names one app. `type` is its source's, and `name` is as in reports, or empty for files."""

    type: str
    name: str = ""


class AppStatus(Struct, frozen=True, kw_only=True):
    """The app's state when it was loaded. A write needs `App.write_policy`, which reads afresh."""

    basis: Basis = "chosen"
    # A release is under way, so differences are to be expected for now.
    deploying: bool = False
    # The deployer itself reverts the fields that it declares.
    reverts: bool = False
    # The app allows the daemon to heal it, and to prune it.
    self_heal: bool = True
    prune: bool = False
    # What to tell whoever is about to heal it.
    cautions: tuple[str, ...] = ()
    # The user whom the deployer impersonates to write the app's objects. A heal does the same.
    acts_as: str | None = None
    # Other tools' names for this very app, such as the Helm release that its deployer makes.
    aliases: tuple[AppRef, ...] = ()


class Record(Struct, frozen=True, kw_only=True):
    """What the deployer recorded about the very revision that was rendered."""

    # The deployer calls the whole app in sync.
    synced: bool
    objects: Mapping[Ref, Verdict]
    # Why undrift's render may differ from the deployer's, for when the record shows that it does.
    caveats: tuple[str, ...] = ()
    # When a deployer that watches its objects last compared them. None for one that only applies.
    compared_at: datetime | None = None


class Method(Struct, frozen=True):
    """The manager that deploys an object, and by which kind of apply."""

    manager: str
    server_side: bool = False
    last_applied: bool = False


class ObjectOptions(Struct, frozen=True, kw_only=True):
    """How the deployer treats one object."""

    # None for files, whose deployer shows only in the live objects.
    method: Method | None = None
    # Objects of a lower wave are deployed first.
    wave: int = 0
    # The mark that forbids deleting it, in words, such as "the sync option Prune=false".
    keep: str | None = None
    # The mark that forbids any write to it, in words.
    paused: str | None = None
    propagation: Literal["Background", "Foreground", "Orphan"] = "Background"


class Home(Struct, frozen=True):
    """The object that stands for an app, such as its Application. Events about the app go there."""

    cluster: Cluster
    api_version: str
    ref: Ref
    uid: str
    # Where its deployer runs.
    deployer_namespace: str


class App(Protocol):
    """One deployed unit. It is immutable and thread-safe.

    A method that reads the cluster or a repository raises UndriftError if it cannot.
    """

    @property
    def ref(self) -> AppRef: ...

    @property
    def session(self) -> Session:
        """The run that loaded it."""

    @property
    def status(self) -> AppStatus: ...

    @property
    def record(self) -> Record | None:
        """What the deployer recorded about this revision, or None if it keeps no such record."""

    @property
    def home(self) -> Home | None: ...

    def object_options(self, obj: Object) -> ObjectOptions:
        """The options of a desired or a live object, from its own marks and the app's."""

    def write_policy(self, *, automatic: bool) -> "WritePolicy":
        """Reads what the deployer allows at this moment. `automatic` is for the daemon."""

    def revealer(self) -> "Revealer | None":
        """Gives the way to make the deployer show an added field, or None if there is none."""

    def visible(self, refs: Collection[Ref]) -> set[Ref]:
        """Reads which of these live objects the deployer would show to a viewer of this app.

        Raises UndriftError if it cannot tell, or if the deployer would show nothing of the app.
        """

    def writes_for_users(self, ref: Ref, manager: str) -> WriteLog:
        """Reads who wrote to an object through the deployer's own server, if `manager` is that."""

    def prerequisites(self, creation: Ref) -> Sequence[tuple[Desired, Method]]:
        """What the deployer would make before this object, though Git does not declare it."""

    def upcoming(self) -> Sequence[Desired]:
        """Renders the newer revision that awaits its deployment. Empty if none does."""

    def revision_doubt(self, ref: Ref) -> str | None:
        """If revisions differ in this object, why it is not known which one was deployed."""

    def render_afresh(self) -> Sequence[Desired] | None:
        """Renders the same revision without any cache. None if the app uses no cache."""

    def deployed_once(self, ref: Ref, live: Object) -> bool:
        """Whether this app's deployer made this orphan, under this name and in this namespace.

        Its marks alone prove nothing, because a backup tool or a person can copy them.
        """
