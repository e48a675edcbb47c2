"""The one route that Argo CD's proxy may call. It answers for one Application and nothing else."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, Literal

import msgspec
from flask import Blueprint, Response, abort, request
from msgspec import Struct
from msgspec.structs import replace

from undrift.daemon.view import View
from undrift.heal.exposure import offered
from undrift.model.errors import UndriftError
from undrift.model.objects import Ref
from undrift.model.report import AppReport, Failure, Report
from undrift.model.scrub.output import scrub_document, scrubbed
from undrift.scan.results import CheckResult
from undrift.web.access import bears
from undrift.web.api import unavailable
from undrift.web.commands import Commands
from undrift.web.limits import limits_of
from undrift.web.sides import folded, side_by_side

FORMAT = 1

_NAMES_ONE_APP = re.compile(r"([a-z0-9][a-z0-9-]*):([a-z0-9][a-z0-9.-]*)")
# An error may speak of other apps, or quote a repository that the app's project forbids.
_WITHHELD_ERROR = (
    "undrift could not check everything that bears on this app. Its own page says why."
)


class Proxy(Struct, frozen=True, kw_only=True):
    """How Argo CD's proxy is known, and what it may ask for."""

    token: str
    argocd_namespace: str
    # Globs for the other namespaces whose Applications it may ask about.
    namespaces: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return "Proxy(***)"


class _Line(Struct, frozen=True):
    side: Literal["desired", "live", "both", "skipped"]
    text: str
    manager: str | None = None


def extension(view: View, proxy: Proxy | None, arguments: Sequence[str]) -> Blueprint:
    routes = Blueprint("extension", __name__)

    @routes.get("/extension/v1/report")
    def report() -> Response:
        name = _authorized_app(proxy)
        if why := unavailable(view):
            abort(503, f"undrift cannot answer: {why}.")
        whole = view.report()
        app = next((a for a in whole.apps if (a.type, a.name) == ("application", name)), None)
        if app is None and any(error.app == name for error in whole.errors):
            abort(503, "undrift has not read this app yet. Try again in a moment.")
        if app is None:
            abort(404, "undrift does not watch this app. Name it with --app, or use --all-apps.")
        if app.project != request.headers.get("Argocd-Project-Name"):
            abort(409, "undrift knows this app under another project. Try again in a moment.")
        results, withheld = _visible(view, app)
        results = [_without_errors(result, whole.errors) for result in results]
        failed = any(
            error.app == name or (error.app is None and error.cluster in (None, app.cluster))
            for error in whole.errors
        )
        errors = [_WITHHELD_ERROR] if failed else []
        if withheld:
            errors.append(f"{withheld} of its objects are outside its project, and are not shown.")
        body = {
            "version": FORMAT,
            "app": scrubbed(app),
            "errors": errors,
            "notes": scrubbed(_notes_of(whole, app)),
            "resources": [_with_commands(each, app, arguments) for each in results],
            "object": _object_asked_for(results, app, arguments),
        }
        return Response(msgspec.json.encode(body), mimetype="application/json")

    return routes


def _authorized_app(proxy: Proxy | None) -> str:
    """Checks the token and Argo CD's headers, and returns the app's name as reports have it."""
    if proxy is None:
        abort(404, "undrift has its extension off. Start it with --extension-token-file.")
    if not bears(proxy.token):
        abort(
            401,
            "undrift refused Argo CD's token. The Authorization header in "
            "extension.config.undrift must be Bearer and the token of --extension-token-file.",
        )
    # The server joins a repeated header with commas, so two names fail here just as a list does.
    named = _NAMES_ONE_APP.fullmatch(request.headers.get("Argocd-Application-Name", ""))
    home = request.headers.get("Argocd-Namespace")
    if not (named and home):
        abort(400, "The request must name one app, as Argo CD's proxy does.")
    namespace, name = named.groups()
    if namespace != home and not any(fnmatchcase(namespace, glob) for glob in proxy.namespaces):
        abort(403, f'Add "{namespace}" to extension.namespaces in undrift\'s policy.')
    return name if namespace == proxy.argocd_namespace else f"{namespace}/{name}"


def _notes_of(whole: Report, app: AppReport) -> list[str]:
    """The app's notes. It gets none if another tool has an app of that name, as they may be its."""
    if sum(each.name == app.name for each in whole.apps) > 1:
        return []
    return [note for note in whole.notes if note.startswith(f"{app.name}: ")]


def _without_errors(result: CheckResult, errors: Sequence[Failure]) -> CheckResult:
    """Withholds the reason of an Unknown object if it repeats an error, which is withheld too."""
    if any(error.message in (result.report.reason or "") for error in errors):
        return replace(result, report=replace(result.report, reason=_WITHHELD_ERROR))
    return result


def _visible(view: View, app: AppReport) -> tuple[list[CheckResult], int]:
    """The app's results that Argo CD would show too, and how many others there are.

    Anyone who can commit can declare an object of another team, and must not read it that way.
    """
    results = view.results_of(app)
    if not results:
        return [], 0
    try:
        allowed = results[0].target.app.visible([each.ref for each in results])
    except UndriftError as error:
        abort(503, f"undrift shows nothing of this app: {error}")
    shown = [each for each in results if each.ref in allowed]
    return shown, len(results) - len(shown)


def _with_commands(result: CheckResult, app: AppReport, arguments: Sequence[str]) -> dict[str, Any]:
    resource, commands = result.report, Commands(result.report, app, arguments, offered(result))
    whole = resource.status in ("Missing", "Orphaned")
    return {
        **msgspec.to_builtins(scrubbed(resource)),
        "commands": commands.for_object(limits_of(result)) if whole else [],
        "findingCommands": [
            commands.for_finding(f, limits_of(result, f.id)) for f in resource.findings
        ],
    }


def _object_asked_for(
    results: Sequence[CheckResult], app: AppReport, arguments: Sequence[str]
) -> dict[str, Any] | None:
    ref = Ref(*(request.args.get(part, "") for part in Ref.__struct_fields__))
    result = next((each for each in results if each.ref == ref), None)
    if result is None:
        return None
    served = result.target.cluster.discovery().versions(ref.group, ref.kind)
    return {
        "resource": _with_commands(result, app, arguments),
        "preferredVersion": served[0].api_version if served else None,
        "diff": list(_diff(result)) if result.report.status != "Synced" else [],
    }


def _diff(result: CheckResult) -> Iterator[_Line]:
    """The lines of a unified diff. In each change, Git's lines come before the cluster's."""
    added: list[_Line] = []
    for row in folded(side_by_side(result)):
        if isinstance(row, int) or not row.differs:
            yield from added
            added = []
        if isinstance(row, int):
            yield _Line("skipped", f"… {row} equal lines")
            continue
        if row.desired:
            yield _Line("desired" if row.differs else "both", scrub_document(row.desired.text))
        if row.live and row.differs:
            manager = row.live.owners[0].manager if row.live.owners else None
            added.append(_Line("live", scrub_document(row.live.text), manager))
    yield from added
