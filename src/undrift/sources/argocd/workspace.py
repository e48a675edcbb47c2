"""An Application in a scratch copy of the user's clone, for `adopt` to try edits on."""

import contextlib
import posixpath
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any

from msgspec.structs import replace

from undrift.fetch.fetcher import Fetcher
from undrift.model import globs
from undrift.model.errors import InputError, UndriftError
from undrift.model.images import Image
from undrift.model.objects import Desired, Object, Ref
from undrift.model.paths import ABSENT, value_at, with_value
from undrift.render.dependencies import with_dependencies
from undrift.sources.app import App
from undrift.sources.argocd.app import ArgoApp
from undrift.sources.argocd.application import Declared
from undrift.sources.argocd.loader import ApplicationLoader
from undrift.sources.argocd.names import label_of
from undrift.sources.argocd.repo_server import helm, tools, values
from undrift.sources.argocd.repo_server.job import Job
from undrift.sources.argocd.repo_server.source import Parameter, Source
from undrift.sources.declarations import Declaration, Place, find_declarations
from undrift.sources.options import Sources
from undrift.sources.session import Session
from undrift.sources.target import Target
from undrift.sources.workspace import HelmInputs, HelmParameter, Layout, ValuesFile

# What adopt may edit in an Application's manifest, and so what a render reads from there.
_INLINE = (
    *(("helm", name) for name in ("values", "valuesObject", "parameters")),
    *(("kustomize", name) for name in ("images", "replicas")),
)


class ApplicationWorkspaces(contextlib.ExitStack):
    """The `Workspaces` of Applications. It reads all of them, to learn which share a file."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def open(self, app: App) -> "ApplicationWorkspace":
        if not isinstance(app, ArgoApp):
            raise InputError("it is the Application's own spec: edit whatever declares it")
        return ApplicationWorkspace(self, app.application.raw)

    @cached_property
    def loader(self) -> ApplicationLoader:
        session, given = self.session, self.session.sources
        every = Sources(
            all_apps=True, argocd_namespace=given.argocd_namespace, checkout=given.checkout
        )
        return self.enter_context(ApplicationLoader(replace(session, sources=every)))

    @cached_property
    def applications(self) -> list[tuple[Object, tuple[Source, ...]]]:
        """Each Application that can be read, with its sources."""
        found = []
        with contextlib.suppress(UndriftError):
            for raw in self.loader.select()[0]:
                with contextlib.suppress(UndriftError):
                    found.append((raw, Declared.of(raw).spec.current_sources))
        return found


class ApplicationWorkspace:
    """The `Workspace` of one Application."""

    noun = "Application"

    def __init__(self, owner: ApplicationWorkspaces, raw: Object) -> None:
        self._owner, self.loader, self.raw = owner, owner.loader, raw
        clone = self.loader.planner.clone
        assert clone
        held = owner.enter_context(self.loader.fetcher(raw))
        self.root, self.copy = clone.root.resolve(), held.folder()
        self.checkout = clone.scratch_copy(self.copy)
        sources = enumerate(Declared.of(raw).spec.current_sources)
        self.parts = [_Source(self, n, held) for n, each in sources if not each.only_lends_files]

    def sharing(self, file: str, folder: str | None) -> list[str]:
        own = label_of(self.raw, "")
        return [
            raw["metadata"]["name"]
            for raw, sources in self._owner.applications
            if label_of(raw, "") != own and self._uses(sources, file, folder)
        ]

    def deployed(self) -> Target | None:
        """Renders the deployed revision from the server, or else from the clone's history."""
        session, given = self._owner.session, self._owner.session.sources
        base = Declared.of(self.raw).deployed.base
        pairs = zip(base.sources, base.revisions, strict=True)
        commit = next((revision for source, revision in pairs if source.is_git), "")
        for way in (replace(given, checkout=None), replace(given, revision=commit or "HEAD")):
            with (
                contextlib.suppress(UndriftError),
                ApplicationLoader(replace(session, sources=way)) as loader,
            ):
                if targets := loader.load([self.raw]).targets:
                    return targets[0]
        return None

    @cached_property
    def declarations(self) -> list[tuple[Declaration, Object]]:
        """Each place in the clone that declares an Application of this name and destination."""
        path = ("spec", "destination")
        found = find_declarations(self.checkout, Ref.of(self.raw))
        return [(at, app) for at, app in found if value_at(app, path) == value_at(self.raw, path)]

    def _uses(self, sources: tuple[Source, ...], file: str, folder: str | None) -> bool:
        local = [source for source in sources if self.loader.planner.is_local(source)]
        patterns = []
        for source in sources:
            for entry in source.helm.value_files:
                first, _, rest = entry.partition("/")
                if any(first == f"${lender.ref}" for lender in local):
                    patterns.append(rest)
                elif source in local:
                    patterns.append(posixpath.join(source.path, entry))
        folders = [posixpath.normpath(s.path) for s in local if not s.only_lends_files]
        named = (posixpath.normpath(pattern).lstrip("/") for pattern in patterns)
        return folder in folders or any(globs.matches_path(pattern, file) for pattern in named)


class _Source:
    """The `Part` for the source at `index` among the Application's sources."""

    def __init__(self, workspace: ApplicationWorkspace, index: int, fetcher: Fetcher) -> None:
        self._workspace, self._index, raw = workspace, index, workspace.raw
        self._place: Place = (
            ("spec", "sources", index) if raw["spec"].get("sources") else ("spec", "source")
        )
        job, tool = tools.prepare(self._job(raw, fetcher))
        given = job.source.kustomize
        self.layout = Layout(
            tool=tool,
            folder=job.folder_name,
            local=job.checkout == workspace.checkout,
            affixes=(given.name_prefix, given.name_suffix),
        )

    @cached_property
    def declaration(self) -> Declaration | None:
        live = value_at(self._workspace.raw, self._place)
        found = [
            replace(at, place=(*at.place, *self._place))
            for at, written in self._workspace.declarations
            if live is not ABSENT and _address(value_at(written, self._place)) == _address(live)
        ]
        return found[0] if len(found) == 1 else None

    def render(self, *, once: bool) -> Sequence[Desired]:
        with self._fetcher() as fetcher:
            return tools.render(self._job(self._drafted(), fetcher), once=once).objects

    @contextlib.contextmanager
    def helm(self) -> Iterator[HelmInputs]:
        with self._fetcher() as fetcher:
            job, _ = tools.prepare(self._job(self._drafted(), fetcher))
            given, chart = job.source.helm, helm.chart_folder(job)
            yield HelmInputs(
                chart=chart.read(),
                add_dependencies=partial(with_dependencies, chart),
                files=tuple(
                    ValuesFile(file.name, file.read(job), file.checkout == self._workspace.checkout)
                    for file in values.value_files(job)
                ),
                inline=given.values if given.values_object is None else given.values_object,
                parameters=tuple(
                    HelmParameter(
                        name=each.name,
                        value=each.value,
                        force_string=each.force_string,
                        place=("helm", "parameters", index),
                    )
                    for index, each in enumerate(given.parameters)
                ),
                render=partial(self._render_with, job),
            )

    def inline_values(self, settings: Object) -> Place:
        text, tree = ("helm", "values"), ("helm", "valuesObject")
        has_text = isinstance(value_at(settings, text), str)
        return text if has_text and not isinstance(value_at(settings, tree), dict) else tree

    def with_image(self, settings: Object, old: str, new: str) -> Iterator[Object]:
        for index, text in enumerate((settings.get("kustomize") or {}).get("images") or []):
            name, _, current = text.rpartition("=")
            if Image.of(current).name == Image.of(old).name:
                name = name or Image.of(current).name
                keeps_name = "=" not in text and Image.of(new).name == name
                edited = new if keeps_name else f"{name}={new}"
                yield with_value(settings, ("kustomize", "images", index), edited)

    def with_replicas(self, settings: Object, count: int) -> Iterator[Object]:
        for index in range(len((settings.get("kustomize") or {}).get("replicas") or [])):
            yield with_value(settings, ("kustomize", "replicas", index, "count"), count)

    def _render_with(
        self, job: Job, tried: Object, parameters: Sequence[HelmParameter]
    ) -> Sequence[Desired]:
        kept = (
            Parameter(name=p.name, value=p.value, force_string=p.force_string) for p in parameters
        )
        given = replace(
            job.source.helm, value_files=(), values_object=tried, parameters=tuple(kept)
        )
        with self._fetcher() as fetcher:
            trial = replace(job, source=replace(job.source, helm=given), fetcher=fetcher)
            return helm.render(trial, once=True).objects

    def _fetcher(self) -> Fetcher:
        return self._workspace.loader.fetcher(self._workspace.raw)

    def _job(self, raw: Object, fetcher: Fetcher) -> Job:
        """Makes a job with the settings of `raw`, at the versions of the live Application.

        That way, an edit of inline values moves no chart to a newer version in its range.
        """
        loader, declared = self._workspace.loader, Declared.of(raw)
        planned = loader.planner.next_sync(Declared.of(self._workspace.raw), fetcher)
        pairs = zip(planned, declared.spec.current_sources, strict=True)
        steps = tuple(replace(step, source=source) for step, source in pairs)
        subject = loader.subject(raw, declared, steps, fetcher)
        return loader.renderer.job(subject, subject.steps[self._index], self._workspace.checkout)

    def _drafted(self) -> Object:
        """The live Application, with the inline settings that the copy declares for this source."""
        raw = self._workspace.raw
        if self.declaration:
            settings = self.declaration.read(self._workspace.copy)
            for path in _INLINE:
                raw = with_value(raw, (*self._place, *path), value_at(settings, path))
        return raw


def _address(source: Any) -> list[Any]:
    return [value_at(source, (name,)) for name in ("repoURL", "path", "chart")]
