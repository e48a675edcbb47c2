"""Renders the sources of an Application, each from the cache if nothing that it uses has moved."""

import os
from functools import partial

from msgspec import Struct

from undrift.fetch.checkout import Checkout
from undrift.fetch.fetcher import Fetcher, identify
from undrift.fetch.store import Store
from undrift.model.policy import ArgoCD
from undrift.render.cache import RenderCache
from undrift.render.programs import HelmFinder
from undrift.render.result import Capabilities, Rendered
from undrift.sources.argocd.plan import Step
from undrift.sources.argocd.repo_server.job import Identity, Job, ToolSettings


class Subject(Struct, frozen=True):
    """An Application that is ready to render."""

    identity: Identity
    steps: tuple[Step, ...]
    capabilities: Capabilities
    fetcher: Fetcher


class Renderer:
    """Renders sources through the cache. It is thread-safe.

    It reads the working tree of a clone once, so make a new one to see changes.
    """

    def __init__(self, store: Store, settings: ToolSettings, policy: ArgoCD) -> None:
        self._settings, major = settings, settings.helm_major
        self._helm = HelmFinder(major, policy.helm3 if major == 3 else policy.helm4)
        self._cache = RenderCache(store.cache, self._helm)
        self._moment = os.urandom(8).hex()

    def render(self, subject: Subject, step: Step) -> Rendered:
        """Renders one source, without the cache if the subject's fetcher is fresh."""
        if step.source.only_lends_files:
            return Rendered()
        used = [step, *(other for other in subject.steps if other.source.ref)]
        if any(each.working_tree for each in used):
            return self._run_tool(subject, step)
        versions = [(each.source.ref, identify(each.pin)) for each in used]
        return self._cache.get(
            (self._settings, subject.identity, step.source, versions),
            subject.capabilities,
            subject.fetcher,
            lambda: self._run_tool(subject, step),
        )

    def job(self, subject: Subject, step: Step, working_tree: Checkout | None = None) -> Job:
        """What a tool needs to render one source. `working_tree` stands in for the clone's own."""
        files = partial(self._files, subject.fetcher, working_tree)
        return Job(
            app=subject.identity,
            source=step.source,
            revision=step.pin.version,
            checkout=files(step),
            refs={s.source.ref: partial(files, s) for s in subject.steps if s.source.ref},
            capabilities=subject.capabilities,
            settings=self._settings,
            fetcher=subject.fetcher,
            helm=self._helm,
        )

    def _run_tool(self, subject: Subject, step: Step) -> Rendered:
        # A run that finds every render in the cache does not import the tools.
        from undrift.sources.argocd.repo_server.tools import render

        return render(self.job(subject, step))

    def _files(self, fetcher: Fetcher, working_tree: Checkout | None, step: Step) -> Checkout:
        if step.clone and step.working_tree:
            return working_tree or fetcher.lease(self._moment, step.clone.copy)
        return fetcher.checkout(step.pin, submodules=self._settings.submodules, clone=step.clone)
