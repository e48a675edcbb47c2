"""Tells which values of an object its Kustomization decrypted, or took from a Secret.

A HelmRelease, a Kustomization and their ConfigMaps hold such values unmarked. So the Kustomization
that deploys them is built without its Secrets, and only what that build has too is public.
"""

import contextlib
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from undrift.model.errors import UndriftError
from undrift.model.objects import Desired, Ref, labels_of
from undrift.model.once import Once
from undrift.model.paths import ABSENT, Path, value_at
from undrift.model.scrub.seen import SEEN
from undrift.sources.flux.applied import applied_by
from undrift.sources.flux.building.builder import Build
from undrift.sources.flux.building.variables import Variables, read_variables
from undrift.sources.flux.objects import FluxObject, Kustomization
from undrift.sources.flux.reader import Reader, data_of


class PublicValues:
    """Thread-safe. Where a Kustomization cannot be read or built, nothing of it is public."""

    def __init__(
        self, reader: Reader, build: Callable[[Kustomization, str, Variables], Build]
    ) -> None:
        self.reader, self._build = reader, build
        self._objects = Once[dict[Ref, Desired]]()

    def of_spec(self, app: FluxObject, place: Path, live: Any) -> Any:
        """`live`, which stands at `place` in the app's spec, without its secrets."""
        return self._public(app.identity, app.metadata.labels, ("spec", *place), live)

    def of_config_map(self, namespace: str, name: str) -> dict[str, Any]:
        """Its data without its secrets. Raises UndriftError if it cannot be read."""
        live = self.reader.holder("ConfigMap", namespace, name)
        if live is None:
            return {}
        ref = Ref("", "ConfigMap", namespace, name)
        data = self._public(ref, labels_of(live.body()), ("data",), data_of(live))
        return data if isinstance(data, dict) else {}

    def variables(self, app: Kustomization) -> Variables:
        """The app's variables. Those that are not public are secret too. Raises UndriftError."""
        variables, post_build = read_variables(self.reader, app), app.spec.post_build
        layers = [self.of_spec(app, ("postBuild", "substitute"), post_build.substitute)]
        for holder in post_build.substitute_from:
            if holder.kind == "ConfigMap":
                layers.append(self.of_config_map(app.metadata.namespace, holder.name))
        hidden = {
            name: value
            for name, value in variables.values.items()
            if all(str(value_at(layer, (name,))).replace("\n", "") != value for layer in layers)
        }
        SEEN.add({"stringData": hidden})
        return replace(variables, secret=variables.secret.union(hidden))

    def secrets_given_to(self, app: FluxObject) -> set[str]:
        """The secret variables of the app's own Kustomization, if they can be read."""
        with contextlib.suppress(UndriftError):
            if parent := self.reader.parent(app.metadata.labels):
                variables = self.variables(parent)
                return {variables.values[name] for name in variables.secret}
        return set()

    def _public(self, ref: Ref, labels: dict[str, str], path: Path, live: Any) -> Any:
        try:
            parent = self.reader.parent(labels) if live else None
            if parent is None or not _has_secrets(parent):
                return live
            built = self._objects.get(parent.ref, lambda: self._without_secrets(parent)).get(ref)
        except UndriftError:
            return ABSENT
        if built is None:
            return ABSENT
        return value_at(built.manifest, path) if built.encrypted or built.variables else live

    def _without_secrets(self, app: Kustomization) -> dict[Ref, Desired]:
        """It reads no Secret, so it holds after one has changed or gone."""
        given = app.spec.post_build
        holders = tuple(each for each in given.substitute_from if each.kind != "Secret")
        post_build = replace(given, substitute_from=holders)
        public = replace(app, spec=replace(app.spec, post_build=post_build))
        variables = read_variables(self.reader, public)
        if holders != given.substitute_from:
            variables = replace(variables, always=True)
        build = self._build(app, applied_by(app).revision, variables)
        return {Ref.of(each.manifest): each for each in build.objects}


def _has_secrets(app: Kustomization) -> bool:
    holders = app.spec.post_build.substitute_from
    return app.spec.decryption is not None or any(each.kind == "Secret" for each in holders)
