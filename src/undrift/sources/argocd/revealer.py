"""Makes Argo CD show an added field, by way of the record that its diff and its sync go by.

A client-side sync removes what last-applied lists and Git lacks. A server-side sync removes what
only Argo CD's Apply entry owns. Its diff may go by the other record than its sync does.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec import Struct

from undrift.cluster.live import Live
from undrift.compare.canonical import canonical
from undrift.compare.difference import Difference
from undrift.compare.findings import Drift
from undrift.compare.ownership import Ownership
from undrift.compare.schema import Shape
from undrift.model.hooks import is_hook
from undrift.model.objects import Object, Ref
from undrift.model.paths import ABSENT, Key, Path, format_path, value_at
from undrift.model.reveals import Reveal, deployers_last_applied
from undrift.sources.argocd.annotations import COMPARE_OPTIONS, options_in
from undrift.sources.argocd.live import CONTROLLER
from undrift.sources.argocd.refresh import request_refresh
from undrift.sources.argocd.write_policy import read_write_policy
from undrift.sources.revealing import Exposure, Shown, Unshowable
from undrift.sources.write_policy import Action, Objection, WritePolicy

if TYPE_CHECKING:
    from undrift.sources.argocd.app import ArgoApp

_SHOWN = Shown("Argo CD needs no help: it shows this already, and its sync reverts it")


class _WithoutSyncWindows(Struct, frozen=True):
    """A `WritePolicy` that ignores sync windows.

    A reveal changes nothing until Argo CD syncs, and Argo CD keeps to its windows itself.
    """

    policy: WritePolicy

    def objections(self, action: Action, ref: Ref) -> Iterator[Objection]:
        return (o for o in self.policy.objections(action, ref) if o.ground != "sync-window")


class ArgoRevealer(Struct, frozen=True):
    """The `Revealer` of one Application."""

    app: "ArgoApp"

    @property
    def removal(self) -> str:
        policy = self.app.application.declared.spec.sync_policy
        if policy.self_heals:
            return "Argo CD's self-heal is on, so it will remove this at once"
        if policy.is_automated:
            return "Argo CD's auto-sync is on, so it will remove this with the next commit"
        return "the next sync in Argo CD will remove this"

    def exposure(self, manifest: Object, live: Live, shape: Shape, drift: Drift) -> Exposure:
        ref, difference = Ref.of(manifest), drift.difference
        method = self.app.object_options(manifest).method
        assert method
        if is_hook(manifest) or ref in self.app.desired.extras:
            return _unshowable("Argo CD does not compare this object")
        if drift.declared:
            return _SHOWN
        if drift.finding.type not in ("added", "stale"):
            return _unshowable("it replaces a default, and only additions can be revealed")
        if not (method.server_side or method.last_applied):
            return _unshowable("with Replace=true, Argo CD shows no addition, but a sync wipes it")
        if difference.form != "value":
            return _unshowable("an item that has no key of its own cannot be revealed")

        written, path = canonical(manifest, shape, defaults=False), difference.path
        unit = difference.unit or path
        by_owner = method.server_side or self._diffs_by_owner()
        moves = by_owner and not _apply_removes(unit, written, live)
        if method.server_side:
            if not moves:
                return _SHOWN
            return Reveal(path=format_path(unit), scope=len(unit), heir=CONTROLLER)

        body = live.body()
        if not shape.custom and _shares_merge_key(body, path):
            return _unshowable("a client-side sync would also remove the item with the same port")
        scope = self._removed_whole(manifest, written, path)
        applied = canonical(deployers_last_applied(body), shape, defaults=False)
        listed = value_at(applied, path) is not ABSENT
        if (listed or _lengthens_list(difference, scope, shape)) and not moves:
            return _SHOWN
        heir = CONTROLLER if moves else ""
        return Reveal(
            path=format_path(unit if moves else path), scope=scope, last_applied=True, heir=heir
        )

    def write_policy(self, *, automatic: bool) -> WritePolicy:
        return _WithoutSyncWindows(
            read_write_policy(self.app, automatic=automatic, needs_self_heal=False)
        )

    def refresh(self) -> None:
        request_refresh(self.app.application.home, self.app.application.raw)

    def _diffs_by_owner(self) -> bool:
        """Whether Argo CD's diff is that of a server-side apply, whichever way it syncs."""
        application = self.app.application
        options = options_in(application.raw, COMPARE_OPTIONS)
        asked = "ServerSideDiff=true" in options or self.app.tracking.settings.server_side_diff
        applies = "ServerSideApply=true" in application.declared.spec.sync_policy.sync_options
        return applies or (asked and "ServerSideDiff=false" not in options)

    def _removed_whole(self, manifest: Object, written: Object, path: Path) -> int:
        """Gives the length of the part of `path` that a client-side sync would remove.

        That is the shortest prefix that the manifest lacks.
        """
        ref = Ref.of(manifest)
        if ref.is_secret and path[0] == "data" and not manifest.get("data"):
            return 1
        # It always sends these: the annotation last-applied, and its tracking label if it has one.
        sent = [("metadata", "annotations")]
        sent += [("metadata", "labels")] if self.app.tracking.marks(ref).labels else []
        prefixes = (path[:depth] for depth in range(1, len(path)))
        lacking = (len(p) for p in prefixes if p not in sent and value_at(written, p) is ABSENT)
        return next(lacking, len(path))


def _unshowable(cause: str) -> Unshowable:
    return Unshowable(f"{cause}: revert it with undrift heal")


def _apply_removes(unit: Path, written: Object, live: Live) -> bool:
    """Whether a server-side apply replaces the whole value, or finds the field to be its own."""
    owners = Ownership(live.managed_fields()).owners(unit)
    is_own = {(entry.manager, entry.operation) for entry in owners} == {(CONTROLLER, "Apply")}
    return is_own or value_at(written, unit) is not ABSENT


def _lengthens_list(difference: Difference, scope: int, shape: Shape) -> bool:
    """Whether it adds an item to a custom resource's list, which Argo CD compares whole."""
    path = difference.path
    is_item = isinstance(path[-1], Key) and scope == len(path)
    return is_item and shape.custom


def _shares_merge_key(live: Object, path: Path) -> bool:
    """Whether an item on the path has the same merge key as another item of its list.

    A strategic merge knows an item by its first key alone, so 53/TCP and 53/UDP are one.
    """
    for depth, step in enumerate(path):
        items = value_at(live, path[:depth])
        if isinstance(step, Key) and sum(map(Key(step.pairs[:1]).matches, items)) > 1:
            return True
    return False
