"""The writes that an Application's project forbids."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.model.errors import InputError, UndriftError
from undrift.model.objects import Object, Ref
from undrift.sources.argocd.application import Application, Declared
from undrift.sources.argocd.project.permissions import Project
from undrift.sources.argocd.project.reading import read_impersonation, read_inherited, read_project
from undrift.sources.argocd.project.windows import reason_to_wait
from undrift.sources.argocd.selection import project_of
from undrift.sources.session import Session
from undrift.sources.write_policy import Action, Ground, Objection
from undrift.tools.redact import without_userinfo


class ProjectPolicy(Struct, frozen=True, kw_only=True):
    """The `WritePolicy` that an AppProject sets for one Application."""

    application: Application
    project: Project
    # What forbids every write, and why.
    app_wide: tuple[tuple[Ground, str], ...]
    # The user that Argo CD syncs as, if the project names one and undrift does not act as it.
    account: str | None

    def objections(self, action: Action, ref: Ref) -> Iterator[Objection]:
        for ground, reason in (*self.app_wide, *self._about(action, ref)):
            yield Objection(
                ground, f'the project "{self.application.project}" forbids it: {reason}'
            )

    def _about(self, action: Action, ref: Ref) -> Iterator[tuple[Ground, str]]:
        project, place = self.project, self.application.destination
        if not project.allows_kind(ref):
            yield "not-permitted", f"it does not allow {ref.kind}: see its allow and deny lists"
        if ref.namespace and not project.allows_destination(place, ref.namespace):
            yield "not-permitted", f'the namespace "{ref.namespace}" is not among its destinations'
        # What Argo CD has applied, the account was allowed to write.
        if self.account and (action == "delete" or not _is_applied(self.application)):
            reason = f"Argo CD syncs as {self.account}, which may be allowed less than you are"
            yield "not-permitted", f"{reason}: sync with Argo CD, or pass --as {self.account}"


def read_project_policy(
    application: Application, session: Session, moment: datetime, *, automatic: bool
) -> ProjectPolicy:
    """Reads the Application's project, and what Argo CD adds to it. Raises UndriftError."""
    project = read_project(application)
    app_wide: list[tuple[Ground, str]] = [
        ("not-permitted", reason) for reason in _denials(application, project)
    ]
    written = application.declared.spec.destination
    windows = (w for w in project.sync_windows if w.applies_to(application.ref.name, written))
    try:
        reason = reason_to_wait(windows, moment, manual=not automatic)
    except InputError as error:
        reason = str(error)
    if reason:
        app_wide.append(("sync-window", reason))
    impersonation = read_impersonation(application)
    account = project.account_for(application.destination, application.ref.namespace)
    if impersonation == "enforced" and account is None:
        app_wide.append(("not-permitted", "none of its destinationServiceAccounts is for this app"))
    is_other = impersonation != "off" and account != session.clusters.options.as_user
    return ProjectPolicy(
        application=application,
        project=project,
        app_wide=tuple(app_wide),
        account=account if is_other else None,
    )


def window_objections(
    home: Cluster, namespace: str, raw: Object, moment: datetime
) -> Iterator[Objection]:
    """Objects if a window forbids a person's sync of the Application, or cannot be read."""
    name, app = project_of(raw), raw["metadata"]["name"]
    try:
        written = Declared.of(raw).spec.destination
        windows = read_inherited(home, namespace, name).sync_windows
        own = (window for window in windows if window.applies_to(app, written))
        if reason := reason_to_wait(own, moment, manual=True):
            yield Objection("sync-window", f'the project "{name}" forbids it: {reason}')
    except UndriftError as error:
        yield Objection("sync-window", f"its sync windows could not be checked: {error}")


def spec_denials(application: Application, project: Project) -> Iterator[str]:
    """Why Argo CD would not even compare the Application."""
    place, namespace = application.destination, application.ref.namespace
    if namespace != application.argocd_namespace and not project.allows_apps_in(namespace):
        yield f'the namespace "{namespace}" is not among its sourceNamespaces'
    for source in application.sources:
        if not project.allows_repository(source.repo_url):
            yield f"{without_userinfo(source.repo_url)} is not among its sourceRepos"
    if not project.allows_destination(place, place.namespace):
        where = f'"{place.namespace}" on {place.name or place.server}'
        yield f"the namespace {where} is not among its destinations"


def _denials(application: Application, project: Project) -> Iterator[str]:
    yield from spec_denials(application, project)
    if project.requires_signatures and not _is_verified(application):
        yield "it requires signed commits, and Argo CD has not accepted this one: sync it first"


def _is_applied(application: Application) -> bool:
    return application.basis in ("synced", "history")


def _is_verified(application: Application) -> bool:
    """Whether Argo CD has accepted the commit's signature.

    It compares an unsigned commit too, and may call it Synced, but adds a ComparisonError.
    """
    declared = application.declared
    is_rejected = declared.status.has_condition("ComparisonError")
    was_synced = declared.deployed.base == declared.deployed.last_synced
    return _is_applied(application) and (was_synced or not is_rejected)
