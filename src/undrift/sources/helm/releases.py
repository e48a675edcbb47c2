"""Loads Helm releases. Desired state is the last deployed record, or else `--chart`."""

from collections.abc import Sequence

from msgspec.structs import replace

from undrift.model.errors import InputError, RenderError, UndriftError
from undrift.model.objects import Desired
from undrift.model.report import AppReport, Failure
from undrift.render.result import Rendered
from undrift.sources.app import AppStatus, Method
from undrift.sources.helm.app import Release
from undrift.sources.helm.crds import crd_notes
from undrift.sources.helm_records import (
    PENDING,
    Content,
    ReleaseKey,
    Revision,
    read_revisions,
    release_ref,
)
from undrift.sources.helm_tracking import MANAGED_BY, HelmTracking
from undrift.sources.helm_volatile import volatile_objects
from undrift.sources.marking import with_labels_overwritten
from undrift.sources.session import Session
from undrift.sources.shards import is_taken
from undrift.sources.target import Deployer, Loaded, Target

_NO_GIT = (
    "Git was not consulted: a release is compared with its own record, so a `helm upgrade` by hand "
    "does not show. Pass --chart and --values to compare one with Git"
)
_RECORD_STAYS = "Helm's record keeps the release's own values: upgrade it from Git as well"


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
    errors = tuple(Failure(message=message, app=app) for app, message in missing.items())
    parts = [Loaded(errors=errors, notes=(_NO_GIT,) if sources.chart is None else ())]
    for key in sorted(records):
        if is_taken("/".join(key), sources, release_ref(cluster, key).name):
            parts.append(_load(session, key, records[key]))
    return Loaded.of(parts)


def _load(session: Session, key: ReleaseKey, history: list[Revision]) -> Loaded:
    cluster, latest = session.clusters.current(), history[-1]
    deployed = next((each for each in reversed(history) if each.status == "deployed"), None)
    ref, revision = release_ref(cluster, key), str(deployed.number) if deployed else None
    label, is_git = ref.name, session.sources.chart is not None
    report = AppReport(name=label, type="helm-release", cluster=cluster.name, revision=revision)
    try:
        if deployed is None:
            raise RenderError(f"it has no deployed revision, and {latest}: see `helm history`")
        content = deployed.content()
        rendered, differences, other_chart = _desired(session, content, deployed.number)
    except UndriftError as error:
        return Loaded.failed(report, error)
    method = Method("helm", server_side=content.apply_method == "ssa")
    status = AppStatus(
        basis="chosen" if is_git else "deployed",
        deploying=latest.status in PENDING,
        cautions=(_RECORD_STAYS,) if differences else (),
    )
    app = Release(
        session=session,
        ref=ref,
        status=status,
        cluster=cluster,
        key=key,
        revision=deployed.number,
        content=content,
        method=method,
        is_as_in_git=not differences,
    )
    marked = _with_secrets_marked(session, rendered.objects, content)
    objects = (_as_deployed(desired, None if is_git else revision) for desired in marked)
    target = Target(
        app=app,
        cluster=cluster,
        namespace=content.namespace,
        objects=tuple(objects),
        report=report,
        tracking=HelmTracking(content.namespace, key[1]),
        deployer=Deployer(method.manager, method.server_side),
        incomplete=other_chart,
    )
    compared = "Git" if is_git else f"revision {revision}"
    lag = None if latest is deployed else f"compared with {compared}, but {latest}"
    crds = crd_notes(cluster, content.chart)
    remarks = filter(None, (lag, other_chart, *differences, *rendered.notes, *crds))
    notes = tuple(f"{label}: {remark}" for remark in remarks)
    return Loaded(targets=(target,), apps=(report,), notes=notes)


def _desired(
    session: Session, content: Content, number: int
) -> tuple[Rendered, list[str], str | None]:
    """The objects, how the release's inputs differ from Git's, and a remark on a wrong chart."""
    if session.sources.chart is None:
        return volatile_objects(content, session.policy), [], None
    from undrift.sources.helm.git import GitRelease

    with GitRelease(session, content, number) as git:
        return git.render(git.chart, git.values), git.differences(), git.other_chart()


def _with_secrets_marked(
    session: Session, objects: Sequence[Desired], content: Content
) -> Sequence[Desired]:
    """Lets the tool that made the release, if any, mark the values that it took from Secrets."""
    from undrift.sources import registry

    if any(registry.owner_of(each.manifest) for each in objects):
        for index in dict.fromkeys(registry.indexes(session, session.clusters.current()).values()):
            objects = index.with_secrets_marked(objects, content.config or {})
    return objects


def _as_deployed(desired: Desired, revision: str | None) -> Desired:
    origin = replace(desired.origin, revision=revision)
    return with_labels_overwritten(replace(desired, origin=origin), MANAGED_BY)
