"""All that a verdict is made from, as one immutable value that threads can share."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from undrift.cluster.informer import Informer
from undrift.cluster.resources import Resource
from undrift.daemon.controller.targets import DesiredState
from undrift.daemon.controller.watch_set import WatchSet, key_of
from undrift.model.objects import Ref


class Snapshot(Struct, frozen=True):
    """One cluster's desired state, its watch set, and an informer for each of its kinds."""

    desired: DesiredState
    watch_set: WatchSet
    informers: Mapping[Resource, Informer]

    def keys_of(self, resource: Resource) -> list[Ref]:
        """Every object whose verdict rests on this kind's informer."""
        informer = self.informers.get(resource)
        names = informer.filter.names if informer else ()
        return [*(key_of(resource, name) for name in names), *self.possible_orphans([resource])]

    def possible_orphans(self, resources: Iterable[Resource]) -> list[Ref]:
        """The objects of these kinds that carry a deployer's marks and are not declared."""
        searched = filter(self.watch_set.is_searched, resources)
        return [key_of(r, name) for r in searched for name in self.informers[r].marked()]
