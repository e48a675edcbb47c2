"""Renders the releases of one Application, with local tools or through Argo CD's API."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from undrift.fetch.fetcher import Fetcher
from undrift.model.errors import RenderError, UndriftError
from undrift.model.objects import Object
from undrift.render.result import Rendered
from undrift.sources.argocd import reuse
from undrift.sources.argocd.application import Declared
from undrift.sources.argocd.destinations import ResolvedDestination
from undrift.sources.argocd.live import read_live
from undrift.sources.argocd.manifests import Manifests, collect
from undrift.sources.argocd.plan import Planner, Step, steps_of
from undrift.sources.argocd.repo_server.source import NEEDS_SERVER, Source
from undrift.sources.argocd.server import Server
from undrift.sources.argocd.status import Release


class Releases:
    """Renders each release once, for one load of one Application. Methods raise UndriftError.

    `render` runs the local tools. With a `server`, they render only what its API cannot.
    """

    def __init__(
        self,
        raw: Object,
        declared: Declared,
        place: ResolvedDestination,
        fetcher: Fetcher,
        render: Callable[[tuple[Step, ...]], Sequence[Rendered]],
        server: Server | None,
    ) -> None:
        self._raw, self._declared, self._place = raw, declared, place
        self._fetcher, self._render, self._server = fetcher, render, server
        self._done: list[tuple[Release, Manifests]] = []

    def of(self, release: Release) -> Manifests:
        """The objects that Argo CD has, or would have, for this release."""
        for known, manifests in self._done:
            if known == release:
                return manifests
        manifests = self._ask(self._server, release) if self._server else self._as_reused(release)
        self._done.append((release, manifests))
        return manifests

    def chosen(self, planner: Planner) -> Manifests | None:
        """The render that --revision or --checkout asks for. None if neither is for this app."""
        sources, base = self._declared.spec.current_sources, self._declared.deployed.base
        if not (self._server and self._api_renders(sources)):
            steps = planner.overridden(self._declared, self._fetcher)
            return self._locally(steps) if steps else None
        if not (revised := planner.revised(sources)):
            return None
        known = dict(enumerate(base.revisions)) if len(base.sources) == len(sources) else {}
        known |= dict.fromkeys(revised, planner.revision or "")
        revisions = (known.get(i, source.target_revision) for i, source in enumerate(sources))
        return self._ask_at(self._server, Release(sources, tuple(revisions)))

    def _locally(self, steps: tuple[Step, ...]) -> Manifests:
        release = Release(tuple(s.source for s in steps), tuple(s.pin.version for s in steps))
        return collect(release, self._render(steps), self._place)

    def _as_reused(self, release: Release) -> Manifests:
        if self._declared.uses_plugin or any(s.plugin is not None for s in release.sources):
            raise RenderError(NEEDS_SERVER)
        older = reuse.candidates(self._raw, self._declared, release, self._fetcher)
        renders = [self._locally(steps_of(each, self._fetcher)) for each in (release, *older)]
        return reuse.likeliest(renders, partial(read_live, self._place.cluster))

    def _ask(self, server: Server, release: Release) -> Manifests:
        deployed, status = self._declared.deployed, self._declared.status
        # After a failed comparison, Argo CD lists every object as gone from Git.
        failed = status.has_condition("ComparisonError") or status.sync.status == "Unknown"
        if (release == deployed.compared or deployed.basis == "target") and not failed:
            return collect(release, [server.last_compared(self._raw)], self._place)
        if self._api_renders(release.sources):
            return self._ask_at(server, release)
        try:
            return self._as_reused(release)
        except UndriftError as error:
            raise RenderError(
                f"Argo CD's API renders only the sources in the spec, and {release} was synced "
                f"from others. undrift cannot render those either: {error}"
            ) from None

    def _ask_at(self, server: Server, release: Release) -> Manifests:
        return collect(release, [server.at(self._raw, release.revisions)], self._place)

    def _api_renders(self, sources: tuple[Source, ...]) -> bool:
        """Whether Argo CD's API can render these sources.

        It renders only those in the spec, at any revision. For a hydrator it renders the dry
        source, which is not what is deployed.
        """

        def unpinned(sources: tuple[Source, ...]) -> list[Source]:
            return [replace(source, target_revision="") for source in sources]

        spec = self._declared.spec
        return spec.source_hydrator is None and unpinned(sources) == unpinned(spec.current_sources)
