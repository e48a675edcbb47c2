"""How a source keeps the daemon's desired state current."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.model.clock import Clock
from undrift.model.threads import Spawner
from undrift.sources.target import Loaded, Target

# A watcher renders this many batches at once, so that one slow repository holds up no other app.
BATCHES_AT_ONCE = 4
# An app that failed is tried again after this pause, which then doubles up to the interval.
FIRST_RETRY_SECONDS = 2


class Sink(Protocol):
    """The daemon's store of one source's apps, by `AppRef.name`. It is thread-safe."""

    def update(self, apps: Mapping[str, Loaded | None]) -> None:
        """Replaces each app by its one target or its one error. None removes it."""

    def mark_rendering(self, names: Sequence[str]) -> None:
        """Says that these apps are being rendered. A new one counts as not yet checked."""

    def set_status(self, status: Loaded, error: str | None = None) -> None:
        """Sets the errors and notes that are about no one app. With `error`, no app is trusted."""

    def names(self) -> list[str]: ...

    def latest(self, name: str) -> Loaded | None: ...


class WatchContext(Struct, frozen=True, kw_only=True):
    """What the daemon gives to one source. `sink` and `memory` outlive a reconnection."""

    sink: Sink
    threads: Spawner
    clock: Clock
    # Seconds between two readings of what cannot be watched.
    interval: float
    is_unreachable: Callable[[Cluster], bool]
    # For what can be read only once, such as standard input.
    memory: dict[str, Loaded]


class SourceWatcher(Protocol):
    @property
    def has_synced(self) -> bool:
        """Whether the sink has all that the source is known to hold."""

    def run(self) -> None:
        """Keeps the sink current until `stop`."""

    def stop(self) -> None: ...

    def reload(self, target: Target) -> str | None:
        """Reads the target's source again, now. Returns why no heal may go by it, if so."""

    def is_changing(self, target: Target) -> bool:
        """Whether it has seen a change to the target's source that the sink does not have yet."""


def by_app(loaded: Loaded) -> dict[str, Loaded]:
    """Splits what was loaded together. A note about an app begins with its name."""
    targets = {target.app.ref.name: target for target in loaded.targets}
    return {
        app.name: Loaded(
            targets=(targets[app.name],) if app.name in targets else (),
            errors=tuple(error for error in loaded.errors if error.app == app.name),
            apps=(app,),
            notes=tuple(note for note in loaded.notes if note.startswith(f"{app.name}: ")),
        )
        for app in loaded.apps
    }
