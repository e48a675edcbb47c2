"""Renders Flux's apps from their sources, through one cache."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property

from msgspec.structs import replace

from undrift.fetch.checkout import Checkout
from undrift.fetch.clone import Clone
from undrift.fetch.fetcher import Fetcher, Remote
from undrift.fetch.git import UnknownRevision
from undrift.fetch.store import Store
from undrift.render.cache import RenderCache
from undrift.render.programs import HelmFinder
from undrift.sources.flux.building.artifact import checkout_from, checkout_of
from undrift.sources.flux.building.builder import Build, finish, run_kustomize
from undrift.sources.flux.building.variables import Variables
from undrift.sources.flux.inherited import PublicValues
from undrift.sources.flux.logins import SourceKeyring
from undrift.sources.flux.objects import Kustomization, Overrides
from undrift.sources.flux.reader import Reader
from undrift.sources.flux.repositories import (
    GIT,
    Repository,
    artifact_of,
    read_source,
    version_in,
    with_included,
)
from undrift.sources.flux.secrets import kustomization_secrets, with_secrets_marked
from undrift.sources.session import Session

# Stands for the commit of files that are not committed.
NO_COMMIT = "0" * 40


class Renderer:
    """Builds Flux's apps. It is thread-safe, and reads the cluster and a working tree once.

    A `fresh` one uses no cached render. Methods raise UndriftError.
    """

    def __init__(self, session: Session, store: Store, *, fresh: bool = False) -> None:
        self.session, self.store, self._fresh = session, store, fresh
        self.reader = Reader(session.clusters.current())
        self.helm = HelmFinder(path=session.policy.argocd.helm4)
        self._cache = RenderCache(store.cache, self.helm)
        self.public = PublicValues(self.reader, self._build)

    @cached_property
    def clone(self) -> Clone | None:
        """The clone that `--checkout` names, if any."""
        folder = self.session.sources.checkout
        return Clone(folder, self.store.limits) if folder else None

    def fetcher(self, repositories: Sequence[Repository] = ()) -> Fetcher:
        """Makes a fetcher with the credentials of `repositories`. The caller closes it."""
        return Fetcher(self.store, SourceKeyring(self.reader, repositories), fresh=self._fresh)

    def source_of(self, app: Kustomization) -> Repository:
        return read_source(self.reader, app.spec.source_ref, app.metadata.namespace)

    def is_local(self, repository: Repository) -> bool:
        """Whether `--checkout` is a clone of it."""
        return repository.kind == GIT and bool(self.clone and self.clone.is_of(repository.spec.url))

    def builds_from_clone(self, app: Kustomization) -> bool:
        return app.spec.source_ref.kind == GIT and self.is_local(self.source_of(app))

    def working_tree(self, fetcher: Fetcher) -> Checkout:
        assert self.clone
        return fetcher.lease(f"working tree {self.clone.root}", self.clone.copy)

    def commit_for(self, repository: Repository, revision: str) -> str:
        """The commit of a branch, a tag or a short hash that the user gave."""
        if self.clone and self.is_local(repository):
            if commit := self.clone.resolve(revision):
                return commit
            raise UnknownRevision(self.clone.root, revision)
        with self.fetcher([repository]) as fetcher:
            return fetcher.resolve(Remote("git", repository.spec.url, revision)).version

    def build(self, app: Kustomization, revision: str) -> Build:
        """The build at a revision of its source."""
        # The Kustomization that deploys this one may have put a secret into its overrides.
        is_public = self.public.overrides(app) == app.overrides
        build = self._build(app, revision, self.public.variables(app), keep=is_public)
        return self._with_secrets_marked(app, build)

    def _with_secrets_marked(self, app: Kustomization, build: Build) -> Build:
        secrets = kustomization_secrets(app, self.public)
        return replace(build, objects=tuple(with_secrets_marked(build.objects, secrets)))

    def _build(
        self, app: Kustomization, revision: str, variables: Variables, *, keep: bool
    ) -> Build:
        repository = self.source_of(app)
        artifact = artifact_of(self.reader, repository, revision)
        is_chosen = self.is_local(repository) and self.session.sources.revision
        with self.fetcher(with_included(self.reader, repository)) as fetcher:

            def run() -> bytes:
                files = checkout_of(artifact, fetcher, self.clone if is_chosen else None)
                return run_kustomize(files, app.overrides, fetcher)

            inputs = ("flux", artifact, app.overrides)
            output = self._cache.output(inputs, fetcher, run) if keep else run()
        return finish(output, app, variables, version_in(revision))

    def build_files(
        self, app: Kustomization, files: Checkout | None = None, overrides: Overrides | None = None
    ) -> Build:
        """Builds the clone's working tree, or a draft's `files` with its `overrides`."""
        repository, variables = self.source_of(app), self.public.variables(app)
        artifact = artifact_of(self.reader, repository, NO_COMMIT)
        with self.fetcher(with_included(self.reader, repository)) as fetcher:
            made = checkout_from(files or self.working_tree(fetcher), artifact, fetcher)
            output = run_kustomize(made, overrides or app.overrides, fetcher)
        return self._with_secrets_marked(app, finish(output, app, variables, None))

    def has_digest(self, build: Build, recorded: str) -> bool:
        with self.fetcher() as fetcher:
            return build.has_digest(recorded, self._cache, fetcher)


@contextmanager
def rendering(session: Session, *, fresh: bool = False) -> Iterator[Renderer]:
    """A renderer with a store of its own, so that it sees the cluster and Git as they are now."""
    with closing(Store(session.policy.argocd)) as store:
        yield Renderer(session, store, fresh=fresh)
