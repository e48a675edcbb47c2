"""Reads named objects of one kind by the cheapest way that is allowed."""

from collections.abc import Callable, Collection, Iterable
from concurrent.futures import CancelledError, Executor
from typing import TypeVar

from undrift.cluster import queries
from undrift.cluster.base import Early, Name, Reading
from undrift.cluster.errors import ApiError
from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.cluster.transport import Transport
from undrift.model.errors import ClusterError

T = TypeVar("T")

_FEW_NAMES = 12
_FEW_NAMESPACES = 8
# About this many items of a LIST cost as much as one GET.
_ITEMS_PER_GET = 25
# After this many requests have failed, the rest are not worth their retries and timeouts.
_MOST_FAULTS = 8


class Reader:
    """Does one read. Each step resolves the names that it can, and leaves the rest to the next.

    Workers share its fields, but no two of them handle the same name.
    """

    def __init__(
        self, transport: Transport, workers: Executor, resource: Resource, early: Early
    ) -> None:
        self._transport, self._workers, self._resource = transport, workers, resource
        self._early = early
        self._pending: set[Name] = set()
        self._objects: dict[Name, Live] = {}
        self._failures: dict[Name, str] = {}
        self._warnings: dict[str, None] = {}
        # Namespaces that may not be listed, and why.
        self._denied: dict[str | None, ApiError] = {}
        self._faults: list[ClusterError] = []

    def read(self, names: Collection[Name]) -> Reading:
        self._pending = set(names)
        if len(self._pending) > _FEW_NAMES:
            if len(self._by_namespace()) > _FEW_NAMESPACES:
                self._list(None, set(self._pending), optional=True)
            groups = [group for group in self._by_namespace().items() if len(group[1]) > 1]
            self._each(lambda group: self._list(*group, optional=True), groups)
        self._each(self._get, sorted(self._pending))
        # GET was denied for the names that are left, but a role may grant `list` without `get`.
        self._each(lambda group: self._list(*group, optional=False), self._by_namespace().items())
        for namespace, left in self._by_namespace().items():
            self._fail(left, self._explain_denial(namespace))
        return Reading(self._objects, self._failures, tuple(self._warnings))

    def _by_namespace(self) -> dict[str, set[Name]]:
        groups: dict[str, set[Name]] = {}
        for name in self._pending:
            groups.setdefault(name[0], set()).add(name)
        return groups

    def _each(self, job: Callable[[T], None], inputs: Iterable[T]) -> None:
        inputs = list(inputs)
        if len(inputs) == 1:
            job(inputs[0])
            return
        try:
            started = [self._workers.submit(job, one) for one in inputs]
        except RuntimeError:  # The cluster was closed. What stays pending fails.
            return
        for future in started:
            try:
                future.result()
            except CancelledError:
                continue

    def _list(self, namespace: str | None, wanted: set[Name], *, optional: bool) -> None:
        """Reads by listing. If `optional`, it gives up on a list of mostly unwanted objects."""
        if namespace in self._denied or self._gave_up(wanted):
            return
        try:
            for page in queries.pages(self._transport, self._resource, namespace):
                self._warnings.update(dict.fromkeys(page.warnings))
                for live in page.items:
                    if (name := (live.namespace, live.name)) in wanted:
                        wanted.remove(name)
                        self._settle(name, live)
                worth = max(queries.PAGE_SIZE, _ITEMS_PER_GET * len(wanted))
                if not wanted or (optional and (page.remaining or 0) > worth):
                    return
        except ClusterError as error:
            if isinstance(error, ApiError) and error.status in (403, 405):
                self._denied[namespace] = error
            else:
                self._fault(wanted, "list", namespace, error)
            return
        for name in wanted:
            self._settle(name, None)

    def _get(self, name: Name) -> None:
        if self._gave_up([name]):
            return
        try:
            live, warnings = queries.get(self._transport, self._resource, *name)
        except ClusterError as error:
            if not (isinstance(error, ApiError) and error.status == 403):
                self._fault([name], "get", name[0], error)
            return
        self._warnings.update(dict.fromkeys(warnings))
        self._settle(name, live)

    def _settle(self, name: Name, live: Live | None) -> None:
        if live is not None:
            self._objects[name] = live
            if self._early:
                self._early(live)
        self._pending.discard(name)

    def _gave_up(self, names: Collection[Name]) -> bool:
        if len(self._faults) < _MOST_FAULTS:
            return False
        self._fail(names, f"cannot read {self._subject(None)}: {self._faults[-1]}")
        return True

    def _fault(
        self, names: Collection[Name], verb: str, namespace: str | None, error: ClusterError
    ) -> None:
        self._faults.append(error)
        self._fail(names, f"cannot {verb} {self._subject(namespace)}: {error}")

    def _fail(self, names: Collection[Name], reason: str) -> None:
        self._failures.update(dict.fromkeys(names, reason))
        self._pending.difference_update(names)

    def _subject(self, namespace: str | None) -> str:
        return subject(self._resource, namespace)

    def _explain_denial(self, namespace: str) -> str:
        error = self._denied.get(namespace)
        if error is None:
            return f"cannot read {self._subject(namespace)}: the connection was closed"
        problem = f"cannot list {self._subject(namespace)}"
        way_out = f"pass --exclude {self._resource.kind}"
        if user := error.denied_user:
            return f'{problem} as "{user}": grant get and list, or {way_out}'
        return f"{problem}: {error}; to go on without them, {way_out}"


def subject(resource: Resource, namespace: str | None) -> str:
    """Names a kind and its namespace for a message, such as `deployments.apps in "shop"`."""
    plural = f"{resource.plural}.{resource.group}".rstrip(".")
    return f'{plural} in "{namespace}"' if namespace and resource.namespaced else plural
