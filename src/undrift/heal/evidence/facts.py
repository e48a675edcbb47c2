"""The values that evidence takes, where no other package has a type for them."""

from msgspec import Struct

from undrift.model.objects import Object, Ref
from undrift.scan.results import CheckResult, Orphaned
from undrift.sources.app import AppRef


class Gap(Struct, frozen=True):
    """An object of an app that is not as it should be. `state` completes "it is ..."."""

    ref: Ref
    state: str


class Upcoming(Struct, frozen=True):
    """What a revision that awaits its deployment says of one object."""

    # None if that revision does not have the object.
    manifest: Object | None


class Progress:
    """What one run has written so far or, if it is `simulated`, would have."""

    def __init__(self, *, simulated: bool) -> None:
        self.simulated = simulated
        # By cluster name and object, the manifest that it was made to match.
        self.written: dict[tuple[str, Ref], Object] = {}
        self.deleted_uids: set[str] = set()
        # By app, the objects whose patch or creation was planned and has not succeeded.
        self.unfinished: dict[AppRef, dict[Ref, None]] = {}

    def expect(self, result: CheckResult) -> None:
        """Holds back the app's prunes until `finish` is called for this object."""
        self.unfinished.setdefault(result.target.app.ref, {})[result.ref] = None

    def finish(self, result: CheckResult) -> None:
        self.unfinished.get(result.target.app.ref, {}).pop(result.ref, None)

    def note(self, result: CheckResult, manifest: Object) -> None:
        """Notes that the orphan was deleted, or that the object was made to match `manifest`."""
        if isinstance(result, Orphaned):
            self.deleted_uids.add(result.live.uid)
        else:
            self.written[result.target.cluster.name, result.ref] = manifest
