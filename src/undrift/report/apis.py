"""API versions, for a person at a terminal."""

from collections import Counter
from collections.abc import Iterator

from undrift.report.summary import failure_text
from undrift.report.terminal import Paint, count, error_line, note_line, table, verdict_line
from undrift.scan.apis import Api, ApisReport, Use

_LOOKS = {"current": "", "deprecated": "yellow", "removed": "red", "unknown": "red"}
_HEADING = [
    "CLUSTER",
    "API VERSION",
    "KIND",
    "STATUS",
    "REPLACEMENT",
    "PREFERRED",
    "STORED",
    "USES",
]
_USES_NAMED = 20


def apis_text(report: ApisReport, paint: Paint) -> Iterator[str]:
    several_clusters = len({api.cluster for api in report.apis}) > 1
    # What needs attention comes last, where it is still on the screen.
    apis = sorted(report.apis, key=lambda api: list(_LOOKS).index(api.status))
    if apis:
        rows = [row[not several_clusters :] for row in (_HEADING, *map(_row, apis))]
        yield from table(rows, paint, [_LOOKS[api.status] for api in apis])
        yield ""
    for api in (api for api in apis if api.status != "current"):
        where = f"{api.cluster}: " * several_clusters
        yield paint(f"{where}{api.message}", "bold", _LOOKS[api.status])
        yield from (paint(f"  {api.kind}/{_described(use)}") for use in api.uses[:_USES_NAMED])
        if len(api.uses) > _USES_NAMED:
            yield paint(f"  and {len(api.uses) - _USES_NAMED} more: -o json has them all", "dim")
        yield ""
    for error in report.errors:
        yield error_line(failure_text(error), paint)
    yield from (note_line(note, paint) for note in report.notes)
    yield verdict_line(_headline(report), report.exit_code(), paint)


def _row(api: Api) -> list[str]:
    replacement = api.replacement if api.status != "current" else None
    cells = (replacement, api.preferred, ",".join(api.stored))
    known = [cell or "-" for cell in cells]
    return [api.cluster, api.api_version, api.kind, api.status, *known, str(len(api.uses))]


def _described(use: Use) -> str:
    parts = [
        use.name,
        use.namespace and f"in {use.namespace}",
        use.app and f"of {use.app}",
        use.origin and f"from {use.origin}",
        use.managers and f"by {', '.join(use.managers)}",
    ]
    return " ".join(part for part in parts if isinstance(part, str))


def _headline(report: ApisReport) -> str:
    statuses = Counter(api.status for api in report.apis)
    trouble = [f"{statuses[s]} {s}" for s in ("removed", "deprecated", "unknown") if statuses[s]]
    trouble += [count(len(report.errors), "error")] * bool(report.errors)
    target = f" for Kubernetes {report.target_version}" if report.target_version else ""
    found = ", ".join(trouble) or "none deprecated"
    return f"{count(len(report.apis), 'API')} checked{target}: {found}."
