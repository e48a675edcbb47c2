"""What a user may set in `.undrift.yaml`. Keys are these fields' names in camelCase."""

from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from undrift.model.errors import InputError
from undrift.model.named_sources import NamedSources
from undrift.model.times import parse_time

# Written like 5s, 1h30m or 7d. The schema's own "duration" format would demand ISO 8601.
Duration = Annotated[
    timedelta,
    Meta(
        extra_json_schema={
            "pattern": r"^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h|d|w))+)$",
        }
    ),
]


class Section(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """A part of the policy. An unknown key is an error."""


class IgnoreRule(Section, frozen=True, kw_only=True):
    """One `ignoreDifferences` entry. It follows Argo CD's, and adds four keys of its own."""

    group: str = ""
    kind: str
    name: str = ""
    namespace: str = ""
    json_pointers: tuple[str, ...] = ()
    jq_path_expressions: tuple[str, ...] = ()
    managed_fields_managers: tuple[str, ...] = ()
    # Why the rule exists. It is quoted in the warning when the rule has expired.
    reason: str = ""
    # An RFC 3339 time, or the last day on which it counts, in UTC.
    expires: str = ""
    # Globs over the names that reports show.
    app: str = ""
    cluster: str = ""

    def __post_init__(self) -> None:
        if self.expires and self.expiry is None:
            raise InputError("expires must be a date like 2027-01-31, or 2027-01-31T18:00:00Z")

    @property
    def expiry(self) -> datetime | None:
        if not self.expires:
            return None
        return parse_time(self.expires) or parse_time(f"{self.expires}T23:59:59Z")

    def has_expired(self, at: datetime) -> bool:
        return self.expiry is not None and self.expiry <= at

    def is_in_force(self, cluster: str, app: str | None, at: datetime) -> bool:
        return (
            (not self.cluster or fnmatchcase(cluster, self.cluster))
            and (not self.app or (app is not None and fnmatchcase(app, self.app)))
            and not self.has_expired(at)
        )


class ControllerEntry(Section, frozen=True, kw_only=True):
    """What one controller may write.

    Any client can claim a manager's name, so the kind and the path must match too.
    """

    name: str
    # Globs over manager names.
    managers: tuple[str, ...]
    # Globs over `Kind` (any group) or `group/Kind`.
    kinds: tuple[str, ...]
    # Paths whose fields and key values may be globs. `[*]` is any list item.
    paths: tuple[str, ...]
    # `add`: only what Git does not declare. `any`: changes and removals too.
    writes: Literal["add", "any"] = "add"
    # If given, the only values that it may write.
    values: tuple[str, ...] = ()
    # Globs over object names. If given, one must match.
    names: tuple[str, ...] = ()
    # Globs over annotation keys. If given, the desired object must have one.
    if_annotated: tuple[str, ...] = ()
    # Whether the paths match with no manager too, on an object whose managedFields were wiped.
    when_wiped: bool = True
    # False where the manager's name or the paths were never seen in the controller's source.
    verified: bool = True


class Managers(Section, frozen=True):
    """Globs over manager names, added to the built-in ones."""

    people: tuple[str, ...] = ()
    deployers: tuple[str, ...] = ()


class ArgoCD(Section, frozen=True, kw_only=True):
    """What rendering Applications may do and use."""

    # Commands that a cluster Secret may run for credentials, spelt exactly as it spells them.
    exec_commands: tuple[str, ...] = ()
    # The most that cached repositories, charts and renders may take together.
    cache_megabytes: Annotated[int, Meta(ge=0)] = 2048
    # The limit for one download, or one run of git, helm, kustomize or Jsonnet.
    timeout_seconds: Annotated[float, Meta(gt=0)] = 180
    # The programs for an Argo CD that runs Helm 3 or Helm 4, if they are not on PATH.
    helm3: str = ""
    helm4: str = ""
    # Argo CD's version, such as "2.14.21", if undrift cannot find it.
    version: Annotated[str, Meta(pattern=r"^(v?[123]\.\d{1,3}(\.\d{1,3})?)?$")] = ""
    # The kubeconfig context of each cluster that you reach at another address than Argo CD does.
    contexts: dict[str, str] = {}


class Holds(Section, frozen=True):
    """A hold that would last longer than `max_duration` is refused, and does not count."""

    max_duration: Duration = timedelta(days=7)


class SelfHeal(Section, frozen=True, kw_only=True):
    """The brakes on `undrift watch --self-heal`."""

    # How long a finding stands before it is healed.
    grace: Duration = timedelta(seconds=5)
    # How many objects may be healed in a minute, over all apps.
    max_per_minute: Annotated[int, Meta(ge=1)] = 30
    # A path that comes back this often within `fight_window` is left alone for `fight_pause`.
    fight_after: Annotated[int, Meta(ge=1)] = 3
    fight_window: Duration = timedelta(hours=1)
    fight_pause: Duration = timedelta(hours=24)
    # Also remove what was added by a manager that is neither a person's tool nor a deployer.
    unknown_additions: bool = False
    # Globs over managers whose writes are reverted though they add fields, or look like a
    # controller's.
    managers: tuple[str, ...] = ()
    # Also remove keys from Secrets.
    secret_keys: bool = False


class Reveal(Section, frozen=True):
    """What `undrift watch --reveal` reveals, besides what self-heal would take."""

    # Globs over managers.
    managers: tuple[str, ...] = ()


class History(Section, frozen=True, kw_only=True):
    """How much the daemon remembers of findings that have ended."""

    retention: Duration = timedelta(days=400)
    max_episodes: Annotated[int, Meta(ge=0)] = 100_000


class Notifications(Section, frozen=True, kw_only=True):
    """What the daemon tells through Kubernetes Events and the webhook."""

    events: bool = True
    # A finding that ends sooner is not announced.
    delay: Duration = timedelta(seconds=3)
    # These three are for the webhook alone.
    min_severity: Literal["low", "medium", "high"] = "low"
    batch: Duration = timedelta(seconds=10)
    repeat_after: Duration = timedelta(hours=1)


class Extension(Section, frozen=True):
    """What the extension in Argo CD's page may ask for."""

    # Globs for the namespaces, besides Argo CD's own, whose Applications it may ask about.
    namespaces: tuple[str, ...] = ()


GuardMode = Literal["record", "warn", "deny"]


class GuardedApp(Section, frozen=True, kw_only=True):
    """The guard's mode for the apps whose name, as in reports, matches a glob."""

    name: str
    mode: GuardMode


class Guard(Section, frozen=True, kw_only=True):
    """The exceptions to `undrift watch --guard MODE`."""

    # Globs over those who are warned at most, and never denied.
    users: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    # The first entry that matches an app applies.
    apps: tuple[GuardedApp, ...] = ()


class Policy(Section, frozen=True):
    """The whole of `.undrift.yaml`. `Policy()` is the default."""

    sources: NamedSources = NamedSources()
    ignore_differences: tuple[IgnoreRule, ...] = ()
    managers: Managers = Managers()
    controllers: tuple[ControllerEntry, ...] = ()
    argocd: ArgoCD = ArgoCD()
    holds: Holds = Holds()
    self_heal: SelfHeal = SelfHeal()
    reveal: Reveal = Reveal()
    history: History = History()
    notifications: Notifications = Notifications()
    guard: Guard = Guard()
    extension: Extension = Extension()

    def in_force(self, cluster: str, app: str | None, at: datetime) -> "Policy":
        """The policy without the ignore rules that have expired, or are for somewhere else."""
        rules = tuple([r for r in self.ignore_differences if r.is_in_force(cluster, app, at)])
        is_whole = len(rules) == len(self.ignore_differences)
        return self if is_whole else replace(self, ignore_differences=rules)
