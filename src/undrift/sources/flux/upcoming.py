"""What a commit that Flux has not applied yet would do to an app. Functions raise UndriftError."""

from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from undrift.fetch.fetcher import Remote
from undrift.model.errors import RenderError
from undrift.model.objects import Object, Ref
from undrift.sources.flux.applied import applied_by
from undrift.sources.flux.building.artifact import inside
from undrift.sources.flux.building.builder import Build
from undrift.sources.flux.charts import chart_source
from undrift.sources.flux.objects import FluxObject, HelmRelease, Kustomization
from undrift.sources.flux.renderer import Renderer
from undrift.sources.flux.repositories import GIT, OCI, Repository, followed, version_in
from undrift.tools.rejection import Rejected


def newer_build(app: Kustomization, current: str, renderer: Renderer) -> Build | None:
    """Builds the newest revision after `current`, even one that Flux has not fetched.

    A broken revision will never be applied, so the one that Flux has fetched is tried next.
    """
    source, status = renderer.source_of(app), app.status
    is_broken = status.condition("Ready").reason == "BuildFailed"
    broken = version_in(status.last_attempted_revision) if is_broken else ""
    for version in dict.fromkeys((_newest(source, renderer), _fetched(source))):
        if version == version_in(current):
            break
        if version not in ("", broken):
            try:
                return renderer.build(app, version)
            except Rejected:
                continue
    return None


def require_same_inputs(
    app: FluxObject, holders: Iterable[tuple[str, str]], renderer: Renderer
) -> None:
    """Raises if a newer commit changes the app's own object, or a holder of its values.

    `holders` are the kinds and names of ConfigMaps and Secrets. The Kustomization that deploys the
    app has to apply such a commit before its result can be known.
    """
    parent = renderer.reader.parent(app.metadata.labels)
    if parent is None or parent.spec.source_ref.kind not in (GIT, OCI):
        return
    applied = applied_by(parent).revision
    if not (newer := applied and newer_build(parent, applied, renderer)):
        return
    refs = {app.identity, *(Ref("", kind, app.metadata.namespace, name) for kind, name in holders)}
    old, new = (_manifests(build, refs) for build in (renderer.build(parent, applied), newer))
    for ref in sorted(refs):
        if old.get(ref) != new.get(ref):
            raise RenderError(f"it changes {ref}, so first have Flux reconcile {parent.ref.name}")


def require_same_chart(app: HelmRelease, renderer: Renderer) -> None:
    """Raises if the chart is in Git, and a commit that Flux has not fetched changes it."""
    source, template = chart_source(app, renderer.reader)
    if source.kind != GIT:
        return
    versions = (_fetched(source), _newest(source, renderer))
    if not all(versions) or versions[0] == versions[1]:
        return
    with renderer.fetcher([source]) as fetcher:
        old, new = (fetcher.resolve(Remote("git", source.spec.url, each)) for each in versions)
        changed = map(PurePosixPath, fetcher.changed_files(old, new))
    paths = [inside(path) for path in (template.chart, *template.values_files)]
    if any(file.is_relative_to(path) for file in changed for path in paths):
        raise RenderError(f"it changes the chart, so first have Flux reconcile {source}")


def _fetched(source: Repository) -> str:
    return version_in(source.status.artifact.revision)


def _newest(source: Repository, renderer: Renderer) -> str:
    """The commit or digest that Flux's next fetch will find. Empty if it will find none."""
    if (remote := followed(source)) is None:
        return ""
    try:
        with renderer.fetcher([source]) as fetcher:
            return fetcher.resolve(remote).version
    except Rejected:
        return ""


def _manifests(build: Build, refs: Collection[Ref]) -> dict[Ref, Object]:
    return {ref: each.manifest for each in build.objects if (ref := Ref.of(each.manifest)) in refs}
