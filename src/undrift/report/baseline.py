"""An earlier report, whose drift is known and fails no run."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from undrift.model.errors import InputError
from undrift.model.objects import Ref, group_of, identical
from undrift.model.paths import value_at
from undrift.model.reading import read_file
from undrift.model.regex import regex
from undrift.model.report import MASK, Finding, ResourceReport
from undrift.model.yaml.reader import decode_text

_ARGO = "argoproj.io"
_MASKS = regex(rf"{re.escape(MASK)}(?: \(live\))?")
_HOW_TO_SAVE = "save one with `undrift diff ... -o json > baseline.json`"


# These types read format 1. They have only the fields that are matched, and ignore any other.
class _Finding(Struct):
    id: str
    live: Any = None
    manager: str | None = None
    time: str | None = None


class _Resource(Struct, rename="camel"):
    cluster: str
    api_version: str
    kind: str
    name: str
    status: str
    namespace: str | None = None
    findings: tuple[_Finding, ...] = ()


class _Report(Struct):
    version: int
    resources: tuple[_Resource, ...]


class Baseline:
    def __init__(self, data: bytes, name: str) -> None:
        """Parses a JSON report. Raises InputError for anything else."""
        self.name = name
        resources = _parse(data, name).resources
        self.clusters = {resource.cluster for resource in resources}
        self._findings = {f.id: f for resource in resources for f in resource.findings}
        self._statuses = {
            (r.cluster, Ref(group_of(r.api_version), r.kind, r.namespace or "", r.name), r.status)
            for r in resources
        }

    @classmethod
    def load(cls, path: str) -> "Baseline":
        return cls(read_file(path), path)

    def knows(self, resource: ResourceReport, finding: Finding | None, live: Any = None) -> bool:
        """Whether the baseline has this drift. `live` is the finding's live value, unmasked.

        `finding` is None for an object that is Missing or Orphaned.
        """
        if finding is None:
            return (resource.cluster, resource.ref, resource.status) in self._statuses
        earlier = self._findings.get(finding.id)
        if earlier is None:
            return False
        # A masked value cannot show that it has changed, so any later write counts as a change.
        unwritten = (earlier.manager, earlier.time) == (finding.manager, finding.time)
        if resource.ref.is_secret:
            return unwritten and identical(earlier.live, finding.live)
        # A baseline has always matched an Argo CD URL whatever its masked login was.
        return _same(earlier.live, finding.live, live, unwritten, resource.ref.group == _ARGO)


def _same(earlier: Any, shown: Any, live: Any, unwritten: bool, any_login: bool) -> bool:
    """Compares leaf by leaf, since two runs may mask different parts of one value."""
    if isinstance(earlier, dict) and isinstance(shown, dict):
        steps: list[str | int] = list(shown)
        alike = earlier.keys() == shown.keys()
    elif isinstance(earlier, list) and isinstance(shown, list):
        steps, alike = list(range(len(shown))), len(earlier) == len(shown)
    elif identical(earlier, live):
        return True
    elif isinstance(earlier, str) and MASK in earlier:
        if any_login:
            unwritten = unwritten or MASK not in earlier.replace(f"://{MASK}@", "")
        return unwritten and (earlier == shown or _fits(earlier, str(live)))
    else:
        return identical(earlier, shown)
    sides = ([value_at(side, (step,)) for side in (earlier, shown, live)] for step in steps)
    return alike and all(_same(a, b, c, unwritten, any_login) for a, b, c in sides)


def _fits(masked: str, text: str) -> bool:
    """Whether masking some parts of `text` could give `masked`."""
    first, *middle, last = _MASKS.split(masked)
    at = len(first)
    for part in middle:
        if (found := text.find(part, at)) < 0:
            return False
        at = found + len(part)
    return text.startswith(first) and text[at:].endswith(last)


def _parse(data: bytes, name: str) -> _Report:
    text = decode_text(data, name)
    if not text.strip():
        raise InputError(f"the baseline {name} is empty: {_HOW_TO_SAVE}")
    try:
        value = msgspec.json.decode(text)
        version = value.get("version") if isinstance(value, dict) else None
        if isinstance(version, int) and version > 1 and "resources" in value:
            raise InputError(f"the baseline {name} has format {version}: upgrade undrift")
        return msgspec.convert(value, _Report)
    except (msgspec.DecodeError, RecursionError) as error:
        cause = str(error).replace("`", "")
        raise InputError(f"the baseline {name} is not a report ({cause}): {_HOW_TO_SAVE}") from None
