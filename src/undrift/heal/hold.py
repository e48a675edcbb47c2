"""Sets and releases holds. They live on the object, where every user and the daemon see them."""

import contextlib
from collections.abc import Callable
from datetime import timedelta

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.api import ApiCluster
from undrift.cluster.base import Cluster
from undrift.compare.keys import keyed
from undrift.heal.patch import guarded, operations
from undrift.heal.sending import attempts, gave_up, has_moved, is_rejection, may_be_a_race, writable
from undrift.model.errors import ClusterError, InputError
from undrift.model.holds import HOLD_ANNOTATION, Hold, format_holds, read_holds
from undrift.model.objects import Object, Ref, annotations_of, labels_of
from undrift.model.paths import ABSENT, format_path, parse_path, value_at, with_value
from undrift.model.policy import Policy
from undrift.model.times import format_duration, format_time, now
from undrift.sources.argocd.kinds import APPLICATIONS
from undrift.sources.argocd.tracking import TRACKING_ID, application_named

_LONGEST_REASON = 500
# Not a heal's name: an apply that takes over what a heal wrote would remove the hold with it.
_MANAGER = "undrift-hold"


class Held(Struct, frozen=True):
    """The holds that were set or released on one object."""

    ref: Ref
    holds: tuple[Hold, ...]
    warnings: tuple[str, ...] = ()


def hold(
    cluster: Cluster,
    name: str,
    *,
    span: timedelta,
    reason: str,
    path: str | None,
    policy: Policy,
    argocd_namespace: str,
) -> Held:
    """`name` is `KIND/NAME[:PATH]`. It replaces any hold on that path. Raises UndriftError."""
    name, path = _place(cluster, name, path)
    if not timedelta(seconds=1) <= span <= policy.holds.max_duration:
        raise InputError(
            f"a hold lasts from 1s to {format_duration(policy.holds.max_duration)}: "
            "shorten --for, or raise holds.maxDuration in .undrift.yaml"
        )
    if not 0 < len(reason.strip()) <= _LONGEST_REASON:
        raise InputError(f"--reason must say why, in at most {_LONGEST_REASON} characters")
    new = Hold(format_time(now() + span), reason.strip(), path)

    def change(live: Object) -> list[Hold]:
        nonlocal new
        new = replace(new, path=_as_in_findings(cluster, live, path))
        try:
            return [*(old for old in read_holds(live, now()) if old.path != new.path), new]
        except InputError as error:
            raise InputError(f"{error}; --release removes it") from None

    api = writable(cluster)
    live = _rewrite(api, name, change)
    warnings = [_argocd_warning(api, live, argocd_namespace)]
    if new.path and value_at(live, parse_path(new.path)) is ABSENT:
        warnings.append(f"it has no {new.path} now, so this holds only that field's removal")
    if (live["apiVersion"], live["kind"]) == ("apps/v1", "Deployment"):
        warnings.append("`kubectl rollout undo` erases a hold, so hold it again after a rollback")
    return Held(Ref.of(live), (new,), tuple(filter(None, warnings)))


def release(cluster: Cluster, name: str, *, path: str | None) -> Held:
    """With no `path`, ends every hold on the object, even in an annotation that cannot be read."""
    name, path = _place(cluster, name, path)
    ended = list[Hold]()

    def change(live: Object) -> list[Hold]:
        try:
            holds = read_holds(live, now())
        except InputError:
            if path:
                raise
            holds = []
        named = (path, _as_in_findings(cluster, live, path))
        ended.extend(old for old in holds if (not path or old.path in named) and old not in ended)
        if holds and not ended:
            held = ", ".join(old.path or "the whole object" for old in holds)
            raise InputError(f"{name} has no hold on {path}, only on {held}")
        return [old for old in holds if old not in ended]

    live = _rewrite(writable(cluster), name, change)
    return Held(Ref.of(live), tuple(ended))


def _place(cluster: Cluster, text: str, path: str | None) -> tuple[str, str | None]:
    """Splits off a path that is written as for `--only`. RBAC names hold colons themselves."""
    name, colon, rest = text.partition(":")
    resource = cluster.discovery().resolve(name.partition("/")[0])
    if colon and path is None and resource and resource.group != "rbac.authorization.k8s.io":
        text, path = name, rest
    return text, None if path is None else format_path(parse_path(path))


def _as_in_findings(cluster: Cluster, live: Object, path: str | None) -> str | None:
    """kubectl and the server's errors pick a list item by its index, and a finding by its key."""
    resource = cluster.discovery().find(live["apiVersion"], live["kind"])
    shape = cluster.shape(resource) if resource and path and "[" in path else None
    return format_path(keyed(live, parse_path(path), shape)) if shape and path else path


def _rewrite(cluster: ApiCluster, text: str, change: Callable[[Object], list[Hold]]) -> Object:
    kind, _, name = text.partition("/")
    if not kind or not name:
        raise InputError(f'"{text}" does not name an object: write it like Deployment/web')
    resource = cluster.discovery().resolve(kind)
    if resource is None:
        raise InputError(f'the cluster has no kind "{kind}": see kubectl api-resources')
    namespace = cluster.namespace if resource.namespaced else ""
    live = cluster.get(resource, namespace, name)
    last = None
    for _ in attempts():
        if live is None:
            where = f' in "{namespace}": check the name and -n' if namespace else ": check the name"
            raise InputError(f"there is no {resource.kind}/{name}{where}")
        body = live.body()
        holds = change(body)
        value = format_holds(holds) if holds else ABSENT
        patch = operations(
            body, with_value(body, ("metadata", "annotations", HOLD_ANNOTATION), value)
        )
        try:
            if patch:
                cluster.patch(resource, namespace, name, guarded(live, patch), manager=_MANAGER)
            return body
        except ClusterError as error:
            last = error
            fresh = cluster.get(resource, namespace, name)
            if not may_be_a_race(error) or (is_rejection(error) and not has_moved(live, fresh)):
                raise
            live = fresh
    raise gave_up(last)


def _argocd_warning(cluster: ApiCluster, live: Object, argocd_namespace: str) -> str | None:
    tracked = annotations_of(live).get(TRACKING_ID, "").partition(":")[0]
    labels = labels_of(live)
    instance = (
        tracked
        or labels.get("argocd.argoproj.io/instance")
        or labels.get("app.kubernetes.io/instance")
    )
    if not instance:
        return None
    namespace, name = application_named(instance, argocd_namespace)
    application = None
    with contextlib.suppress(ClusterError):
        application = cluster.get(APPLICATIONS, namespace, name)
    reverts = "revert any field that Git declares, whatever the hold"
    if application is None:
        # The label alone proves nothing, as every Helm chart sets it.
        unseen = f'the Application "{name}" tracks it: if self-heal is on, Argo CD will {reverts}'
        return unseen if tracked else None
    automated = value_at(application.body(), ("spec", "syncPolicy", "automated"))
    if value_at(automated, ("selfHeal",)) is True and automated.get("enabled") is not False:
        return (
            f'the Application "{name}" has self-heal on, so Argo CD will {reverts}: '
            f"stop it with `argocd app set {name} --self-heal=false`"
        )
    return None
