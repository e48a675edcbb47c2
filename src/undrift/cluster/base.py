"""What a scan needs from a cluster, whether an API server or a saved snapshot."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from undrift.cluster.live import Live
from undrift.cluster.resources import Discovery, Resource
from undrift.compare.schema import Shape
from undrift.model.objects import Object

# Namespace and name. The namespace of a cluster-scoped object is empty.
Name = tuple[str, str]
# A function that is given objects as they arrive, before the reading ends, on any thread.
Early = Callable[[Live], None] | None
# Likewise for the pages of a list. If the list has to start again, objects come twice.
OnPage = Callable[[Sequence[Live]], None] | None


class Reading(Struct, frozen=True):
    """Named objects of one kind. A name in neither mapping is known not to exist."""

    objects: Mapping[Name, Live]
    # Why each of these could not be read.
    failures: Mapping[Name, str]
    # The text of the server's Warning headers.
    warnings: tuple[str, ...] = ()


class Listing(Struct, frozen=True):
    """All objects of one kind, and the version from which a watch may follow them."""

    items: tuple[Live, ...]
    resource_version: str = ""
    warnings: tuple[str, ...] = ()


class Cluster(Protocol):
    """Read-only access. Methods are thread-safe, and raise ClusterError unless they say not."""

    @property
    def name(self) -> str:
        """The label in reports: the kubeconfig context, or Argo CD's name for the cluster."""

    @property
    def namespace(self) -> str:
        """The namespace of a manifest that names none."""

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the report should know about this source of live state."""

    def version(self) -> str | None:
        """The server's version, such as `v1.34.3`; None for a snapshot."""

    def discovery(self, *, refresh: bool = False) -> Discovery: ...

    def shape(self, resource: Resource) -> Shape | None:
        """The kind's schema, or None if neither the cluster nor the package has one."""

    def read(self, resource: Resource, names: Collection[Name], early: Early = None) -> Reading:
        """Reads the named objects in the cheapest way allowed. Failures are in the result."""

    def list(
        self,
        resource: Resource,
        namespace: str | None = None,
        *,
        labels: str = "",
        fields: str = "",
        metadata_only: bool = False,
        on_page: OnPage = None,
    ) -> Listing:
        """Lists a namespace or, with None, all. `labels` and `fields` are selectors.

        With `on_page` the first pages are small, so that the caller can start work on them.
        """

    def dry_run_replace(self, resource: Resource, manifest: Object) -> Object | None:
        """What the server would store for `manifest`; None if it will not say. Never raises."""
