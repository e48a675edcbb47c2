"""Which of a release's values came from Secrets. Helm's record holds them unmarked."""

import base64
import json
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from undrift.model.errors import UndriftError
from undrift.model.objects import Desired, Object
from undrift.model.paths import Path, scalars, value_at
from undrift.model.scrub.seen import SEEN
from undrift.model.values import values_in
from undrift.sources.flux.inherited import PublicValues
from undrift.sources.flux.objects import HelmRelease
from undrift.sources.flux.reader import data_of

# A shorter value is looked for only as a whole, as it occurs in other text by chance.
_SHORTEST_PART = 4
_IDENTITY = {("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace")}


def secret_values(app: HelmRelease | None, config: Object, public: PublicValues) -> set[str]:
    """The secrets among `config`, the values that a release was made with. All are noted as seen.

    A value counts unless a public part of the HelmRelease or of a ConfigMap shows it. That needs no
    Secret to be read, and still holds after a Secret has changed. With no `app`, each one counts.
    """
    found: dict[str, str] = {}
    layers, loose, is_all = _layers(app, public) if app else ([], set(), False)
    if not is_all:
        for path, value in scalars(config):
            is_shown = any(value_at(layer, path) == value for layer in layers)
            if not (is_shown or value is None or isinstance(value, bool) or str(value) in loose):
                found[".".join(map(str, path))] = str(value)
    SEEN.add({"stringData": found})
    return {*found.values(), *(_substituted(app, config, public) if app else ())}


def with_secrets_marked(objects: Iterable[Desired], secrets: set[str]) -> list[Desired]:
    """Marks each place that holds one of `secrets`, as it is or in base64."""
    if not (secrets := secrets - {""}):
        return list(objects)
    # A chart indents the lines of a value, or quotes it.
    lines = (line.strip() for secret in secrets for line in secret.splitlines())
    quoted = (json.dumps(secret)[1:-1] for secret in secrets)
    parts = {part for part in (*secrets, *lines, *quoted) if len(part) >= _SHORTEST_PART}
    parts |= {base64.b64encode(part.encode(errors="replace")).decode() for part in parts}

    def places(manifest: Object) -> Iterator[Path]:
        for path, value in scalars(manifest):
            text = str(value)
            if path not in _IDENTITY and (text in secrets or any(p in text for p in parts)):
                yield path

    return [replace(each, sensitive=(*each.sensitive, *places(each.manifest))) for each in objects]


def _layers(app: HelmRelease, public: PublicValues) -> tuple[list[Any], set[str], bool]:
    """The public layers, the public values that `targetPath` sets, and whether that is all."""
    namespace, inline = app.metadata.namespace, public.of_spec(app, ("values",), app.spec.values)
    layers, loose, is_all = [inline], set(), inline == app.spec.values
    for reference in app.spec.values_from:
        if reference.kind == "Secret":
            is_all = False
            continue
        try:
            text = public.of_config_map(namespace, reference.name).get(reference.values_key)
            live = public.reader.holder("ConfigMap", namespace, reference.name)
            is_all &= live is None or text == data_of(live).get(reference.values_key)
            if reference.target_path:
                loose.add(str(text).strip("'\""))
            else:
                layers.append(values_in(str(text), reference.name))
        except UndriftError:
            is_all = False
    return layers, loose, is_all


def _substituted(app: HelmRelease, config: Object, public: PublicValues) -> set[str]:
    """The secret variables that the HelmRelease's own Kustomization put into it."""
    spec = app.spec
    given = msgspec.to_builtins(
        [config, spec.values, list(spec.post_renderers), spec.common_metadata]
    )
    texts = [str(value) for _, value in scalars(given)]
    return {each for each in public.secrets_given_to(app) if any(each in text for text in texts)}
