"""Applies `-n` to apps that name their own destination, by narrowing them to that namespace.

For files and Helm releases, `-n` keeps the meaning that kubectl and helm give it.
"""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from undrift.model.objects import Ref
from undrift.model.report import Report
from undrift.scan.selection import Selection
from undrift.sources import registry
from undrift.sources.options import Sources
from undrift.sources.target import Target


def app_namespace(sources: Sources, namespace: str | None) -> str | None:
    """The namespace to which `-n` narrows these sources' apps, if it narrows any."""
    narrows = any(source.names_own_cluster for source in registry.named(sources))
    return namespace if narrows and namespace else None


def scope_of(target: Target, selection: Selection) -> str | None:
    """The only namespace in which the target's objects are looked at, or None for everywhere."""
    if selection.app_namespace and registry.source_of(target.app.ref.type).names_own_cluster:
        return selection.app_namespace
    return None


def in_scope(target: Target, ref: Ref, selection: Selection) -> bool:
    return selection.app_namespace in (None, ref.namespace) or not scope_of(target, selection)


def scope_notes(left_out: Iterable[Ref], selection: Selection) -> Iterator[str]:
    """Says how much `-n` left out, so that "in sync" is not taken for the whole of an app."""
    if number := len(list(left_out)):
        objects = "1 object" if number == 1 else f"{number} objects"
        yield f"-n {selection.app_namespace} leaves out {objects} that the apps have outside it"


def apps_in_scope(report: Report, selection: Selection) -> Report:
    """The report without the apps that have nothing in the namespace, and so were not checked."""
    if not selection.app_namespace:
        return report
    shown = {r.app for r in report.resources} | {error.app for error in report.errors}
    return replace(report, apps=tuple(app for app in report.apps if app.name in shown))
