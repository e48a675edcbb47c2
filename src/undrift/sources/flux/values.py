"""Which of a release's values came from Secrets. Helm's record holds them unmarked."""

import base64
import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from undrift.model.errors import UndriftError
from undrift.model.objects import Desired, Object
from undrift.model.paths import Path, scalars, value_at
from undrift.model.scrub.seen import SEEN
from undrift.model.values import values_in
from undrift.sources.flux.building.variables import read_variables
from undrift.sources.flux.kinds import KUSTOMIZATION
from undrift.sources.flux.objects import HelmRelease, Kustomization
from undrift.sources.flux.reader import Reader

# A shorter value is looked for only as a whole, as it occurs in other text by chance.
_SHORTEST_PART = 4
_IDENTITY = {("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace")}


def secret_values(app: HelmRelease, config: Object, reader: Reader) -> set[str]:
    """The secrets among `config`, the values that a release was made with. All are noted as seen.

    A value counts unless the HelmRelease or a ConfigMap shows it. That needs no Secret to be read,
    and still holds after a Secret has changed.
    """
    found: dict[str, str] = {}
    if any(reference.kind == "Secret" for reference in app.spec.values_from):
        layers, loose = _public(app, reader)
        for path, value in scalars(config):
            is_shown = any(value_at(layer, path) == value for layer in layers)
            if not (is_shown or value is None or isinstance(value, bool) or str(value) in loose):
                found[".".join(map(str, path))] = str(value)
    SEEN.add({"stringData": found})
    return {*found.values(), *_substituted(app, reader)} - {""}


def with_secrets_marked(objects: Iterable[Desired], secrets: set[str]) -> list[Desired]:
    """Marks each place that holds one of `secrets`, as it is or in base64."""
    if not secrets:
        return list(objects)
    parts = {secret for secret in secrets if len(secret) >= _SHORTEST_PART}
    parts |= {base64.b64encode(part.encode(errors="replace")).decode() for part in parts}

    def places(manifest: Object) -> Iterator[Path]:
        for path, value in scalars(manifest):
            text = str(value)
            if path not in _IDENTITY and (text in secrets or any(p in text for p in parts)):
                yield path

    return [replace(each, sensitive=tuple(places(each.manifest))) for each in objects]


def _public(app: HelmRelease, reader: Reader) -> tuple[list[Any], set[str]]:
    """The layers of values that are no secret, and the single values that `targetPath` sets."""
    layers, loose = [app.spec.values], set()
    for reference in app.spec.values_from:
        with contextlib.suppress(UndriftError):
            if reference.kind == "ConfigMap":
                data = reader.data("ConfigMap", app.metadata.namespace, reference.name, "values")
                text = data.get(reference.values_key, "")
                if reference.target_path:
                    loose.add(text.strip("'\""))
                else:
                    layers.append(values_in(text, reference.name))
    return layers, loose


def _substituted(app: HelmRelease, reader: Reader) -> set[str]:
    """The secret variables that the HelmRelease's own Kustomization put into its values."""
    with contextlib.suppress(UndriftError):
        if parent := parent_of(app, reader):
            variables = read_variables(reader, parent)
            inline = [str(value) for _, value in scalars(app.spec.values)]
            secrets = (variables.values[name] for name in variables.secret)
            return {secret for secret in secrets if any(secret in text for text in inline)}
    return set()


def parent_of(app: HelmRelease, reader: Reader) -> Kustomization | None:
    """The Kustomization that deploys the HelmRelease itself. Raises UndriftError."""
    owner = KUSTOMIZATION.owner({"metadata": {"labels": app.metadata.labels}})
    parent = reader.app(KUSTOMIZATION, *owner) if owner else None
    return parent if isinstance(parent, Kustomization) else None
