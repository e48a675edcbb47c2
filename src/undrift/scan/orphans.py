"""Finds the objects that an app's deployer tracks and Git no longer has."""

from collections import Counter
from collections.abc import Iterable

from undrift.cluster.live import Live
from undrift.cluster.resources import Discovery, Resource
from undrift.model.objects import Object, Ref, annotations_of, labels_of
from undrift.scan.app_scope import in_scope, scope_of
from undrift.scan.selection import Selection
from undrift.sources.target import Target

_ANY_OBJECT = Ref("", "ConfigMap", "any", "any")


class Claims:
    """Finds the target, if any, that tracks a live object which Git no longer declares."""

    def __init__(
        self,
        targets: Iterable[Target],
        declared: Iterable[Ref],
        unresolved: Iterable[Ref],
        selection: Selection,
    ) -> None:
        self._selection = selection
        self.targets = [target for target in targets if target.tracking]
        self._in_git = set(declared)
        # An object that is declared at a version which is not served may be live in another group.
        self._unplaced = {(ref.kind, ref.name) for ref in unresolved}
        # Asking every app about every object would be quadratic, so apps are indexed by mark.
        marked = [(target, _mark_words(target)) for target in self.targets]
        uses = Counter(word for _, words in marked for word in words)
        self._by_word: dict[str, list[Target]] = {}
        for target, words in marked:
            for word in {word for word in words if uses[word] == 1} or words:
                self._by_word.setdefault(word, []).append(target)

    def resources(self, discovery: Discovery) -> list[Resource]:
        """Lists the kinds that may have orphans."""
        return [
            resource
            for resource in discovery.preferred()
            if {"list", "delete"} <= resource.verbs
            and any(
                t.tracking
                and t.tracking.covers(resource.group, resource.kind)
                and (resource.namespaced or not scope_of(t, self._selection))
                for t in self.targets
            )
        ]

    def claimant(self, resource: Resource, live: Live) -> Target | None:
        ref = Ref(resource.group, resource.kind, live.namespace, live.name)
        if ref in self._in_git or (ref.kind, ref.name) in self._unplaced:
            return None
        for word in _words(live.labels_and_annotations()):
            for target in self._by_word.get(word, ()):
                tracking = target.tracking
                covered = tracking and tracking.covers(ref.group, ref.kind)
                # It is given `managedFields`, which tell a controller's copy from the app's own
                # object.
                if tracking and covered and tracking.claims(ref, live.whole()):
                    return target if in_scope(target, ref, self._selection) else None
        return None


def _words(obj: Object) -> set[str]:
    """The words that may name an object's app: each mark's value, up to any colon."""
    values = (*labels_of(obj).values(), *annotations_of(obj).values())
    return {str(value).partition(":")[0] for value in values}


def _mark_words(target: Target) -> set[str]:
    if target.tracking is None:
        return set()
    marks = target.tracking.marks(_ANY_OBJECT)
    return _words({"metadata": {"labels": marks.labels, "annotations": marks.annotations}})
