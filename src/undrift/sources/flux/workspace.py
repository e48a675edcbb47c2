"""A Kustomization or a HelmRelease in a scratch copy of a clone, for `adopt` to try edits on."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import PurePosixPath

import msgspec
from msgspec.structs import replace

from undrift.fetch.checkout import Checkout
from undrift.fetch.store import Store
from undrift.model import sops
from undrift.model.blocks import typed
from undrift.model.errors import RenderError, UndriftError
from undrift.model.images import Image
from undrift.model.objects import Desired, Object
from undrift.model.paths import scalars, value_at, with_value
from undrift.render.dependencies import with_dependencies
from undrift.render.kustomize import kustomization_in
from undrift.sources.app import App
from undrift.sources.declarations import Declaration, Place, find_declarations
from undrift.sources.flux import selection
from undrift.sources.flux.building.artifact import checkout_from, inside
from undrift.sources.flux.building.generator import generated
from undrift.sources.flux.charts import Chart, ClonedRelease, without
from undrift.sources.flux.kustomizations import KustomizationApp
from undrift.sources.flux.loading import load_one
from undrift.sources.flux.objects import FluxObject, Kustomization, Overrides, parse
from undrift.sources.flux.releases import ReleaseApp
from undrift.sources.flux.renderer import NO_COMMIT, Renderer
from undrift.sources.flux.repositories import artifact_of, with_included
from undrift.sources.session import Session
from undrift.sources.target import Target
from undrift.sources.workspace import HelmInputs, HelmParameter, Layout, Part, ValuesFile


class FluxWorkspaces(contextlib.ExitStack):
    """The `Workspaces` of Flux's apps."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        store = self.enter_context(contextlib.closing(Store(session.policy.argocd)))
        self.renderer = Renderer(session, store)

    def open(self, app: App) -> "FluxWorkspace":
        assert isinstance(app, (KustomizationApp, ReleaseApp))
        return FluxWorkspace(self, app)

    @cached_property
    def folders(self) -> list[tuple[str, str]]:
        """Each Kustomization that builds from the clone, with its folder."""
        found, renderer = [], self.renderer
        with contextlib.suppress(UndriftError):
            for live in selection.list_apps(renderer.reader, None)[0]:
                with contextlib.suppress(UndriftError):
                    app = parse(live.whole())
                    if isinstance(app, Kustomization) and renderer.builds_from_clone(app):
                        found.append((app.ref.name, inside(app.overrides.path)))
        return found


class FluxWorkspace:
    """The `Workspace` of one app. It has one part, or none if the clone has no file of it."""

    def __init__(self, owner: FluxWorkspaces, app: KustomizationApp | ReleaseApp) -> None:
        self._owner, renderer = owner, owner.renderer
        self._object = app.kustomization if isinstance(app, KustomizationApp) else app.release
        self.noun = self._object.KIND.kind
        clone = renderer.clone
        assert clone
        self.root = clone.root.resolve()
        self.copy = owner.enter_context(renderer.fetcher()).folder()
        files = clone.scratch_copy(self.copy)
        self.parts: list[Part] = []
        if isinstance(app, ReleaseApp):
            self.parts += [_Release(app, files, renderer)] if app.status.basis == "chosen" else []
        elif renderer.builds_from_clone(app.kustomization):
            self.parts.append(_Kustomization(app.kustomization, files, renderer))

    def sharing(self, file: str, folder: str | None) -> list[str]:
        own = self._object.ref.name
        return [name for name, other in self._owner.folders if other == folder and name != own]

    def deployed(self) -> Target | None:
        renderer, own = self._owner.renderer, self._object.identity
        session = replace(
            renderer.session, sources=replace(renderer.session.sources, checkout=None)
        )
        reader = renderer.reader
        live = reader.get(reader.resource(own.group, own.kind), own.namespace, own.name)
        targets = load_one(live, Renderer(session, renderer.store)).targets if live else ()
        return next(iter(targets), None)


def _declarations(files: Checkout, app: FluxObject) -> list[tuple[Declaration, Object]]:
    """Each `spec` of the app in the clone that is not encrypted."""
    return [
        (replace(at, place=(*at.place, "spec")), written["spec"])
        for at, written in find_declarations(files, app.identity)
        if isinstance(written.get("spec"), dict)
        and str(written.get("apiVersion")).startswith(f"{app.KIND.group}/")
        and not sops.is_encrypted(written)
    ]


class _Kustomization:
    """The `Part` of a Kustomization. Of its settings, adopt edits only `images`."""

    def __init__(self, app: Kustomization, files: Checkout, renderer: Renderer) -> None:
        self._app, self._files, self._renderer = app, files, renderer
        given = app.overrides
        self.layout = Layout(
            tool="kustomize",
            folder=inside(given.path),
            local=True,
            affixes=(given.name_prefix, given.name_suffix),
            resources=self._generated(),
        )
        found = [
            at
            for at, spec in _declarations(files, app)
            if inside(str(spec.get("path", ""))) == self.layout.folder
            and spec.get("images") == list(given.images)
        ]
        self.declaration = found[0] if len(found) == 1 else None

    def render(self, *, once: bool) -> Sequence[Desired]:
        overrides = self._app.overrides
        if self.declaration:
            images = self.declaration.read(self._files.root).get("images")
            drafted = typed({"images": images}, Overrides, "the Kustomization").images
            overrides = replace(overrides, images=drafted)
        return self._renderer.build_files(self._app, self._files, overrides).objects

    def helm(self) -> contextlib.AbstractContextManager[HelmInputs]:
        raise RenderError("a Kustomization has no chart")

    def inline_values(self, settings: Object) -> Place:
        raise RenderError("a Kustomization has no Helm values")

    def with_image(self, settings: Object, old: str, new: str) -> Iterator[Object]:
        image = Image.of(new)
        for index, entry in enumerate(settings["images"]):
            if (entry.get("newName") or entry.get("name")) == Image.of(old).name:
                renames = "newName" in entry or image.name != entry["name"]
                parts = {
                    "newName": renames and image.name,
                    "newTag": image.tag,
                    "digest": image.digest,
                }
                edited = {key: value for key, value in (entry | parts).items() if value}
                yield with_value(settings, ("images", index), edited)

    def with_replicas(self, settings: Object, count: int) -> Iterator[Object]:
        return iter(())

    def _generated(self) -> tuple[str, ...] | None:
        """What Flux lists in the kustomization that it generates, if the folder has none."""
        renderer, repository = self._renderer, self._renderer.source_of(self._app)
        artifact = artifact_of(renderer.reader, repository, NO_COMMIT)
        with renderer.fetcher(with_included(renderer.reader, repository)) as fetcher:
            made = checkout_from(self._files, artifact, fetcher)
            folder = made.locate(inside(self._app.overrides.path))
            return (
                None if kustomization_in(folder) else tuple(generated(folder).get("resources", ()))
            )


class _Release:
    """The `Part` of a HelmRelease. Its chart is never edited, as other releases may share it."""

    layout = Layout(tool="helm", folder="", local=False)

    def __init__(self, app: ReleaseApp, files: Checkout, renderer: Renderer) -> None:
        self._files = files
        self._release = ClonedRelease(app.release, app.content, app.cluster, renderer)
        self._first = self._release.declared(files)
        found = [at for at, _ in _declarations(files, app.release)]
        # A base and the patches of several clusters may all declare it.
        if len(found) > 1 and (parent := self._release.parent):
            folder = inside(parent.overrides.path)
            found = [at for at in found if PurePosixPath(at.file).is_relative_to(folder)]
        self.declaration = found[0] if len(found) == 1 else None

    def render(self, *, once: bool) -> Sequence[Desired]:
        declared, release = self._release.declared(self._files), self._release
        if self._first and declared and not set(self._first.variables) <= set(declared.variables):
            raise RenderError("the edit would write over a variable")
        with release.chart(self._files) as chart:
            return release.render(chart, release.values(declared), once=once).objects

    @contextlib.contextmanager
    def helm(self) -> Iterator[HelmInputs]:
        release = self._release
        actual = release.values(release.declared(self._files))
        written = self.declaration.read(self._files.root).get("values") if self.declaration else {}
        inline = written if isinstance(written, dict) else {}
        others = msgspec.json.encode(without(actual, inline))
        with release.chart(self._files) as chart:
            yield HelmInputs(
                chart=chart.files,
                add_dependencies=partial(with_dependencies, chart.folder),
                files=(ValuesFile("its other values", others, local=False),),
                inline=inline,
                parameters=(),
                render=partial(self._render_with, chart, inline, actual),
            )

    def inline_values(self, settings: Object) -> Place:
        return ("values",)

    def with_image(self, settings: Object, old: str, new: str) -> Iterator[Object]:
        return iter(())

    def with_replicas(self, settings: Object, count: int) -> Iterator[Object]:
        return iter(())

    def _render_with(
        self,
        chart: Chart,
        inline: Object,
        actual: Object,
        tried: Object,
        parameters: Sequence[HelmParameter],
    ) -> Sequence[Desired]:
        """Renders with the values `tried`. A variable in them gets the value that Flux gives it."""
        for path, text in scalars(inline):
            if "${" in str(text) and value_at(tried, path) == text:
                tried = with_value(tried, path, value_at(actual, path))
        return self._release.render(chart, tried, once=True).objects
