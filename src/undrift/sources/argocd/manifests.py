"""Joins what the sources of one release gave, as Argo CD's controller does."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from undrift.model.hooks import is_hook
from undrift.model.objects import Desired, Notice, Ref
from undrift.render.result import Rendered
from undrift.sources.argocd.destinations import ResolvedDestination
from undrift.sources.argocd.status import Release
from undrift.sources.namespacing import placed


class Manifests(Struct, frozen=True, kw_only=True):
    """The objects of one release, without the kinds that Argo CD is set to leave out."""

    # With its revisions resolved.
    release: Release
    objects: Mapping[Ref, Desired]
    hooks: Mapping[Ref, Desired]
    renders: tuple[Rendered, ...]
    # The older release whose render this is, under manifest-generate-paths.
    reused_from: Release | None = None
    # The objects for which Argo CD may have another commit's render.
    ambiguous: frozenset[Ref] = frozenset()

    def gaps(self) -> Iterator[str]:
        """Why the objects may lack something that their authors mean to keep."""
        for rendered in self.renders:
            for name in rendered.skipped:
                yield f"{name} looks like a manifest, but Argo CD skips it: check its first keys"
        # Argo CD's API gives the objects of all sources as one.
        if len(self.renders) > 1:
            for source, rendered in zip(self.release.sources, self.renders, strict=True):
                if not (rendered.objects or rendered.unnamed or source.only_lends_files):
                    yield f"its source {source.chart or source.path} renders no object"


def collect(release: Release, renders: Sequence[Rendered], place: ResolvedDestination) -> Manifests:
    """Joins the renders of a release.

    Of two objects with one name the last wins, with a warning.
    """
    discovery = place.cluster.discovery()
    objects: dict[Ref, Desired] = {}
    hooks: dict[Ref, Desired] = {}
    for desired in (desired for rendered in renders for desired in rendered.objects):
        ref = placed(Ref.of(desired.manifest), discovery, place.destination.namespace)
        if is_hook(desired.manifest):
            hooks[ref] = desired
        elif place.coverage.covers(ref.group, ref.kind):
            if ref in objects:
                message = f"{ref} is also declared at {objects[ref].origin}; the last one wins"
                notice = Notice("duplicate-object", message)
                desired = replace(desired, warnings=(*desired.warnings, notice))
            objects[ref] = desired
    return Manifests(release=release, objects=objects, hooks=hooks, renders=tuple(renders))
