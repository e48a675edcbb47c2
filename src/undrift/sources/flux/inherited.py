"""Tells which values of an object a Kustomization above it decrypted, or took from a Secret.

A HelmRelease, a Kustomization and their ConfigMaps hold such values unmarked. So the Kustomization
that deploys them is built without its secrets, and only what that build has too is public. Its
secrets include those that its own parent gave it, and so on up to the root.
"""

import contextlib
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from undrift.fetch.cache import key_of
from undrift.model.errors import UndriftError
from undrift.model.objects import Desired, Ref, labels_of
from undrift.model.once import Once
from undrift.model.paths import ABSENT, Path, value_at
from undrift.model.scrub.seen import SEEN
from undrift.sources.app import AppRef
from undrift.sources.flux.applied import applied_by
from undrift.sources.flux.building.builder import Build
from undrift.sources.flux.building.variables import Variables, read_variables
from undrift.sources.flux.objects import FluxObject, Kustomization, Overrides
from undrift.sources.flux.reader import Reader, data_of

# The Kustomizations that wait for an answer about their parents. Flux's own is its own parent.
_Waiting = frozenset[AppRef]
_NOBODY: _Waiting = frozenset()


class Builder(Protocol):
    """Builds a Kustomization at a revision. Only with `keep` may it cache the output."""

    def __call__(
        self, app: Kustomization, revision: str, variables: Variables, *, keep: bool
    ) -> Build: ...


class _PublicBuild(Struct, frozen=True):
    objects: dict[Ref, Desired]
    # A patch or an image that holds a secret was left out, so any live object may differ.
    lacks_overrides: bool


class PublicValues:
    """Finds the public parts of Flux's objects. It is thread-safe.

    If a Kustomization cannot be read or built, nothing that it deploys is public.
    """

    def __init__(self, reader: Reader, build: Builder) -> None:
        self.reader, self._build = reader, build
        self._by_parent, self._by_input = Once[_PublicBuild | None](), Once[dict[Ref, Desired]]()

    def of_spec(self, app: FluxObject, place: Path, live: Any, waiting: _Waiting = _NOBODY) -> Any:
        """`live`, which stands at `place` in the app's spec, without its secrets."""
        return self._public(app.identity, app.metadata.labels, ("spec", *place), live, waiting)

    def of_config_map(
        self, namespace: str, name: str, waiting: _Waiting = _NOBODY
    ) -> dict[str, Any]:
        """Its data without its secrets. Raises UndriftError if it cannot be read."""
        live = self.reader.holder("ConfigMap", namespace, name)
        if live is None:
            return {}
        ref = Ref("", "ConfigMap", namespace, name)
        data = self._public(ref, labels_of(live.body()), ("data",), data_of(live), waiting)
        return data if isinstance(data, dict) else {}

    def overrides(self, app: Kustomization, waiting: _Waiting = _NOBODY) -> Overrides:
        """The app's overrides, without each patch and each image that holds a secret."""

        def public(field: str) -> tuple[Any, ...]:
            entries = list(getattr(app.overrides, field))
            shown = self.of_spec(app, (field,), entries, waiting)
            return tuple(each for each in entries if isinstance(shown, list) and each in shown)

        return replace(app.overrides, patches=public("patches"), images=public("images"))

    def variables(self, app: Kustomization) -> Variables:
        """The app's variables. Those that are not public are secret too. Raises UndriftError."""
        variables = read_variables(self.reader, app)
        hidden = self._hidden(app, variables, _NOBODY)
        SEEN.add({"stringData": {name: variables.values[name] for name in hidden}})
        return replace(variables, secret=variables.secret | hidden)

    def secrets_given_to(self, app: FluxObject) -> set[str]:
        """The secret variables of the app's own Kustomization, if they can be read."""
        with contextlib.suppress(UndriftError):
            if parent := self.reader.parent(app.metadata.labels):
                variables = self.variables(parent)
                return {variables.values[name] for name in variables.secret}
        return set()

    def _hidden(self, app: Kustomization, variables: Variables, waiting: _Waiting) -> set[str]:
        """The names of the variables whose values no public part of the app's inputs shows."""
        post_build = app.spec.post_build
        layers = [self.of_spec(app, ("postBuild", "substitute"), post_build.substitute, waiting)]
        for holder in post_build.substitute_from:
            if holder.kind == "ConfigMap":
                layers.append(self.of_config_map(app.metadata.namespace, holder.name, waiting))
        return {
            name
            for name, value in variables.values.items()
            if all(str(value_at(layer, (name,))).replace("\n", "") != value for layer in layers)
        }

    def _public(
        self, ref: Ref, labels: dict[str, str], path: Path, live: Any, waiting: _Waiting
    ) -> Any:
        try:
            parent = self.reader.parent(labels) if live else None
            if parent is None:
                return live
            build = self._by_parent.get(
                (parent.ref, waiting), lambda: self._without_secrets(parent, waiting)
            )
        except UndriftError:
            return ABSENT
        if build is None:
            return live
        if (built := build.objects.get(ref)) is None:
            return ABSENT
        may_differ = built.encrypted or built.variables or build.lacks_overrides
        return value_at(built.manifest, path) if may_differ else live

    def _without_secrets(self, app: Kustomization, waiting: _Waiting) -> _PublicBuild | None:
        """Builds the app from what is public. None if it has no secrets to leave out.

        It reads no Secret, so the answer holds after one has changed or gone.
        """
        given = app.spec.post_build
        holders = tuple(each for each in given.substitute_from if each.kind != "Secret")
        spec = replace(app.spec, post_build=replace(given, substitute_from=holders))
        variables = read_variables(self.reader, replace(app, spec=spec))
        # An app that is its own ancestor is first built as it is, to learn what it gives itself.
        is_traced = app.ref not in waiting
        overrides = self.overrides(app, waiting | {app.ref}) if is_traced else app.overrides
        hidden = self._hidden(app, variables, waiting | {app.ref}) if is_traced else set()
        lacks_overrides = overrides != app.overrides
        if hidden or holders != given.substitute_from:
            values = {k: value for k, value in variables.values.items() if k not in hidden}
            variables = replace(variables, values=values, always=True)
        elif app.spec.decryption is None and not lacks_overrides:
            return None
        keep = is_traced or not (overrides.patches or overrides.images)

        def objects() -> dict[Ref, Desired]:
            public = replace(app, overrides=overrides)
            build = self._build(public, applied_by(app).revision, variables, keep=keep)
            return {Ref.of(each.manifest): each for each in build.objects}

        key = key_of(app.ref, overrides, variables.values)
        return _PublicBuild(self._by_input.get(key, objects), lacks_overrides)
