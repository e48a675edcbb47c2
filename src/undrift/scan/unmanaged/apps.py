"""Asks every deploy tool whether one of its apps, named by the user or not, has an object."""

from collections.abc import Iterable

from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.model.errors import UndriftError
from undrift.model.objects import Object, Ref
from undrift.sources.source import AppIndex, Claimant


class Listed(Struct, frozen=True):
    """An app's own record lists the object."""

    app: Claimant


class Tracked(Struct, frozen=True):
    """The object's marks name an app that exists, but that app's record does not list it."""

    app: Claimant


class Unclaimed(Struct, frozen=True):
    """No app has it. `marked` is the title of the app that its marks name, if they name one."""

    marked: str | None


class Unanswered(Struct, frozen=True):
    """A tool's apps could not be read, and no other tool's app has it."""

    reason: str


Claim = Listed | Tracked | Unclaimed | Unanswered


class Apps:
    """Finds the app that claims an object, with a few requests for each app. Not thread-safe."""

    def __init__(self, indexes: Iterable[AppIndex]) -> None:
        self._indexes = list(dict.fromkeys(indexes))
        # Failures are remembered here, so that an index does not fail again for each object.
        self._failures: dict[tuple[AppIndex, str, str | None], Unanswered] = {}

    def marked(self, ref: Ref, obj: Object) -> str | None:
        """The title of the app that the object's marks name. It reads nothing."""
        return next(filter(None, (index.marked(ref, obj) for index in self._indexes)), None)

    def claim(self, cluster: Cluster, ref: Ref, obj: Object) -> Claim:
        weaker: list[Tracked | Unanswered] = []
        for index in self._indexes:
            answer = self._ask(index, cluster, ref, obj)
            if isinstance(answer, Listed):
                return answer
            weaker += [answer] if answer else []
        tracked = next((answer for answer in weaker if isinstance(answer, Tracked)), None)
        return tracked or next(iter(weaker), None) or Unclaimed(self.marked(ref, obj))

    def _ask(
        self, index: AppIndex, cluster: Cluster, ref: Ref, obj: Object
    ) -> Listed | Tracked | Unanswered | None:
        key = index, cluster.name, index.marked(ref, obj)
        if key not in self._failures:
            try:
                if listing := index.listing(cluster, ref, obj):
                    return Listed(listing[0])
                app = index.tracking(cluster, ref, obj)
                return Tracked(app) if app else None
            except UndriftError as error:
                self._failures[key] = Unanswered(f"cannot tell whether an app has it: {error}")
        return self._failures[key]
