"""Loads Helm releases. Desired state is the manifest in the last record that was deployed."""

from msgspec.structs import replace

from undrift.cluster.base import Cluster
from undrift.model.errors import InputError, RenderError, UndriftError
from undrift.model.objects import Desired
from undrift.model.report import AppReport, Failure
from undrift.sources.app import AppRef, AppStatus, Method
from undrift.sources.helm.app import Release
from undrift.sources.helm.source import RELEASE
from undrift.sources.helm_records import PENDING, ReleaseKey, Revision, read_revisions
from undrift.sources.helm_tracking import MANAGED_BY
from undrift.sources.helm_tracking import HelmTracking as HelmTracking
from undrift.sources.helm_volatile import volatile_objects
from undrift.sources.marking import with_labels_overwritten
from undrift.sources.session import Session
from undrift.sources.shards import in_shard
from undrift.sources.target import Deployer, Loaded, Target


def load(session: Session) -> Loaded:
    """Loads the releases that the user named.

    `--all-helm-releases` covers every namespace, unless `-n` names one.
    """
    sources, cluster = session.sources, session.clusters.current()
    records: dict[ReleaseKey, list[Revision]] = {}
    missing: dict[str, str] = {}
    everywhere = sources.all_helm_releases and not session.clusters.options.namespace
    if sources.all_helm_releases:
        records = read_revisions(cluster, None if everywhere else cluster.namespace)
    for text in sources.helm_releases:
        namespace, _, name = text.rpartition("/")
        found = read_revisions(cluster, namespace or cluster.namespace, name)
        records |= found
        if not found:
            missing[text] = (
                f'there is no Helm release "{name}" in the namespace '
                f'"{namespace or cluster.namespace}": check the name and -n'
            )
    if not records:
        where = "" if everywhere else f' in the namespace "{cluster.namespace}"'
        raise InputError("; ".join(missing.values()) or f"there is no Helm release{where}")
    parts = [Loaded(errors=tuple(Failure(message=m, app=app) for app, m in missing.items()))]
    for key in sorted(records):
        if in_shard("/".join(key), sources.shard):
            parts.append(_load(session, key, records[key]))
    return Loaded.of(parts)


def label_of(cluster: Cluster, key: ReleaseKey) -> str:
    """A release's name in reports and in `--helm-release`."""
    return key[1] if key[0] == cluster.namespace else "/".join(key)


def _load(session: Session, key: ReleaseKey, history: list[Revision]) -> Loaded:
    cluster, latest = session.clusters.current(), history[-1]
    deployed = next((each for each in reversed(history) if each.status == "deployed"), None)
    label, revision = label_of(cluster, key), str(deployed.number) if deployed else None
    report = AppReport(name=label, type="helm-release", cluster=cluster.name, revision=revision)
    try:
        if deployed is None:
            raise RenderError(f"it has no deployed revision, and {latest}: see `helm history`")
        content = deployed.content()
        rendered = volatile_objects(content, session.policy)
    except UndriftError as error:
        failure = Failure(message=f"{label}: {error}", app=label, cluster=cluster.name)
        return Loaded(errors=(failure,), apps=(report,))
    method = Method("helm", server_side=content.apply_method == "ssa")
    app = Release(
        session=session,
        ref=AppRef(RELEASE, label),
        status=AppStatus(basis="deployed", deploying=latest.status in PENDING),
        cluster=cluster,
        key=key,
        revision=deployed.number,
        method=method,
    )
    unsettled = None if latest is deployed else str(latest)
    target = Target(
        app=app,
        cluster=cluster,
        namespace=content.namespace,
        objects=tuple(_as_deployed(desired, revision) for desired in rendered.objects),
        report=report,
        tracking=HelmTracking(content.namespace, key[1]),
        deployer=Deployer(method.manager, method.server_side),
        unsettled=unsettled,
    )
    notes = (f"{label}: compared with revision {revision}, but {latest}",) if unsettled else ()
    return Loaded(
        targets=(target,),
        apps=(report,),
        notes=(*notes, *(f"{label}: {note}" for note in rendered.notes)),
    )


def _as_deployed(desired: Desired, revision: str | None) -> Desired:
    origin = replace(desired.origin, revision=revision)
    return with_labels_overwritten(replace(desired, origin=origin), MANAGED_BY)
