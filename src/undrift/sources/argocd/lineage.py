"""`--recursive`: which Applications the chosen ones generate, directly or by an ApplicationSet."""

import contextlib
from collections.abc import Iterable

from msgspec import Struct

from undrift.cluster.selectors import selector
from undrift.model.errors import UndriftError
from undrift.model.objects import Object, Ref
from undrift.sources.argocd import selection
from undrift.sources.argocd.kinds import APPLICATIONS
from undrift.sources.argocd.names import label_of
from undrift.sources.argocd.settings import Settings
from undrift.sources.argocd.status import Status
from undrift.sources.options import Sources
from undrift.sources.target import Loaded

_GENERATORS = (APPLICATIONS.kind, selection.APPLICATION_SET)


class _Node(Struct, frozen=True):
    namespace: str
    # The flags choose it.
    is_root: bool
    # Itself and its ApplicationSet: an app that has either generates this one.
    known_as: tuple[Ref, ...]
    # The Applications and ApplicationSets that Argo CD lists for it.
    listed: frozenset[Ref]


class Lineage:
    """Tracks which Applications of one Argo CD generate which. It is not thread-safe.

    It must be told of every Application, and knows each by its name in reports.
    """

    def __init__(self, sources: Sources) -> None:
        self._sources, self._has_labels = sources, selector(sources.selector, "")
        self._nodes: dict[str, _Node] = {}
        # What undrift's own render has, for an app that Argo CD has not compared yet.
        self._rendered: dict[str, frozenset[Ref]] = {}

    def note(self, raw: Object, settings: Settings) -> None:
        sources, metadata = self._sources, raw["metadata"]
        name, namespace = label_of(raw, sources.argocd_namespace), metadata.get("namespace", "")
        is_root = selection.matches(raw, sources, settings) and self._has_labels(raw)
        if not (is_root or selection.is_managed(raw, sources, settings)):
            self.forget(name)
            return
        listed = frozenset[Ref]()
        with contextlib.suppress(UndriftError):  # Loading it reports what is wrong with it.
            listed = _generators(Status.of(raw).wanted)
        own = Ref(APPLICATIONS.group, APPLICATIONS.kind, namespace, metadata["name"])
        self._nodes[name] = _Node(namespace, is_root, (own, *selection.appsets_of(raw)), listed)

    def note_render(self, loaded: Loaded) -> None:
        """Notes the Applications and ApplicationSets among one loaded app's objects."""
        for target in loaded.targets[:1]:
            refs = (Ref.of(desired.manifest) for desired in target.objects)
            self._rendered[target.app.ref.name] = _generators(
                Ref(ref.group, ref.kind, ref.namespace or target.namespace, ref.name)
                for ref in refs
            )

    def forget(self, name: str) -> None:
        self._nodes.pop(name, None)
        self._rendered.pop(name, None)

    def keep_only(self, namespace: str | None, names: set[str]) -> None:
        """Forgets the apps of a namespace, or with None of all, that a new list lacks."""
        for name, node in list(self._nodes.items()):
            if namespace in (None, node.namespace) and name not in names:
                self.forget(name)

    def chosen(self) -> set[str]:
        """The apps that the flags choose, and all their descendants."""
        generated: dict[Ref, list[str]] = {}
        for name, node in self._nodes.items():
            for ref in node.known_as:
                generated.setdefault(ref, []).append(name)
        chosen, waiting = set[str](), [name for name, node in self._nodes.items() if node.is_root]
        while waiting:
            if (name := waiting.pop()) not in chosen:
                chosen.add(name)
                refs = self._nodes[name].listed | self._rendered.get(name, frozenset())
                waiting += [child for ref in refs for child in generated.get(ref, ())]
        return chosen


def _generators(refs: Iterable[Ref]) -> frozenset[Ref]:
    return frozenset(r for r in refs if r.group == APPLICATIONS.group and r.kind in _GENERATORS)
