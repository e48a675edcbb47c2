"""Turns an Application's desired state into a target."""

from undrift.model.objects import Ref
from undrift.model.report import AppReport
from undrift.sources.argocd.app import ArgoApp
from undrift.sources.argocd.application import Application
from undrift.sources.argocd.desired import DesiredState
from undrift.sources.argocd.destinations import ResolvedDestination
from undrift.sources.argocd.live import CONTROLLER
from undrift.sources.argocd.names import instance_of
from undrift.sources.argocd.settings import Settings
from undrift.sources.argocd.tracking import ArgoTracking
from undrift.sources.session import Session
from undrift.sources.target import Deployer, Target


def assemble(
    session: Session,
    application: Application,
    report: AppReport,
    state: DesiredState,
    place: ResolvedDestination,
    settings: Settings,
) -> Target:
    spec, main = application.declared.spec, state.main
    tracking = _tracking(application, state, place, settings)
    return Target(
        app=ArgoApp.of(session, application, place.cluster, state, tracking),
        cluster=place.cluster,
        namespace=place.destination.namespace,
        objects=tracking.marked({**state.choice.objects, **state.extras}),
        ignore=(*(rule.as_ignore_rule() for rule in spec.ignore_differences), *settings.ignore),
        known_types=settings.known_types,
        report=report,
        tracking=tracking,
        deployer=Deployer(CONTROLLER, "ServerSideApply=true" in spec.sync_policy.sync_options),
        hooks=tuple(hook for ref, hook in main.hooks.items() if ref not in state.extras),
        incomplete=next(main.gaps(), None),
    )


def _tracking(
    application: Application, state: DesiredState, place: ResolvedDestination, settings: Settings
) -> ArgoTracking:
    namespace = Ref("", "Namespace", "", place.destination.namespace)
    creates = application.declared.spec.sync_policy.creates_namespace
    is_created = creates and namespace not in state.choice.objects
    hooks = {ref for manifests in state.rendered for ref in manifests.hooks}
    return ArgoTracking(
        instance=instance_of(application.raw, application.argocd_namespace),
        namespace=place.destination.namespace,
        settings=settings,
        coverage=place.coverage,
        spared=frozenset(hooks | state.choice.awaiting),
        required=_must_be_marked(application, settings),
        unmarked=frozenset([namespace] if is_created else []),
        unnamed=frozenset((r.group, r.kind) for each in state.main.renders for r in each.unnamed),
    )


def _must_be_marked(application: Application, settings: Settings) -> frozenset[Ref]:
    """The objects on which a lost tracking mark is drift: without it, Argo CD never prunes them."""
    declared = application.declared
    # Argo CD 3.0 changed the default of this field together with that of the tracking method.
    is_method_sure = settings.is_tracking_known or declared.status.resource_health_source
    is_deployed = declared.deployed.basis != "target"
    return declared.status.wanted if is_method_sure and is_deployed else frozenset()
