"""What a render may learn about its cluster, and what it gives back."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.model.objects import Desired, Ref


class Capabilities(Struct, frozen=True):
    """What a chart may learn about its cluster. Helm has a default for a part that is empty."""

    version: str = ""
    api_versions: tuple[str, ...] = ()

    @classmethod
    def of(cls, cluster: Cluster, *, only_watchable: bool = False) -> "Capabilities":
        """Asks the cluster for its version and its kinds. Raises ClusterError.

        With `only_watchable`, it leaves out the kinds that cannot be listed and watched.
        """
        discovery = cluster.discovery()
        served = [
            r for kind in discovery.preferred() for r in discovery.versions(kind.group, kind.kind)
        ]
        if only_watchable:
            served = [r for r in served if {"list", "watch"} <= r.verbs or not r.verbs]
        apis = {r.api_version for r in served} | {f"{r.api_version}/{r.kind}" for r in served}
        version = re.search(r"\d+\.\d+(\.\d+)?", cluster.version() or "")
        return cls(version[0] if version else "", tuple(sorted(apis | set(discovery.failures))))

    def flags(self, prefix: str) -> Iterator[str]:
        if self.version:
            yield f"{prefix}kube-version={self.version}"
        yield from (f"{prefix}api-versions={api}" for api in self.api_versions)


class Rendered(Struct, frozen=True):
    """The objects of one source. Hooks are still among them."""

    objects: tuple[Desired, ...] = ()
    # Objects that were left out because each render, or each creation, names them differently.
    unnamed: tuple[Ref, ...] = ()
    # Files that were left out as the deployer leaves them out, though they look like manifests.
    skipped: tuple[str, ...] = ()
    # Whether helm ran, so that the result depends on its version and on the capabilities.
    used_helm: bool = False
    # False if the tool itself fetched something that may change.
    repeatable: bool = True
    # What the user should always be told.
    notes: tuple[str, ...] = ()
    # Why the deployer may have rendered something else, for when there are signs that it did.
    caveats: tuple[str, ...] = ()


def joined(parts: Iterable[Rendered]) -> Rendered:
    """The objects of several files or documents as one render."""
    listed = list(parts)
    return Rendered(
        tuple(desired for part in listed for desired in part.objects),
        tuple(ref for part in listed for ref in part.unnamed),
        tuple(name for part in listed for name in part.skipped),
    )
