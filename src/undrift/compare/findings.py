"""Turns verdicts into what leaves the engine: attributed, masked findings and explanations."""

import hashlib
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from undrift.compare.difference import Difference, present
from undrift.compare.gaps import gaps_for
from undrift.compare.inside import leaves
from undrift.compare.judge import Explained, Standing
from undrift.compare.masking import Mask, hidden_paths
from undrift.compare.ownership import ANCIENT_CHANGES
from undrift.compare.patterns import covers
from undrift.compare.severity import severity_of
from undrift.compare.sides import Sides
from undrift.compare.writers import Writer, maybe_earlier, writer_of
from undrift.model.objects import Ref, identical
from undrift.model.paths import ABSENT, Path, format_path, is_within, key_text
from undrift.model.report import Explanation, Finding, FindingType


class Drift(Struct, frozen=True, kw_only=True):
    """A finding, with what it takes to act on it. Only `finding` is masked: show nothing else."""

    finding: Finding
    difference: Difference
    # The value that a heal should leave: the desired one, sparing what is explained inside it.
    wanted: Any
    writer: Writer
    # The items and fields in which `wanted` differs from the live value. Only an unkeyed list has
    # others than `difference` itself.
    parts: tuple[Difference, ...] = ()
    # The paths of `parts` that a controller may have written before `writer` took the whole list.
    maybe_earlier: tuple[Path, ...] = ()
    # False if Git says nothing here, so that `wanted` is ABSENT or only a default.
    declared: bool
    # Defaults that differ only because of this finding, and must change with it.
    follows: tuple[Difference, ...] = ()
    # The value is owned by a deployer or by nobody, so the server itself may have derived it from
    # Git's manifest. A dry run decides.
    doubtful: bool = False
    # `wanted` holds a value that differs between renders, so it must never be written.
    volatile: bool = False
    # For each kind of object that might hand this field to a controller, why it could not be read.
    unread: tuple[str, ...] = ()
    # The differences of the findings in `finding.linked`.
    linked: tuple[Difference, ...] = ()

    @property
    def spellings(self) -> list[Path]:
        """The paths by which a hold may name it. A hold on a linked finding covers it too."""
        return [path for each in (self.difference, *self.linked) for path in each.spellings]


def finding_id(cluster: str, ref: Ref, path: str) -> str:
    parts = (cluster, ref.group, ref.kind, ref.namespace, ref.name, path)
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:10]


class Findings:
    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._mask = Mask(
            sides.ref, sides.desired, sides.live, hidden=hidden_paths(sides.source, sides.shape)
        )

    def drift(self, standing: Standing, defaults: list[Difference]) -> Drift:
        sides, difference = self._sides, standing.difference
        owners = sides.attribution.owners(difference)
        actors = [sides.attribution.actor(owner) for owner in owners]
        declared = sides.declares(difference)
        wanted = replace(difference, desired=standing.wanted)
        parts = list(leaves(wanted)) or [wanted]
        writer = writer_of(sides, owners, parts)
        named = [owner for owner in owners if owner.manager != ANCIENT_CHANGES]
        path = format_path(difference.path)
        # A member's index moves when others come and go; its value does not.
        place = format_path(difference.unit or ()) if difference.form == "member" else path
        desired, live = self._shown(difference, standing.wanted)
        finding = Finding(
            id=finding_id(sides.context.cluster, sides.ref, place),
            type=_type(difference, declared, by_deployer=writer is Writer.DEPLOYER),
            severity=severity_of(sides.ref, difference),
            path=path,
            desired=desired,
            live=live,
            manager=named[0].manager if named else None,
            managers=tuple(dict.fromkeys(owner.manager for owner in named)),
            actor=sides.attribution.actor(named[0]) if named else "unknown",
            time=named[0].time if named else None,
            parts=tuple(format_path(p.path) for p in parts if p.path != difference.path),
        )
        kept = covers(gaps_for(sides.ref.group, sides.ref.kind).kept, difference.trail)
        return Drift(
            finding=finding,
            difference=difference,
            wanted=standing.wanted,
            writer=writer,
            parts=tuple(parts),
            maybe_earlier=tuple(maybe_earlier(sides, owners, parts)),
            unread=standing.unread,
            declared=declared,
            volatile=any(map(sides.holds_volatile, parts)),
            follows=tuple(d for d in defaults if _depends(d, difference)),
            doubtful=not kept
            and all(
                actor == "deployer" or owner.is_servers
                for owner, actor in zip(owners, actors, strict=True)
            ),
        )

    def explanation(self, explained: Explained) -> Explanation:
        difference = explained.difference
        owners = self._sides.attribution.owners(difference)
        desired, live = self._shown(difference, difference.desired)
        return Explanation(
            path=format_path(difference.path),
            rule=explained.why.rule,
            reason=explained.why.reason,
            desired=desired,
            live=live,
            manager=owners[0].manager if owners else None,
        )

    def _shown(self, difference: Difference, wanted: Any) -> tuple[Any, Any]:
        """The two values as a report shows them: masked, and without defaults if one is absent."""
        sides, path, live = self._sides, difference.path, difference.live
        if difference.form == "order":
            return _key_names(wanted), _key_names(live)
        if difference.form == "value" and wanted is ABSENT:
            live = present(sides.in_bare_live(path), live)
        elif (
            difference.form == "value" and live is ABSENT and identical(wanted, difference.desired)
        ):
            wanted = present(sides.in_written(path), wanted)
        shown = self._mask.pair(path, wanted, live)
        return present(shown[0], None), present(shown[1], None)


def _key_names(keys: Any) -> list[str]:
    return [",".join(key_text(value) for _, value in key.pairs) for key in keys]


def _depends(default: Difference, cause: Difference) -> bool:
    """Whether `cause` can have changed the default, which depends only on its sibling fields."""
    return is_within(cause.path, default.path[:-1])


def _type(difference: Difference, declared: bool, *, by_deployer: bool) -> FindingType:
    if difference.live is ABSENT:
        return "removed"
    if by_deployer and not declared:
        return "stale"
    return "added" if difference.desired is ABSENT else "changed"
