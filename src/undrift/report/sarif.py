"""The report as SARIF 2.1.0, for code scanning."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path as FilePath
from typing import Any
from urllib.parse import quote

from undrift.model.manifest_files import STDIN, locate
from undrift.model.objects import Origin
from undrift.model.paths import ABSENT, Path, value_at
from undrift.model.version import VERSION
from undrift.report.outcome import Item, Outcome, title_of
from undrift.report.summary import failure_text
from undrift.report.terminal import printable
from undrift.scan.results import ShownResult

Json = dict[str, Any]

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LEVELS = {"high": "error", "medium": "warning", "low": "note"}
_RULES = {
    "added": "The cluster has a field that Git does not",
    "stale": "A deployer left behind a field that Git has dropped",
    "changed": "The cluster and Git have different values",
    "removed": "Git has a field that the cluster does not",
    "missing": "An object is in Git, but not in the cluster",
    "orphaned": "A tracked object is in the cluster, but gone from Git",
    "unmanaged": "No source, deployer or controller accounts for an object",
    "not-checked": "Something could not be checked",
    "warning": "A manifest or an object needs attention, but has not drifted",
}


def sarif(outcome: Outcome) -> Json:
    results = list(_results(outcome))
    # Some viewers show only results, and others only this list.
    failures = [result["message"] for result in results if result["ruleId"] == "not-checked"]
    notifications = [{"level": "error", "message": message} for message in failures]
    notifications += [{"level": "note", "message": _message(n)} for n in outcome.report.remarks]
    # GitHub opens an alert even for a result with `suppressions`, so a held finding is no result.
    held = [f"{title_of(item.resource)}: {item}" for item in outcome.items if not item.severity]
    notifications += [{"level": "note", "message": _message(text)} for text in held]
    rules = [
        {"id": rule, "shortDescription": {"text": text}, "help": {"text": text}}
        for rule, text in _RULES.items()
    ]
    run = {
        "tool": {"driver": {"name": "undrift", "version": VERSION, "rules": rules}},
        "invocations": [
            {"executionSuccessful": not failures, "toolExecutionNotifications": notifications}
        ],
        "results": results,
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _results(outcome: Outcome) -> Iterator[Json]:
    for error in outcome.report.errors:
        text, place = failure_text(error), _placeholder(error.cluster, error.app)
        yield _result("not-checked", "error", text, place, _digest(text))
    for checked, items in outcome.objects:
        resource, title = checked.report, title_of(checked.report)
        if resource.status == "Unknown":
            text = f"{title}: {resource.reason}"
            yield _result("not-checked", "error", text, _location(checked, ()), _digest(title))
        paths = {drift.finding.id: drift.difference.path for drift in checked.drifts}
        for item in items:
            if item.severity:
                place = _location(checked, paths.get(item.id, ()))
                yield _drift(item, _LEVELS[item.severity], place, outcome)
        for warning in resource.warnings:
            text = f"{title}: {warning.message} ({warning.type})"
            path = ("apiVersion",) if warning.type.endswith("-api") else ()
            yield _result("warning", "note", text, _location(checked, path), _digest(text))


def _drift(item: Item, level: str, location: Json, outcome: Outcome) -> Json:
    text = f"{title_of(item.resource)}: {item}"
    result = _result(item.type, level, text, location, item.id)
    if outcome.baseline:
        result["baselineState"] = "unchanged" if item.known else "new"
    return result


def _result(rule: str, level: str, text: str, location: Json, fingerprint: str) -> Json:
    return {
        "ruleId": rule,
        "level": level,
        "message": _message(text),
        "locations": [{"physicalLocation": location}],
        # GitHub reads only the second, and would otherwise hash the lines, which findings share.
        "partialFingerprints": {"undrift/v1": fingerprint, "primaryLocationLineHash": fingerprint},
    }


def _message(text: str) -> Json:
    """A message, escaped: even in plain text `[a](b)` is a link and `{0}` a placeholder."""
    return {"text": printable(text).replace("](", "] (").replace("{", "{{").replace("}", "}}")}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _location(checked: ShownResult, path: Path) -> Json:
    """The line of the field, or of its nearest parent that Git has."""
    resource = checked.report
    if checked.resolved is None or checked.resolved.source.origin.file == STDIN:
        return _placeholder(resource.cluster, resource.namespace, resource.kind, resource.name)
    source, as_text = checked.resolved.source, ("stringData", *path[1:])
    if path[:1] == ("data",) and value_at(source.manifest, as_text) is not ABSENT:
        path = as_text
    origin = locate(source.origin, path)
    return {"artifactLocation": {"uri": _uri(origin)}, "region": {"startLine": origin.line or 1}}


def _placeholder(*parts: str | None) -> Json:
    """A made-up place for a result with no file, or GitHub would reject the upload."""
    uri = "/".join(quote(part, safe="", errors="replace") for part in ("live", *parts) if part)
    return {"artifactLocation": {"uri": uri}, "region": {"startLine": 1}}


def _uri(origin: Origin) -> str:
    """The file's path from the current folder, which in CI is the repository's root."""
    path = FilePath(origin.file)
    if path.is_absolute() and not path.is_relative_to(FilePath.cwd()):
        return path.as_uri()
    return quote(os.fsencode(FilePath(os.path.relpath(path)).as_posix()))
