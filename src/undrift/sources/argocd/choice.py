"""Chooses, for each object of an Application, the release at which it was deployed."""

from collections.abc import Callable, Collection, Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from undrift.model.errors import ClusterError
from undrift.model.objects import Desired, Object, Ref, identical
from undrift.sources.argocd.application import Declared
from undrift.sources.argocd.live import sync_entries, written_after
from undrift.sources.argocd.status import Release

Objects = Mapping[Ref, Desired]
# Gives those of the objects that exist. Raises ClusterError.
ReadLive = Callable[[Collection[Ref]], Mapping[Ref, Object]]

Doubt = Literal[
    "local",
    "unrecorded",
    "abandoned",
    "settings",
    "unapplied",
    "overwritten",
    "dropped",
    "unreleased",
    "moved",
    "reused",
    "namespace",
    "hooks",
]

# Why it is not known what was deployed, and what would settle that.
DOUBTS: Mapping[Doubt, str] = {
    "local": "the Application's last sync was from local files: sync it from Git",
    "unrecorded": "the Application has no complete sync on record: sync it in full",
    "abandoned": "a failed sync has applied a revision that Git has left: sync the app in full",
    "settings": "a selective sync is on record with other settings than the Application has: "
    "sync the app in full",
    "unapplied": "the last sync lists it as applied, but it shows no write by Argo CD since the "
    "last full sync: sync the app in full",
    "overwritten": "Argo CD has written or may have written it since the last full sync, "
    "at a revision that it has not recorded: sync the app in full",
    "dropped": "the revision that awaits its sync no longer has it: sync the app",
    "unreleased": "the revision that drops it has not been synced in full: sync the app",
    "moved": "the Application's destination has changed since its last sync: sync it first",
    "reused": "with manifest-generate-paths, Argo CD may have used the render of an older commit: "
    "sync the app",
    "hooks": "the revision whose hooks ran last cannot be rendered: sync the app in full",
    "namespace": "the last sync does not show which managedNamespaceMetadata was applied: "
    "sync the app in full",
}


class Renders(Struct, frozen=True, kw_only=True):
    """The objects of each release that `Deployed` names. None if there is no such release."""

    base: Objects
    compared: Objects | None = None
    partial: Objects | None = None


class Choice(Struct, frozen=True, kw_only=True):
    """The desired objects, and where it is not known that they are what was deployed."""

    objects: Objects
    doubts: Mapping[Ref, Doubt] = {}
    # The doubt about each object that no release has.
    doubt_about_others: Doubt | None = None
    # The objects that a sync of the compared release may create, change or drop.
    awaiting: frozenset[Ref] = frozenset()

    def doubt(self, ref: Ref) -> Doubt | None:
        return self.doubts.get(ref, None if ref in self.objects else self.doubt_about_others)


def choose(declared: Declared, renders: Renders, read_live: ReadLive) -> Choice:
    """Takes each object from the last release that Argo CD applied to it, or found it Synced at."""
    deployed = declared.deployed
    if deployed.basis in ("synced", "target") or deployed.is_one_release:
        return Choice(objects=renders.base)
    refs = dict.fromkeys([*renders.base, *(renders.partial or ()), *(renders.compared or ())])
    answers = {ref: _answer(ref, declared, renders) for ref in refs}
    for ref, live in _untouched(_said_changed(declared, renders), declared, read_live).items():
        if sync_entries(live):  # A snapshot may lack managedFields.
            answers[ref] = answers[ref][0] or renders.base[ref], "unapplied"
    objects = {ref: desired for ref, (desired, _) in answers.items() if desired}
    doubts = {ref: doubt for ref, (_, doubt) in answers.items() if doubt}
    applied = deployed.partial.applied if deployed.partial else frozenset()
    suspects = [ref for ref in doubts if doubts[ref] == "overwritten" and ref not in applied]
    for ref in _untouched(suspects, declared, read_live):
        del doubts[ref]
    compared = objects if renders.compared is None else renders.compared
    awaiting = frozenset(
        ref
        for ref in refs
        if doubts.get(ref) == "unapplied" or not same_manifest(objects.get(ref), compared.get(ref))
    )
    if not awaiting:
        doubts = {ref: doubt for ref, doubt in doubts.items() if doubt != "unreleased"}
    others = _doubt_about_base(declared)
    return Choice(objects=objects, doubts=doubts, doubt_about_others=others, awaiting=awaiting)


def _answer(ref: Ref, declared: Declared, renders: Renders) -> tuple[Desired | None, Doubt | None]:
    """Gives the object as it was deployed, or None if it should not exist.

    If a doubt comes with it, the answer is a guess.
    """
    deployed, partial = declared.deployed, declared.deployed.partial
    old, new = renders.base.get(ref), (renders.compared or {}).get(ref)
    if new and deployed.verdicts.get(ref) == "synced":
        return new, None
    if partial and ref in partial.pruned:
        return None, None
    if partial and ref in partial.applied:
        if renders.partial is None:
            return old or new, "overwritten" if partial.release else "local"
        applied = renders.partial.get(ref)
        return applied, None if same_manifest(applied, new) else _doubt_about_partial(declared)
    if doubt := _doubt_about_base(declared):
        return old, doubt
    if renders.compared is not None and same_manifest(old, new):
        return old, None
    if old and renders.compared is not None and not new and _has_verdicts(declared):
        return _dropped(ref, old, declared)
    return old, "overwritten" if old and deployed.unrecorded_since else None


def _dropped(ref: Ref, old: Desired, declared: Declared) -> tuple[Desired | None, Doubt | None]:
    """Answers for an object that was in the last full sync, and is no longer in Git.

    Without prune, auto-sync runs no sync for a commit that only drops objects.
    """
    deployed, policy = declared.deployed, declared.spec.sync_policy
    if verdict := deployed.verdicts.get(ref):
        never_pruned = verdict == "extra" and policy.is_automated and not policy.prunes
        return (None, "unreleased") if never_pruned else (old, None)
    if policy.is_automated:
        return None, None
    return old, None if deployed.rolled_back else "dropped"


def _has_verdicts(declared: Declared) -> bool:
    """Whether Argo CD's verdicts are known.

    If they are, an object that it does not list is neither in Git nor in the cluster.
    """
    return any(verdict != "unknown" for verdict in declared.deployed.verdicts.values())


def _doubt_about_base(declared: Declared) -> Doubt | None:
    basis = declared.deployed.basis
    return basis if basis in ("local", "unrecorded") else None


def _doubt_about_partial(declared: Declared) -> Doubt | None:
    """The doubt about an object that a partial sync applied, and that Git now has otherwise."""
    partial = declared.deployed.partial
    assert partial
    assert partial.release
    if partial.ending == "failed":
        return "abandoned"
    # The record may hold a parameter that is left from the sync before: see `Operation`.
    recorded, current = (
        [(source.helm, source.kustomize, source.directory, source.plugin) for source in sources]
        for sources in (partial.release.sources, declared.spec.current_sources)
    )
    return "settings" if partial.ending == "selective" and recorded != current else None


def _said_changed(declared: Declared, renders: Renders) -> list[Ref]:
    """Lists the objects that a partial sync has changed, if its record is to be believed.

    A sync that applied nothing may keep the list of the sync before: see `Operation`. An object
    with no sign of the write casts doubt on the record, but does not disprove it. Kubernetes keeps
    a manager's time if its apply changes no value, or its update only removes fields.
    """
    deployed, partial = declared.deployed, declared.deployed.partial
    since, started = deployed.unrecorded_since, partial and partial.started_at
    # Times are in whole seconds, so they cannot tell apart the writes of two syncs in one second.
    if not (partial and since and started and started > since) or renders.partial is None:
        return []
    return [
        ref
        for ref in partial.applied & renders.base.keys()
        if deployed.verdicts.get(ref) != "synced"
        and not same_manifest(renders.base[ref], renders.partial.get(ref))
    ]


def _untouched(refs: Collection[Ref], declared: Declared, read_live: ReadLive) -> dict[Ref, Object]:
    """Gives the objects that exist, and that no sync has written since the last full one."""
    since = declared.deployed.unrecorded_since
    try:
        live = read_live(refs)
    except ClusterError:
        return {}
    return {
        ref: obj
        for ref, obj in live.items()
        if since and not written_after(sync_entries(obj), since)
    }


def with_move(choice: Choice, declared: Declared, read_live: ReadLive) -> Choice:
    """Adds the doubts that follow if the destination's namespace has changed since the last sync.

    Argo CD records no sync's destination. What shows a move is an object that it lists in another
    namespace, and has not made in the new one. Every render is then for the wrong namespace.
    """
    status, verdicts = declared.status, declared.deployed.verdicts
    last, namespace = status.operation_state, declared.spec.destination.namespace
    if declared.deployed.basis == "synced":
        return choice
    applied = last.objects("Synced") if last and not last.operation.sync.dry_run else frozenset()
    listed = {item.ref for item in status.resources} | applied
    former = {ref for ref in listed if ref.namespace and ref not in choice.objects}
    successors = {replace(ref, namespace=namespace) for ref in former} & choice.objects.keys()
    made = {ref for ref in applied if ref.namespace == namespace}
    made |= {ref for ref, verdict in verdicts.items() if verdict == "synced"}
    if successors - made:
        made |= {ref for ref, obj in read_live(successors - made).items() if sync_entries(obj)}
    if successors <= made:
        return choice
    doubts = {**choice.doubts, **dict.fromkeys(choice.objects.keys() - made, "moved")}
    return replace(choice, doubts=doubts, doubt_about_others="moved")


def releases_to_render(declared: Declared) -> tuple[Release | None, Release | None]:
    """The compared release and that of a partial sync, if `choose` needs them."""
    deployed, partial = declared.deployed, declared.deployed.partial
    if deployed.basis in ("synced", "target"):
        return None, None
    return deployed.compared, partial.release if partial and partial.applied else None


def same_manifest(one: Desired | None, other: Desired | None) -> bool:
    if one is None or other is None:
        return one is other
    return one is other or identical(one.manifest, other.manifest)
