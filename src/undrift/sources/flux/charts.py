"""Renders a HelmRelease from a clone, for `--checkout` and `adopt`. Otherwise the record serves."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.base import Cluster
from undrift.fetch.checkout import Checkout
from undrift.fetch.fetcher import Fetcher, Remote
from undrift.model.blocks import typed
from undrift.model.errors import RenderError
from undrift.model.hooks import is_hook
from undrift.model.manifests import read_manifests
from undrift.model.objects import Desired, Object, Origin, Ref
from undrift.model.paths import ABSENT, Path, value_at, with_value
from undrift.model.values import merged, values_in
from undrift.render import helm
from undrift.render.chart import Files
from undrift.render.dependencies import ChartFolder, with_dependencies
from undrift.render.result import Capabilities, Rendered
from undrift.sources.declarations import find_declarations
from undrift.sources.flux.building.artifact import checkout_from, checkout_of, inside
from undrift.sources.flux.building.builder import run_kustomize, with_metadata
from undrift.sources.flux.objects import HelmRelease, Overrides, Reference
from undrift.sources.flux.reader import Reader
from undrift.sources.flux.renderer import NO_COMMIT, Renderer
from undrift.sources.flux.repositories import (
    GIT,
    OCI,
    Repository,
    RepositorySpec,
    artifact_of,
    read_repository,
    version_in,
    with_included,
)
from undrift.sources.helm_records import Content

VALUES: Path = ("spec", "values")


class Chart(Struct, frozen=True):
    """A chart's files, and where they came from."""

    files: Files
    folder: ChartFolder


class ClonedRelease:
    """A HelmRelease as a clone has it. Methods take the clone's `files`, and raise UndriftError."""

    def __init__(
        self, app: HelmRelease, content: Content, cluster: Cluster, renderer: Renderer
    ) -> None:
        self._app, self._content, self._cluster, self._renderer = app, content, cluster, renderer
        self._revision = max((each.version for each in app.status.history), default=1)
        parent = renderer.reader.parent(app.metadata.labels)
        self.parent = parent if parent and renderer.builds_from_clone(parent) else None
        self._repository, self._template = chart_source(app, renderer.reader)
        self.has_local_chart = renderer.is_local(self._repository)

    def declared(self, files: Checkout) -> Desired | None:
        """The HelmRelease as its Kustomization builds it, or else as the one file that has it."""
        own = self._app.identity
        if self.parent:
            objects = self._renderer.build_files(self.parent, files).objects
            return next((each for each in objects if Ref.of(each.manifest) == own), None)
        found = list(find_declarations(files, own))
        return Desired(found[0][1], Origin(found[0][0].file)) if len(found) == 1 else None

    def values(self, declared: Desired | None) -> Object:
        """The release's values, with the inline ones that `declared` has.

        What `valuesFrom` gave and what SOPS hides come from the cluster, so no Secret is read.
        """
        config, live = self._content.config or {}, self._app.spec.values
        if declared is None:
            return config
        inline = value_at(declared.manifest, VALUES)
        inline = inline if isinstance(inline, dict) else {}
        for path in (path[len(VALUES) :] for path in declared.volatile if path[:2] == VALUES):
            inline = with_value(inline, path, value_at(live, path))
        combined: Object = merged(without(config, live), inline)
        return combined

    @contextmanager
    def chart(self, files: Checkout) -> Iterator[Chart]:
        """The clone's own chart, or else the one that was released."""
        repository, reader = self._repository, self._renderer.reader
        with self._renderer.fetcher(with_included(reader, repository)) as fetcher:
            root = self._chart_root(files, fetcher)
            path = inside(self._template.chart) if repository.kind == GIT else "."
            folder = ChartFolder(root, root.locate(path), fetcher, repository.spec.pass_credentials)
            if not (folder.folder / "Chart.yaml").is_file():
                raise RenderError(f'there is no chart at "{path}" in {repository}')
            yield Chart(self._as_packaged(folder), folder)

    def render(self, chart: Chart, values: Object, *, once: bool) -> Rendered:
        """The objects as helm-controller would record them. Hooks are left out."""
        content, fetcher = self._content, chart.folder.fetcher
        release = helm.Release(
            name=content.name,
            namespace=content.namespace,
            revision=self._revision,
            capabilities=Capabilities.of(self._cluster),
            values=(helm.InputFile("values.yaml", msgspec.json.encode(values)),),
        )
        add = partial(with_dependencies, chart.folder)
        finder = self._renderer.helm
        rendered = helm.render(
            chart.files, release, finder, fetcher, add_dependencies=add, once=once
        )
        objects = [each for each in rendered.objects if not is_hook(each.manifest)]
        for step in self._app.spec.post_renderers:
            objects = _post_rendered(objects, step, fetcher)
        metadata, spec = self._app.metadata, self._app.spec
        labels = self._app.KIND.labels(metadata.namespace, metadata.name)
        marked = (
            replace(each, manifest=with_metadata(each.manifest, labels, spec.common_metadata))
            for each in objects
        )
        return replace(rendered, objects=tuple(marked))

    def _chart_root(self, files: Checkout, fetcher: Fetcher) -> Checkout:
        repository, reader = self._repository, self._renderer.reader
        address, revision = repository.spec.url, repository.status.artifact.revision
        if self.has_local_chart:
            return checkout_from(files, artifact_of(reader, repository, NO_COMMIT), fetcher)
        if repository.kind == GIT:
            return checkout_of(artifact_of(reader, repository, revision), fetcher)
        if repository.kind == OCI:
            return fetcher.checkout(
                fetcher.resolve(Remote("artifact", address, version_in(revision)))
            )
        if repository.kind != "HelmRepository":
            raise RenderError(f"its chart is in {repository}, which cannot be read from outside")
        version = str(self._content.chart.metadata.get("version"))
        passes = repository.spec.pass_credentials
        remote = Remote("chart", address, version, self._template.chart, pass_credentials=passes)
        return fetcher.checkout(fetcher.resolve(remote))

    def _as_packaged(self, folder: ChartFolder) -> Files:
        """Reads the chart as Flux packages it.

        Flux merges `valuesFiles` into the chart's values, and may add a revision to its version.
        """
        files = folder.read()
        if names := self._template.values_files:
            layers = (folder.checkout.locate(inside(name)) for name in names)
            values: Object = {}
            for file in filter(lambda file: file.is_file(), layers):
                values = merged(values, values_in(file.read_bytes(), file.name))
            files["values.yaml"] = msgspec.json.encode(values)
        head = values_in(files["Chart.yaml"], "Chart.yaml")
        released = str(self._content.chart.metadata.get("version"))
        if released.startswith(f"{head.get('version')}+"):
            files["Chart.yaml"] = msgspec.json.encode(head | {"version": released})
        return files


def chart_source(app: HelmRelease, reader: Reader) -> tuple[Repository, RepositorySpec]:
    """The repository of the chart, and the spec of its HelmChart. Raises UndriftError."""
    spec, namespace = app.spec, app.metadata.namespace
    template = typed(spec.chart.get("spec", {}), RepositorySpec, "the HelmRelease's chart")
    if spec.chart_ref:
        named = read_repository(reader, spec.chart_ref, namespace)
        if named.kind != "HelmChart":
            return named, template
        template, namespace = named.spec, named.metadata.namespace
    reference = template.source_ref or Reference(name="")
    return read_repository(reader, reference, namespace), template


def render_from_clone(
    app: HelmRelease, content: Content, cluster: Cluster, renderer: Renderer
) -> Rendered | None:
    """Renders the release from the clone, or gives None if that has neither it nor its chart."""
    release = ClonedRelease(app, content, cluster, renderer)
    with renderer.fetcher() as fetcher:
        files = renderer.working_tree(fetcher)
        declared = release.declared(files)
        if not (declared or release.has_local_chart):
            return None
        with release.chart(files) as chart:
            return release.render(chart, release.values(declared), once=False)


def without(values: Any, layer: Any) -> Any:
    """Removes from `values` all that `layer` sets. A list is one value."""
    if not (isinstance(values, dict) and isinstance(layer, dict)):
        return ABSENT
    kept = {k: without(value, layer[k]) if k in layer else value for k, value in values.items()}
    return {key: value for key, value in kept.items() if value is not ABSENT}


def _post_rendered(objects: Sequence[Desired], step: Object, fetcher: Fetcher) -> list[Desired]:
    """Runs one post-renderer. Each object keeps its template and its volatile paths."""
    folder, before = fetcher.folder(), {Ref.of(each.manifest): each for each in objects}
    items = {"apiVersion": "v1", "kind": "List", "items": [each.manifest for each in objects]}
    (folder / "all.yaml").write_bytes(msgspec.json.encode(items))
    overrides = typed(step.get("kustomize", {}), Overrides, "a post-renderer")
    after = read_manifests(run_kustomize(Checkout(folder), overrides, fetcher), "the post-render")
    return [replace(before.get(Ref.of(d.manifest), d), manifest=d.manifest) for d in after]
