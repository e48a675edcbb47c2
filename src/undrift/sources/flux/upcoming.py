"""What a commit that Flux has not applied yet would do to an app. Functions raise UndriftError."""

import contextlib
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import PurePosixPath

from undrift.cluster.live import Live
from undrift.fetch.fetcher import Remote
from undrift.model.blocks import typed
from undrift.model.errors import RenderError, UndriftError
from undrift.model.objects import Ref
from undrift.model.paths import value_at
from undrift.sources.flux.applied import applied_by
from undrift.sources.flux.building.artifact import inside
from undrift.sources.flux.building.builder import Build
from undrift.sources.flux.charts import chart_source
from undrift.sources.flux.kinds import KUSTOMIZATION, SOURCE_GROUP
from undrift.sources.flux.objects import HelmRelease, Kustomization, Reference, parse
from undrift.sources.flux.reader import Reader
from undrift.sources.flux.renderer import Renderer
from undrift.sources.flux.repositories import (
    GIT,
    OCI,
    Repository,
    RepositorySpec,
    followed,
    version_in,
)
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


def require_same_inputs(app: Kustomization | HelmRelease, renderer: Renderer) -> None:
    """Raises if a change to an input of the app is on its way from Git.

    The inputs are the app's own object, its source, and the holders of its values. A Kustomization
    that deploys one of them has to apply such a change before its result can be known, and that
    Kustomization's inputs count too.
    """
    apps = [app]
    for each in apps:
        inputs = {ref: renderer.reader.if_allowed(ref) for ref in _inputs_of(each)}
        own = renderer.reader.parent(app.metadata.labels) if each is app else None
        deployers = (own, *(_deployer_of(live, renderer.reader) for live in inputs.values()))
        for parent in {found.ref: found for found in deployers if found}.values():
            if parent.spec.source_ref.kind not in (GIT, OCI) or not applied_by(parent).revision:
                continue
            for ref in chain(
                _recommitted(parent, inputs, renderer), _refilled(parent, inputs, renderer)
            ):
                verb = "resume and reconcile" if parent.spec.suspend else "reconcile"
                raise RenderError(f"it changes {ref}, so first have Flux {verb} {parent.ref.name}")
            apps += [] if parent in apps else [parent]


def require_same_chart(app: HelmRelease, renderer: Renderer) -> None:
    """Raises if the chart is in Git, and a commit that Flux has not fetched changes it."""
    if _source_named_by(app).kind not in (GIT, "HelmChart"):
        return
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


def _inputs_of(app: Kustomization | HelmRelease) -> list[Ref]:
    namespace, source = app.metadata.namespace, _source_named_by(app)
    holders = (
        app.spec.values_from
        if isinstance(app, HelmRelease)
        else app.spec.post_build.substitute_from
    )
    return [
        app.identity,
        Ref(SOURCE_GROUP, source.kind, source.namespace or namespace, source.name),
        *(Ref("", each.kind, namespace, each.name) for each in holders),
    ]


def _source_named_by(app: Kustomization | HelmRelease) -> Reference:
    if isinstance(app, Kustomization):
        return app.spec.source_ref
    template = typed(app.spec.chart.get("spec", {}), RepositorySpec, "the HelmRelease's chart")
    return app.spec.chart_ref or template.source_ref or Reference(name="")


def _deployer_of(live: Live | None, reader: Reader) -> Kustomization | None:
    owner = KUSTOMIZATION.owner(live.body()) if live else None
    found = owner and reader.if_allowed(Ref(KUSTOMIZATION.group, KUSTOMIZATION.kind, *owner))
    parent = parse(found.whole()) if found else None
    return parent if isinstance(parent, Kustomization) else None


def _recommitted(parent: Kustomization, refs: Collection[Ref], renderer: Renderer) -> Iterator[Ref]:
    """Those of `refs` that a newer commit of the parent changes."""
    applied = applied_by(parent).revision
    if newer := newer_build(parent, applied, renderer):
        # A document, unlike an object, still has what SOPS encrypted.
        old, new = (
            {Ref.of(each.manifest): each.manifest for each in build.documents}
            for build in (renderer.build(parent, applied), newer)
        )
        yield from (ref for ref in refs if old.get(ref) != new.get(ref))


def _refilled(
    parent: Kustomization, inputs: dict[Ref, Live | None], renderer: Renderer
) -> Iterator[Ref]:
    """Those of `inputs` in which a variable of the parent has a value that is not applied yet."""
    if not (parent.spec.post_build.substitute or parent.spec.post_build.substitute_from):
        return
    # Nothing says that a variable has changed, so a build that fails is no reason to refuse.
    with contextlib.suppress(UndriftError):
        for each in renderer.build(parent, applied_by(parent).revision).documents:
            ref = Ref.of(each.manifest)
            if (live := inputs.get(ref)) and not ref.is_secret:
                pairs = (
                    (value_at(each.manifest, at), value_at(live.body(), at))
                    for at in each.variables
                )
                if any(isinstance(new, (str, int, float)) and new != old for new, old in pairs):
                    yield ref
