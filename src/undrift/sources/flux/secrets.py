"""Finds the secrets among an app's values and patches, and marks them in its objects."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from undrift.model.errors import InputError, UndriftError
from undrift.model.objects import Desired, Object
from undrift.model.paths import Path, scalars, value_at
from undrift.model.scrub.seen import SEEN
from undrift.model.values import values_in
from undrift.model.yaml.reader import read_documents
from undrift.sources.flux.inherited import PublicValues
from undrift.sources.flux.objects import FluxObject, HelmRelease, Kustomization
from undrift.sources.flux.reader import data_of

# A shorter value is looked for only as a whole, as it occurs in other text by chance.
_SHORTEST_PART = 4
_VARIABLE = re.compile(r"\$\{[^}]*\}")
_IDENTITY = {("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace")}


class Secrets(Struct, frozen=True):
    """The texts that Git does not show."""

    values: set[str]
    # The names of list items. Most only say where to write, such as a container's, so they are
    # secret only where they name an item.
    names: set[str] = set()

    def with_values(self, more: Iterable[str]) -> "Secrets":
        return replace(self, values={*self.values, *more})


def release_secrets(app: HelmRelease | None, config: Object, public: PublicValues) -> Secrets:
    """Finds the secrets in a release's values, `config`, and in its post-renderers.

    A value is secret unless a public part of the HelmRelease or of a ConfigMap shows it. That needs
    no Secret to be read, and still holds after a Secret has changed. With no `app`, every value is
    secret. All are noted as seen.
    """
    found: dict[str, str] = {}
    layers, loose, is_all = _layers(app, public) if app else ([], set(), False)
    if not is_all:
        for path, value in scalars(config):
            is_shown = any(value_at(layer, path) == value for layer in layers)
            if _is_text(value) and not is_shown and str(value) not in loose:
                found[".".join(map(str, path))] = str(value)
    SEEN.add({"stringData": found})
    if app is None:
        return Secrets(set(found.values()))
    settings = {
        "postRenderers": list(app.spec.post_renderers),
        "commonMetadata": msgspec.to_builtins(app.spec.common_metadata),
    }
    in_settings = _hidden_settings(app, settings, public)
    return in_settings.with_values((*found.values(), *_substituted(app, config, public)))


def kustomization_secrets(app: Kustomization, public: PublicValues) -> Secrets:
    """The secrets that the app's own spec puts into its objects, other than by variables."""
    settings = {
        "patches": list(app.overrides.patches),
        "images": list(app.overrides.images),
        "commonMetadata": msgspec.to_builtins(app.spec.common_metadata),
    }
    hidden = _hidden_settings(app, settings, public)
    is_any = hidden.values or hidden.names
    return hidden.with_values(public.secrets_given_to(app)) if is_any else hidden


def with_secrets_marked(objects: Iterable[Desired], found: Secrets) -> list[Desired]:
    """Marks each place that holds one of the secrets, as it is or in base64."""
    if not ((secrets := found.values - {""}) or found.names):
        return list(objects)
    # A chart indents the lines of a value, or quotes it.
    lines = (line.strip() for secret in secrets for line in secret.splitlines())
    quoted = (json.dumps(secret)[1:-1] for secret in secrets)
    parts = {part for part in (*secrets, *lines, *quoted) if len(part) >= _SHORTEST_PART}
    parts |= {base64.b64encode(part.encode(errors="replace")).decode() for part in parts}

    def places(manifest: Object) -> Iterator[Path]:
        for path, value in scalars(manifest):
            text = str(value)
            is_secret = text in secrets or (text in found.names and _names_item(path))
            if path not in _IDENTITY and (is_secret or any(p in text for p in parts)):
                yield path

    return [replace(each, sensitive=(*each.sensitive, *places(each.manifest))) for each in objects]


def _hidden_settings(app: FluxObject, settings: Object, public: PublicValues) -> Secrets:
    """The values that these fields of the app's spec write, and that Git does not show.

    All but the names of items are noted as seen.
    """
    hidden: dict[Path, str] = {}
    for field, live in settings.items():
        shown = public.of_spec(app, (field,), live)
        if shown != live:
            known = dict(_written(shown))
            hidden |= {(field, *at): text for at, text in _written(live) if known.get(at) != text}
    found = {".".join(map(str, at)): text for at, text in hidden.items() if not _names_item(at)}
    SEEN.add({"stringData": found})
    # A Kustomization fills in its own variables after it has patched.
    values = {part for value in found.values() for part in _VARIABLE.split(value)}
    return Secrets(values, {text for at, text in hidden.items() if _names_item(at)})


def _written(settings: Any) -> Iterator[tuple[Path, str]]:
    """The values that settings write into objects. What only says where to write is left out."""
    for path, value in scalars(settings):
        if path[-1:] == ("patch",) and isinstance(value, str):
            yield from (((*path, *inner), text) for inner, text in _patched(value))
        elif _is_text(value) and "target" not in path[1:-1]:
            yield path, str(value)


def _patched(patch: str) -> Iterator[tuple[Path, str]]:
    """The values in the text of a strategic merge patch or a JSON patch."""
    try:
        documents = read_documents(patch, "a patch")
    except InputError:
        yield (), patch
        return
    for number, document in enumerate(documents):
        is_json_patch = isinstance(document.value, list)
        for path, value in scalars(document.value):
            is_value = path[1:2] == ("value",) if is_json_patch else path not in _IDENTITY
            if is_value and _is_text(value):
                yield (number, *path), str(value)


def _names_item(path: Path) -> bool:
    """Whether it is the name of an item in a list, such as a container or a variable."""
    return len(path) > 1 and path[-1] == "name" and isinstance(path[-2], int)


def _is_text(value: Any) -> bool:
    """False for a null and a boolean, which are too common to be looked for."""
    return value is not None and not isinstance(value, bool)


def _layers(app: HelmRelease, public: PublicValues) -> tuple[list[Any], set[str], bool]:
    """Gives the public layers of values, and the public values that `targetPath` sets.

    The third result says whether the release has no other values.
    """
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
