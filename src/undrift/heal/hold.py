"""Sets and releases holds. They live on the object, where every user and the daemon see them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import timedelta

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.base import Cluster
from undrift.cluster.resources import Resource
from undrift.compare.findings import Drift
from undrift.compare.schema import UNKNOWN_KIND, Shape
from undrift.heal.annotate import annotate
from undrift.heal.brakes.record import BRAKES_ANNOTATION, Brake, read_brakes, with_brakes
from undrift.heal.hold_paths import is_index_in_set, maybe_linked_reveals, without_indexes
from undrift.heal.retry import writable
from undrift.heal.revealing import Refreshes, hide
from undrift.model.errors import InputError, UndriftError
from undrift.model.holds import HOLD_ANNOTATION, Hold, format_holds, read_holds, split_place
from undrift.model.objects import Object, Ref, annotations_of
from undrift.model.paths import ABSENT, format_path, parse_path, value_at, with_value
from undrift.model.policy import Policy
from undrift.model.times import format_duration, format_time, now
from undrift.scan.holds import place_to_hold
from undrift.scan.results import Compared, Orphaned
from undrift.sources import registry
from undrift.sources.session import Session

_LONGEST_REASON = 500
_WHOLE_SET = (
    "an index moves as members come and go, so this holds the whole set: "
    "to hold one member, name it as [=VALUE], or give its finding's id"
)


class Held(Struct, frozen=True):
    """The holds that were set or released on one object."""

    ref: Ref
    holds: tuple[Hold, ...]
    warnings: tuple[str, ...] = ()
    # Whether a release also lifted a brake.
    unbraked: bool = False


class _Subject(Struct, frozen=True):
    """The live object that carries the annotation."""

    cluster: Cluster
    resource: Resource
    namespace: str
    name: str

    def rewrite(self, change: Callable[[Object], Object]) -> Object:
        api, resource = writable(self.cluster), self.resource
        if live := annotate(api, resource, api.get(resource, self.namespace, self.name), change):
            return live
        where = f' in "{self.namespace}": check the name and -n'
        raise InputError(
            f"there is no {resource.kind}/{self.name}"
            + (where if self.namespace else ": check the name")
        )

    def shape(self) -> Shape:
        return self.cluster.shape(self.resource) or UNKNOWN_KIND

    def without_indexes(self, path: str) -> str:
        """Spells a path as a hold stores it. It reads the object only if the path has a list."""
        steps = parse_path(path)
        if all(isinstance(step, str) for step in steps):
            return path
        live = writable(self.cluster).get(self.resource, self.namespace, self.name)
        return format_path(without_indexes(steps, live.body(), self.shape())) if live else path

    def hide(self, paths: Iterable[str | None], *, and_linked: bool = False) -> list[str]:
        """Takes back each reveal whose removal would touch a path. None is the whole object.

        With `and_linked`, it also takes back those that may be linked to a finding there.
        """
        api, places = writable(self.cluster), [parse_path(path) if path else () for path in paths]
        live = api.get(self.resource, self.namespace, self.name)
        if live and and_linked:
            places += [each for at in places for each in maybe_linked_reveals(at, live.whole())]
        hidden = hide(api, self.resource, live, lambda reveal: any(map(reveal.overlaps, places)))
        return [f"{path} was revealed, and is now hidden from its deployer" for path in hidden]


def hold(session: Session, name: str, *, span: timedelta, reason: str, path: str | None) -> Held:
    """Holds the object `KIND/NAME[:PATH]`, in place of any hold on that path.

    Raises UndriftError.
    """
    cluster = session.clusters.current()
    name, path = _split_name(cluster, name, path)
    new = _new_hold(cluster, session.policy, span, reason)
    subject = _find(cluster, name)
    held, live = _set(subject, new.at(path and subject.without_indexes(path)))
    if hidden := subject.hide((each.path for each in held.holds), and_linked=True):
        hidden += Refreshes().of_tracker(session, cluster, cluster, live)
    warnings = [*_deployer_warnings(session, cluster, live), *held.warnings, *hidden]
    if path and path.endswith("]") and is_index_in_set(parse_path(path), subject.shape()):
        warnings.append(_WHOLE_SET)
    return replace(held, warnings=tuple(warnings))


def hold_result(
    result: Compared | Orphaned, policy: Policy, span: timedelta, reason: str, drift: Drift | None
) -> Held:
    """Holds a finding or, with None, an object that a scan found. Raises UndriftError."""
    new = _new_hold(result.target.cluster, policy, span, reason)
    held, _ = _set(_subject_of(result), new.at(place_to_hold(drift) if drift else None))
    linked = (format_path(each.path) for each in drift.linked) if drift else ()
    hidden = _hide_reveals(result, (*(each.path for each in held.holds), *linked))
    return replace(held, warnings=(*_app_warnings(result), *held.warnings, *hidden))


def await_sync(result: Compared, paths: Iterable[str], policy: Policy) -> list[str]:
    """Brakes the heal of findings that were adopted, and gives warnings. Raises UndriftError.

    A daemon lifts each brake when its finding ends. One that is never deployed expires.
    """
    until = format_time(now() + policy.holds.max_duration)
    brakes = [Brake("adopt", until, path) for path in paths]

    def change(live: Object) -> Object:
        read_brakes(live, now())  # Raises, where `with_brakes` would add nothing in silence.
        return with_brakes(live, now(), add=brakes)

    _subject_of(result).rewrite(change)
    return [*_app_warnings(result), *_hide_reveals(result, (brake.path for brake in brakes))]


def _hide_reveals(result: Compared | Orphaned, paths: Iterable[str | None]) -> list[str]:
    """Hides what was revealed at these paths, even to another app than the one scanned."""
    if not (hidden := _subject_of(result).hide(paths)):
        return []
    app, cluster = result.target.app, result.target.cluster
    if revealer := app.revealer():
        return [*hidden, *Refreshes().of_app(app.ref, revealer.refresh)]
    return [*hidden, *Refreshes().of_tracker(app.session, cluster, cluster, result.live.whole())]


def _new_hold(cluster: Cluster, policy: Policy, span: timedelta, reason: str) -> Hold:
    if not timedelta(seconds=1) <= span <= policy.holds.max_duration:
        raise InputError(
            f"a hold lasts from 1s to {format_duration(policy.holds.max_duration)}: "
            "shorten --for, or raise holds.maxDuration in .undrift.yaml"
        )
    if not 0 < len(reason.strip()) <= _LONGEST_REASON:
        raise InputError(f"--reason must say why, in at most {_LONGEST_REASON} characters")
    return Hold(format_time(now() + span), reason.strip(), by=writable(cluster).user())


def _set(subject: _Subject, new: Hold) -> tuple[Held, Object]:
    """Stores the hold. Also gives the object as it was."""

    def change(live: Object) -> Object:
        try:
            others = [old for old in read_holds(live, now()) if old.place != new.place]
        except InputError as error:
            raise InputError(f"{error}; --release removes it") from None
        held = _with_holds(live, [*others, new])
        return with_brakes(held, now(), drop=lambda brake: brake.cause == "erased-hold")

    live, warnings = subject.rewrite(change), []
    if new.path and value_at(live, parse_path(new.path)) is ABSENT:
        warnings.append(f"it has no {new.path} now, so this holds only that field's removal")
    if (live["apiVersion"], live["kind"]) == ("apps/v1", "Deployment"):
        warnings.append("`kubectl rollout undo` erases a hold, so hold it again after a rollback")
    return Held(Ref.of(live), (new,), tuple(warnings)), live


def release(cluster: Cluster, name: str, *, path: str | None) -> Held:
    """Ends holds and brakes. With no `path` it ends all, even those that cannot be read."""
    name, path = _split_name(cluster, name, path)
    subject = _find(cluster, name)
    return _release(subject, [path, subject.without_indexes(path)] if path else [])


def release_result(result: Compared, drift: Drift) -> Held:
    """Ends the holds and the brakes on one finding that a scan found, and on those linked to it."""
    return _release(_subject_of(result), [place_to_hold(drift), *map(format_path, drift.spellings)])


def _release(subject: _Subject, paths: Sequence[str]) -> Held:
    """Ends the holds and brakes on any of these paths. With no path, it ends them all."""
    name = f"{subject.resource.kind}/{subject.name}"
    # A brake is never on a part of a list, but on the list.
    braked = {*paths, *(split_place(path)[0] for path in paths)}
    ended, unbraked = list[Hold](), False

    def change(live: Object) -> Object:
        nonlocal unbraked
        try:
            holds = read_holds(live, now())
        except InputError:
            if paths:
                raise
            holds = []
        ended.extend(old for old in holds if (not paths or old.place in paths) and old not in ended)
        if holds and not ended:
            held = ", ".join(old.place or "the whole object" for old in holds)
            raise InputError(f"{name} has no hold on {paths[0]}, only on {held}")
        left = _with_holds(live, [old for old in holds if old not in ended])
        if paths:
            left = with_brakes(left, now(), drop=lambda brake: brake.path in braked)
        else:
            left = with_value(left, ("metadata", "annotations", BRAKES_ANNOTATION), ABSENT)
        unbraked = len({annotations_of(obj).get(BRAKES_ANNOTATION) for obj in (live, left)}) > 1
        return left

    live = subject.rewrite(change)
    return Held(Ref.of(live), tuple(ended), unbraked=unbraked)


def _split_name(cluster: Cluster, text: str, path: str | None) -> tuple[str, str | None]:
    """Splits off a path that is written as for `--only`. RBAC names hold colons themselves."""
    name, colon, rest = text.partition(":")
    resource = cluster.discovery().resolve(name.partition("/")[0])
    if colon and path is None and resource and resource.group != "rbac.authorization.k8s.io":
        text, path = name, rest
    return text, None if path is None else format_path(parse_path(path))


def _with_holds(live: Object, holds: list[Hold]) -> Object:
    text = format_holds(holds) if holds else ABSENT
    changed: Object = with_value(live, ("metadata", "annotations", HOLD_ANNOTATION), text)
    return changed


def _find(cluster: Cluster, text: str) -> _Subject:
    kind, _, name = text.partition("/")
    if not kind or not name:
        raise InputError(f'"{text}" does not name an object: write it like Deployment/web')
    resource = cluster.discovery().resolve(kind)
    if resource is None:
        raise InputError(f'the cluster has no kind "{kind}": see kubectl api-resources')
    return _Subject(cluster, resource, cluster.namespace if resource.namespaced else "", name)


def _subject_of(result: Compared | Orphaned) -> _Subject:
    return _Subject(result.target.cluster, result.resource, result.ref.namespace, result.ref.name)


def _app_warnings(result: Compared | Orphaned) -> list[str]:
    if not result.target.app.status.reverts:
        return []
    return [f"the deployer of {result.report.app} reverts edits by itself, whatever the hold"]


def _deployer_warnings(session: Session, cluster: Cluster, live: Object) -> Iterator[str]:
    """Warns if the object's deployer reverts edits by itself, since no hold stops that."""
    for index in dict.fromkeys(registry.indexes(session, cluster).values()):
        try:
            claimant = index.tracking(cluster, Ref.of(live), live)
        except UndriftError as error:
            yield f"cannot tell whether its deployer will revert it whatever the hold: {error}"
        else:
            if claimant and claimant.reverts:
                yield claimant.reverts
