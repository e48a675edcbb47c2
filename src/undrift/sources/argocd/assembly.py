"""Joins what an Application's sources gave into one target, as Argo CD's controller does."""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from undrift.model.hooks import is_hook
from undrift.model.objects import Desired, Notice, Ref
from undrift.model.report import AppReport
from undrift.render.result import Rendered
from undrift.sources.argocd.app import CONTROLLER, ArgoApp
from undrift.sources.argocd.application import Application, Declared
from undrift.sources.argocd.destinations import Place
from undrift.sources.argocd.settings import Settings
from undrift.sources.argocd.tracking import ArgoTracking
from undrift.sources.marking import with_labels_overwritten
from undrift.sources.session import Session
from undrift.sources.target import Deployer, Target


def assemble(
    session: Session,
    application: Application,
    report: AppReport,
    declared: Declared,
    renders: Sequence[Rendered],
    place: Place,
    settings: Settings,
) -> Target:
    objects = [desired for rendered in renders for desired in rendered.objects]
    namespace, options = place.destination.namespace, application.sync_options
    identify = _identifier(place)
    hooks = tuple(desired for desired in objects if is_hook(desired.manifest))
    spared = set(map(identify, hooks))
    if "CreateNamespace=true" in options:
        spared.add(Ref("", "Namespace", "", namespace))
    tracking = ArgoTracking(
        instance=application.instance,
        namespace=namespace,
        settings=settings,
        coverage=place.coverage,
        spared=frozenset(spared),
        unnamed=frozenset((ref.group, ref.kind) for each in renders for ref in each.unnamed),
    )
    last: dict[Ref, Desired] = {}
    for desired in objects:
        ref = identify(desired)
        if tracking.covers(ref.group, ref.kind) and not is_hook(desired.manifest):
            if ref in last:
                message = f"{ref} is also declared at {last[ref].origin}; the last one wins"
                notice = Notice("duplicate-object", message)
                desired = replace(desired, warnings=(*desired.warnings, notice))
            last[ref] = with_labels_overwritten(desired, tracking.marks(ref).labels)
    own_rules = (rule.as_ignore_rule() for rule in declared.spec.ignore_differences)
    return Target(
        app=ArgoApp.of(session, application, place.cluster, list(last.values())),
        cluster=place.cluster,
        namespace=namespace,
        objects=tuple(last.values()),
        ignore=(*own_rules, *settings.ignore),
        known_types=settings.known_types,
        report=report,
        tracking=tracking,
        deployer=Deployer(CONTROLLER, "ServerSideApply=true" in options),
        application=application,
        hooks=hooks,
        incomplete=next(_gaps(application, renders), None),
    )


def _gaps(application: Application, renders: Sequence[Rendered]) -> Iterator[str]:
    for rendered in renders:
        for name in rendered.skipped:
            yield f"{name} looks like a manifest, but Argo CD skips it: check its first keys"
    # Argo CD's API gives the objects of all sources as one.
    for source, rendered in zip(application.sources, renders, strict=False):
        if len(renders) > 1 and not (
            rendered.objects or rendered.unnamed or source.only_lends_files
        ):
            yield f"its source {source.chart or source.path} renders no object"


def _identifier(place: Place) -> Callable[[Desired], Ref]:
    discovery = place.cluster.discovery()

    def identify(desired: Desired) -> Ref:
        ref = Ref.of(desired.manifest)
        served = discovery.versions(ref.group, ref.kind)
        if served and not served[0].namespaced:
            return replace(ref, namespace="")
        return replace(ref, namespace=ref.namespace or place.destination.namespace)

    return identify
