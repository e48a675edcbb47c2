"""Works out all that an Application should have in its cluster."""

import contextlib
from collections.abc import Mapping
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from undrift.model.errors import UndriftError
from undrift.model.objects import Desired, Ref
from undrift.sources.argocd.application import Declared
from undrift.sources.argocd.choice import (
    Choice,
    Doubt,
    ReadLive,
    Renders,
    choose,
    releases_to_render,
    with_move,
)
from undrift.sources.argocd.deployed import Basis
from undrift.sources.argocd.destinations import ResolvedDestination
from undrift.sources.argocd.extras import is_lasting_hook, managed_namespace, namespace_doubt
from undrift.sources.argocd.live import read_live
from undrift.sources.argocd.manifests import Manifests
from undrift.sources.argocd.plan import Planner
from undrift.sources.argocd.releases import Releases


class Unrenderable(Struct, frozen=True):
    """A release that Argo CD has rendered, and undrift cannot."""

    reason: str


class DesiredState(Struct, frozen=True, kw_only=True):
    """What one Application has deployed. The comparison and every write go by it."""

    basis: Basis
    base: Manifests
    # Argo CD's compared release, if it was needed beside the base.
    compared: Manifests | Unrenderable | None = None
    partial: Manifests | None = None
    choice: Choice
    # Objects that Argo CD deploys, but does not compare: lasting hooks, and a managed Namespace.
    extras: Mapping[Ref, Desired] = {}

    @property
    def rendered(self) -> list[Manifests]:
        return [
            each for each in (self.base, self.partial, self.compared) if isinstance(each, Manifests)
        ]

    @property
    def main(self) -> Manifests:
        """The release that the report names: Argo CD's own, unless some object is at another."""
        if isinstance(self.compared, Manifests) and not self.choice.awaiting:
            return self.compared
        return self.base


def find_desired(
    declared: Declared, place: ResolvedDestination, releases: Releases, planner: Planner
) -> DesiredState:
    """Renders what the Application has deployed. Raises UndriftError if it cannot."""
    read = partial(read_live, place.cluster)
    if chosen := releases.chosen(planner):
        state = DesiredState(basis="override", base=chosen, choice=Choice(objects=chosen.objects))
    else:
        state = _as_deployed(declared, releases, read)
    extras, hook_doubts = _lasting_hooks(state, declared, place, releases, read)
    choice = with_move(state.choice, declared, read)
    choice = replace(choice, doubts={**choice.doubts, **hook_doubts})
    if namespace := managed_namespace(declared):
        ref = Ref.of(namespace.manifest)
        if not any(ref in manifests.objects for manifests in state.rendered):
            extras[ref] = namespace
            if state.basis != "override" and (doubt := namespace_doubt(declared, choice)):
                choice = replace(choice, doubts={**choice.doubts, ref: doubt})
    return replace(state, choice=choice, extras=extras)


def _as_deployed(declared: Declared, releases: Releases, read: ReadLive) -> DesiredState:
    base = releases.of(declared.deployed.base)
    compared_release, partial_release = releases_to_render(declared)
    compared: Manifests | Unrenderable | None = None
    applied = None
    try:
        compared = releases.of(compared_release) if compared_release else None
    except UndriftError as error:
        compared = Unrenderable(str(error))
    # Without this render, `choose` is in doubt about the objects that the sync has applied.
    with contextlib.suppress(UndriftError):
        applied = releases.of(partial_release) if partial_release else None
    renders = Renders(
        base=base.objects,
        compared=compared.objects if isinstance(compared, Manifests) else None,
        partial=applied.objects if applied else None,
    )
    state = DesiredState(
        basis=declared.deployed.basis,
        base=base,
        compared=compared,
        partial=applied,
        choice=choose(declared, renders, read),
    )
    ambiguous = {ref: "reused" for manifests in state.rendered for ref in manifests.ambiguous}
    return replace(state, choice=replace(state.choice, doubts={**ambiguous, **state.choice.doubts}))


def _lasting_hooks(
    state: DesiredState,
    declared: Declared,
    place: ResolvedDestination,
    releases: Releases,
    read: ReadLive,
) -> tuple[dict[Ref, Desired], dict[Ref, Doubt]]:
    """The hooks that stay after a sync and exist, as the last sync that ran hooks made them.

    If that sync's revision no longer renders, they are a guess, and each comes with a doubt.
    """
    deployed = declared.deployed

    def lasting(manifests: Manifests) -> dict[Ref, Desired]:
        return {
            ref: hook
            for ref, hook in manifests.hooks.items()
            if is_lasting_hook(ref, hook.manifest) and place.coverage.covers(ref.group, ref.kind)
        }

    hooks = lasting(state.base)
    if not hooks or deployed.partial or state.basis in ("local", "unrecorded"):
        return {}, {}
    is_guess = False
    if deployed.last_hooks and state.basis != "override":
        # A commit that changes only a hook leaves the app Synced, and the hook as it was.
        try:
            hooks = lasting(releases.of(deployed.last_hooks))
        except UndriftError:
            is_guess = True
    # If they cannot be read, the comparison says so for each.
    with contextlib.suppress(UndriftError):
        hooks = {ref: hooks[ref] for ref in sorted(read(hooks))}
    hooks = {ref: hook for ref, hook in hooks.items() if ref not in state.choice.objects}
    return hooks, dict.fromkeys(hooks, "hooks") if is_guess else {}
