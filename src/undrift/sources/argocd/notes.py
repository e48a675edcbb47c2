"""Tells the reader which release an Application was compared with, and what is not known."""

from collections.abc import Iterable, Iterator

from undrift.model.objects import Ref
from undrift.sources.argocd.application import Declared
from undrift.sources.argocd.choice import DOUBTS
from undrift.sources.argocd.desired import DesiredState, Unrenderable

_MOST_NAMES = 3
_ENDINGS = {"running": "is running", "failed": "failed", "selective": "was selective"}


def notes_on(declared: Declared, state: DesiredState) -> Iterator[str]:
    yield from _on_renders(state)
    if state.basis == "override":
        if (compared := declared.deployed.compared) and compared != state.base.release:
            yield f"compared with {state.base.release} as asked, while Argo CD is at {compared}"
    else:
        yield from _on_syncs(declared, state)
        yield from _on_comparison(declared, state)
    doubts = state.choice.doubts
    for doubt in dict.fromkeys(doubts.values()):
        refs = _some(ref for ref in doubts if doubts[ref] == doubt)
        yield f"what was deployed is not known for {refs}, because {DOUBTS[doubt]}"


def _on_renders(state: DesiredState) -> Iterator[str]:
    main = state.main
    for rendered in main.renders:
        yield from rendered.notes
        for ref in rendered.unnamed:
            yield (
                f"a {ref.kind} gets a new name in each render, so it is not checked, "
                "and no orphan of that kind is reported"
            )
    if not any(rendered.objects or rendered.unnamed for rendered in main.renders):
        yield "it renders no object: check its path, and directory.recurse"
    yield from main.gaps()
    if main.reused_from:
        yield (
            f"compared with {main.reused_from}, whose render Argo CD keeps for {main.release}, "
            "as nothing in manifest-generate-paths has changed"
        )


def _on_syncs(declared: Declared, state: DesiredState) -> Iterator[str]:
    partial = declared.deployed.partial
    if partial and state.basis != "synced" and partial.release not in (None, state.base.release):
        yield (
            f"the last sync, to {partial.release}, {_ENDINGS[partial.ending]}: what it has applied "
            f"is compared with that revision, and the rest with {state.base.release}"
        )
    elif declared.is_syncing:
        yield "a sync is running, so a difference may be its work"


def _on_comparison(declared: Declared, state: DesiredState) -> Iterator[str]:
    deployed, base, verdict = declared.deployed, state.base.release, declared.status.sync.status
    last_sync = f"compared with {base}, which was last synced"
    if isinstance(state.compared, Unrenderable):
        yield f"{last_sync}; Argo CD is at {deployed.compared}: {state.compared.reason}"
    elif verdict == "Unknown":
        used = last_sync if state.basis == "history" else f"compared with {base}"
        yield f"{used}; Argo CD could not compare it: see the Application's conditions"
    elif state.basis == "target" and verdict == "OutOfSync":
        yield f"compared with {base}, as it has never been synced; Argo CD calls it OutOfSync"
    elif state.choice.awaiting and deployed.compared:
        settings = "" if deployed.compared.sources == base.sources else " with other settings"
        why = "was rolled back" if deployed.rolled_back else "awaits its sync"
        yield (
            f"{last_sync}; Argo CD calls it OutOfSync with {deployed.compared}{settings}, "
            f"which {why} and differs in {_some(state.choice.awaiting)}"
        )


def _some(refs: Iterable[Ref]) -> str:
    names = [str(ref) for ref in sorted(refs)]
    rest = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {rest} more" if rest > 0 else "")
