"""Resolves an app's sources to the versions to render, with --revision and --checkout applied."""

from msgspec import Struct

from undrift.fetch import semver
from undrift.fetch.clone import Clone
from undrift.fetch.fetcher import Fetcher, Pin
from undrift.fetch.git import UnknownRevision
from undrift.fetch.urls import DIGEST
from undrift.model.errors import RenderError
from undrift.sources.argocd.application import Declared
from undrift.sources.argocd.repo_server.source import Source
from undrift.sources.argocd.status import Release
from undrift.tools.redact import without_userinfo


class Step(Struct, frozen=True):
    """One source at one version."""

    source: Source
    pin: Pin
    # Where the files come from, if it is not the server.
    clone: Clone | None = None
    # They are the clone's files as they are now, and the pin is only its HEAD.
    working_tree: bool = False


class Planner(Struct, frozen=True):
    """Applies `--revision` and `--checkout` to an app's sources."""

    revision: str | None = None
    clone: Clone | None = None

    def plan(self, declared: Declared, fetcher: Fetcher) -> tuple[Step, ...]:
        """The steps that the overrides ask for, or else those of the app's base release."""
        return self.overridden(declared, fetcher) or steps_of(declared.deployed.base, fetcher)

    def overridden(self, declared: Declared, fetcher: Fetcher) -> tuple[Step, ...] | None:
        """Gives the steps that the overrides ask for, or None if none applies.

        An override asks what a sync would deploy, so the sources are those in the spec.
        """
        overridden = self._overrides(declared.spec.current_sources, fetcher)
        return self._of_spec(declared, fetcher, overridden) if overridden else None

    def next_sync(self, declared: Declared, fetcher: Fetcher) -> tuple[Step, ...]:
        """The steps of the spec's sources, even if no override applies to them."""
        return self.overridden(declared, fetcher) or self._of_spec(declared, fetcher, {})

    def _of_spec(
        self, declared: Declared, fetcher: Fetcher, overridden: dict[int, Step]
    ) -> tuple[Step, ...]:
        """Resolves the spec's sources. One that has not changed stays at its deployed version."""
        base, current = declared.deployed.base, declared.spec.current_sources
        _check(current)
        steps = []
        for index, source in enumerate(current):
            unchanged = base.sources[index : index + 1] == (source,)
            remote = source.remote(base.revisions[index] if unchanged else source.target_revision)
            steps.append(overridden.get(index) or Step(source, fetcher.resolve(remote)))
        return tuple(steps)

    def is_local(self, source: Source) -> bool:
        return self.clone is not None and source.is_git and self.clone.is_of(source.repo_url)

    def revised(self, sources: tuple[Source, ...]) -> list[int]:
        """The sources that --revision is for: those from Git, or else a lone chart."""
        if not self.revision:
            return []
        if self.clone:
            return [index for index, source in enumerate(sources) if self.is_local(source)]
        if len(sources) == 1 and _is_chart_version(self.revision):
            return [0]
        return [index for index, source in enumerate(sources) if source.is_git]

    def _overrides(self, sources: tuple[Source, ...], fetcher: Fetcher) -> dict[int, Step]:
        if not self.revision:
            local = (index for index, source in enumerate(sources) if self.is_local(source))
            return {index: self._working_tree(sources[index]) for index in local}
        steps, unknown = {}, None
        # Of several repositories, it is meant for those that have it.
        for index in self.revised(sources):
            try:
                steps[index] = self._at(sources[index], self.revision, fetcher, len(sources) > 1)
            except UnknownRevision as error:
                unknown = error
        if unknown and not steps:
            raise unknown
        return steps

    def _working_tree(self, source: Source) -> Step:
        head = self.clone.resolve("HEAD") if self.clone else None
        return Step(source, Pin(source.remote(""), head or ""), self.clone, working_tree=True)

    def _at(self, source: Source, revision: str, fetcher: Fetcher, verify: bool) -> Step:
        remote = source.remote(revision)
        if self.clone is None:
            pin = fetcher.resolve(remote)
            if verify:  # A full hash resolves in any repository.
                fetcher.checkout(pin, submodules=False)
            return Step(source, pin)
        remote.url()
        commit = self.clone.resolve(revision, source.tag_prefix)
        if commit is None:
            raise RenderError(f'the clone {self.clone.root} has no revision "{revision}"')
        return Step(source, Pin(remote, commit), self.clone)


def steps_of(release: Release, fetcher: Fetcher) -> tuple[Step, ...]:
    _check(release.sources)
    pairs = zip(release.sources, release.revisions, strict=True)
    return tuple(Step(source, fetcher.resolve(source.remote(at))) for source, at in pairs)


def _check(sources: tuple[Source, ...]) -> None:
    """Raises RenderError for a source with nothing to render or to lend, as Argo CD does."""
    for source in sources:
        if not (source.path or source.chart or (source.ref and len(sources) > 1)):
            raise RenderError(
                f"its source {without_userinfo(source.repo_url)} has no path and no chart, so "
                "Argo CD rejects it: write `path: .` for the root of a repository"
            )


def _is_chart_version(revision: str) -> bool:
    """Whether it reads as a chart's version. Digits alone are taken for the start of a hash."""
    dotted = "." in revision and semver.is_version(revision)
    return dotted or semver.is_constraint(revision) or DIGEST.fullmatch(revision) is not None
