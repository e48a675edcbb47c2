"""What one comparison works on: the two canonical objects, and the context around them."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from msgspec import Struct, field

from undrift.compare.attribution import Attribution
from undrift.compare.canonical import canonical, without_defaults
from undrift.compare.difference import Difference, differences
from undrift.compare.handovers import FindHolders, Holders
from undrift.compare.ignore import Select
from undrift.compare.keys import keyed
from undrift.compare.known_types import KnownType
from undrift.compare.ownership import Ownership
from undrift.compare.schema import Shape
from undrift.model.lookup import Lookup
from undrift.model.objects import Desired, Object, Ref
from undrift.model.paths import ABSENT, Path, is_within
from undrift.model.policy import IgnoreRule, Policy


class Why(Struct, frozen=True):
    """Why a difference is no finding. `rule` is a stable name, and `reason` is for people."""

    rule: str
    reason: str


class Context(Struct, frozen=True, kw_only=True):
    """All that a comparison knows besides the two objects and their schema."""

    cluster: str
    # Runs jq, which needs a process of its own. Raises InputError if an expression cannot be used.
    select: Select
    policy: Policy = Policy()
    # The deployer's own rules, which add to the policy's.
    ignore: tuple[IgnoreRule, ...] = ()
    known_types: tuple[KnownType, ...] = ()
    deployed_by: str | None = None
    # The tracking metadata that the deployer adds.
    marks: Mapping[Path, str] = field(default_factory=dict)
    find_holders: FindHolders = lambda row, ref: Holders()
    # Whether to list the differences that are no findings.
    explain: bool = False


class Sides:
    """The desired and the live object in canonical form. The rest is computed only on demand."""

    def __init__(
        self,
        source: Desired,
        live: Object,
        managed_fields: Callable[[], list[Any]],
        shape: Shape,
        context: Context,
    ) -> None:
        self.source, self.shape, self.context = source, shape, context
        self.ref = Ref.of(source.manifest)
        self.desired = canonical(source.manifest, shape)
        self.live = canonical(live, shape)
        self._managed_fields = managed_fields

    @cached_property
    def written(self) -> Object:
        """What Git declares, with no defaults filled in."""
        return canonical(self.source.manifest, self.shape, defaults=False)

    @cached_property
    def in_desired(self) -> Lookup:
        return Lookup(self.desired)

    @cached_property
    def in_live(self) -> Lookup:
        return Lookup(self.live)

    @cached_property
    def in_written(self) -> Lookup:
        return Lookup(self.written)

    @cached_property
    def in_bare_live(self) -> Lookup:
        """Looks up paths in the live object without its default values."""
        return Lookup(without_defaults(self.live, self.shape))

    @cached_property
    def differences(self) -> list[Difference]:
        return differences(self.desired, self.live, self.shape)

    @cached_property
    def attribution(self) -> Attribution:
        ownership = Ownership(self._managed_fields())
        return Attribution(ownership, self.written, self.context.policy, self.context.deployed_by)

    @cached_property
    def _volatile(self) -> list[Path]:
        paths = (("data", *p[1:]) if p[:1] == ("stringData",) else p for p in self.source.volatile)
        return [keyed(self.desired, path, self.shape) for path in paths]

    def is_volatile(self, path: Path) -> bool:
        """Whether the desired value at `path` differs between renders."""
        return any(is_within(path, volatile) for volatile in self._volatile)

    def holds_volatile(self, difference: Difference) -> bool:
        """Whether the desired value, or any part of it, differs between renders."""
        path = difference.desired_path or difference.path
        return difference.desired is not ABSENT and any(
            is_within(path, volatile) or is_within(volatile, path) for volatile in self._volatile
        )

    def declares(self, difference: Difference) -> bool:
        """Whether Git states the desired value, which is otherwise absent or only a default."""
        if difference.desired is ABSENT:
            return False
        path = difference.desired_path or difference.path
        return self.in_written(path) is not ABSENT

    def parents(self, difference: Difference) -> tuple[Any, Any]:
        """The desired and the live value that hold the difference."""
        desired_path = difference.desired_path or difference.path
        return self.in_desired(desired_path[:-1]), self.in_live(difference.path[:-1])
