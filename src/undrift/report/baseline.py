"""An earlier report, whose drift is known and fails no run."""

from typing import Any

import msgspec
from msgspec import Struct

from undrift.model.errors import InputError
from undrift.model.objects import Ref, group_of, identical
from undrift.model.reading import read_file
from undrift.model.report import Finding, ResourceReport
from undrift.model.yaml.reader import decode_text

_HOW_TO_SAVE = "save one with `undrift diff ... -o json > baseline.json`"


# These read format 1 for good. They name only what is matched, so no added field can break them.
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
        """Raises InputError for anything but a report."""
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

    def knows(self, resource: ResourceReport, finding: Finding | None) -> bool:
        """`finding` is None for an object that is Missing or Orphaned."""
        if finding is None:
            return (resource.cluster, resource.ref, resource.status) in self._statuses
        earlier = self._findings.get(finding.id)
        if earlier is None or not identical(earlier.live, finding.live):
            return False
        # A masked value cannot show that it has changed, so any later write counts as a change.
        unwritten = (earlier.manager, earlier.time) == (finding.manager, finding.time)
        return unwritten or not resource.ref.is_secret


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
