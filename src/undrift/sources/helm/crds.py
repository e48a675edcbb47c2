"""Finds the CRDs that are not as the `crds/` folder of a release's chart has them.

Helm creates those once and never upgrades them. Releases share them, and a live one may be the
newer, so a difference is a note and nothing to heal.
"""

from collections.abc import Iterator

from undrift.cluster.base import Cluster
from undrift.cluster.resources import CRDS
from undrift.compare.canonical import canonical
from undrift.compare.schema import UNKNOWN_KIND, builtin_shape
from undrift.model.errors import UndriftError
from undrift.model.objects import Object, identical
from undrift.model.paths import value_at
from undrift.model.yaml.reader import decode_text, read_documents
from undrift.render.output import read_objects
from undrift.sources.helm_records import Chart


def crd_notes(cluster: Cluster, chart: Chart) -> Iterator[str]:
    try:
        declared = dict(_declared(chart))
    except UndriftError as error:
        yield f"its chart's CRDs were not compared: {error}"
        return
    if not declared:
        return
    reading = cluster.read(CRDS, [("", name) for name in declared])
    if reading.failures:
        yield f"its chart's CRDs were not all compared: {next(iter(reading.failures.values()))}"
    for (_, name), live in sorted(reading.objects.items()):
        file, manifest = declared[name]
        if not identical(_versions(manifest), _versions(live.body())):
            yield (
                f"the CRD {name} differs from the chart's {file}, which helm upgrade never "
                "applies: if the chart's is the newer, apply it with kubectl"
            )


def _declared(chart: Chart) -> Iterator[tuple[str, tuple[str, Object]]]:
    for file in chart.files or ():
        if file.name.startswith("crds/") and file.name.endswith((".yaml", ".yml", ".json")):
            documents = read_documents(decode_text(file.data or b"", file.name), file.name)
            for manifest in (d.manifest for d in read_objects(documents, file.name).objects):
                if (manifest["apiVersion"], manifest["kind"]) == (CRDS.api_version, CRDS.kind):
                    yield manifest["metadata"]["name"], (file.name, manifest)


def _versions(crd: Object) -> object:
    shape = builtin_shape(CRDS.api_version, CRDS.kind) or UNKNOWN_KIND
    return value_at(canonical(crd, shape), ("spec", "versions"))
