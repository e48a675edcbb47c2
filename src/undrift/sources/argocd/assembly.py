"""Joins what an Application's sources gave into one target, as Argo CD's controller does."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from undrift.model.objects import Desired, Notice, Ref
from undrift.model.report import AppReport
from undrift.sources.argocd.application import Application, Declared
from undrift.sources.argocd.destinations import Place
from undrift.sources.argocd.settings import Settings
from undrift.sources.argocd.tracking import ArgoTracking
from undrift.sources.hooks import is_hook
from undrift.sources.marking import with_labels_overwritten
from undrift.sources.render.job import Rendered
from undrift.sources.target import Deployer, Target


def assemble(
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
    spared = {identify(desired) for desired in objects if is_hook(desired.manifest)}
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
        cluster=place.cluster,
        namespace=namespace,
        objects=tuple(last.values()),
        ignore=(*own_rules, *settings.ignore),
        known_types=settings.known_types,
        app=report,
        tracking=tracking,
        deployer=Deployer("argocd-controller", "ServerSideApply=true" in options),
        application=application,
    )


def _identifier(place: Place) -> Callable[[Desired], Ref]:
    discovery = place.cluster.discovery()

    def identify(desired: Desired) -> Ref:
        ref = Ref.of(desired.manifest)
        served = discovery.versions(ref.group, ref.kind)
        if served and not served[0].namespaced:
            return replace(ref, namespace="")
        return replace(ref, namespace=ref.namespace or place.destination.namespace)

    return identify
