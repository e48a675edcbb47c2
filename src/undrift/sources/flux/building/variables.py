"""A Kustomization's `postBuild` variables, and their substitution in one object."""

import re

from msgspec import Struct

from undrift.cluster.live import Live
from undrift.model.errors import InputError, RenderError
from undrift.model.objects import Object
from undrift.model.paths import Path, scalars
from undrift.model.scrub.seen import SEEN
from undrift.model.times import parse_time
from undrift.model.yaml.reader import read_one
from undrift.sources.flux.building.envsubst import substitute, variables_in
from undrift.sources.flux.kinds import is_substituted
from undrift.sources.flux.objects import Kustomization
from undrift.sources.flux.reader import Reader

_NAME = re.compile(r"[_A-Za-z]\w*", re.ASCII)


class Substituted(Struct, frozen=True):
    """One object after substitution, as text and as a value."""

    text: str
    manifest: Object
    # The places that a variable filled in, and those of them that a Secret's variable did.
    variables: tuple[Path, ...] = ()
    sensitive: tuple[Path, ...] = ()
    # The variables that it reads, which have no value and no default.
    unset: frozenset[str] = frozenset()


class Variables(Struct, frozen=True):
    values: dict[str, str]
    # The names of those that came from Secrets.
    secret: frozenset[str]
    # With no variable, Flux substitutes nothing unless it is told to.
    always: bool

    def __repr__(self) -> str:
        return f"Variables({sorted(self.values)})"

    def apply(self, text: str, manifest: Object) -> Substituted:
        """Substitutes in `text`, the YAML of `manifest`. Raises RenderError."""
        if not (self.values or self.always) or "$" not in text or not is_substituted(manifest):
            return Substituted(text, manifest)
        title = f"{manifest['kind']}/{manifest['metadata'].get('name')}"
        try:
            filled, unset = substitute(text, self.values)
            value = read_one(filled, title)
        except InputError:
            message = "it is no longer YAML once its variables are filled in: check their values"
            raise RenderError(f"{title}: {message}") from None
        except RenderError as error:
            raise RenderError(f"{title}: {error}") from None
        uses = _uses(manifest)
        sensitive = (path for path, names in uses.items() if names & self.secret)
        return Substituted(filled, value, tuple(uses), tuple(sensitive), frozenset(unset))


def read_variables(reader: Reader, kustomization: Kustomization) -> Variables:
    """Reads the variables. Later ConfigMaps and Secrets win, and inline values win over all.

    Raises UndriftError if one that is not optional is missing.
    """
    post_build, namespace = kustomization.spec.post_build, kustomization.metadata.namespace
    values: dict[str, str] = {}
    secret: set[str] = set()
    for holder in post_build.substitute_from:
        if holder.optional and not reader.holder(holder.kind, namespace, holder.name):
            continue
        data = reader.data(holder.kind, namespace, holder.name, "its variables")
        values |= data
        secret = secret.union(data) if holder.kind == "Secret" else secret.difference(data)
    secret.difference_update(post_build.substitute)
    values = {k: value.replace("\n", "") for k, value in (values | post_build.substitute).items()}
    if invalid := next((name for name in values if not _NAME.fullmatch(name)), None):
        raise RenderError(f'"{invalid}" is not a name for a variable: use letters, digits and _')
    SEEN.add({"stringData": {name: values[name] for name in secret}})
    return Variables(values, frozenset(secret), post_build.substitute_strategy == "Always")


def newer_holder(reader: Reader, kustomization: Kustomization) -> str | None:
    """A ConfigMap or Secret of variables that was written after Flux last built, if any."""
    history, metadata = kustomization.status.history, kustomization.metadata
    built = parse_time(history[0].last_reconciled) if history else None
    for holder in kustomization.spec.post_build.substitute_from:
        live = reader.holder(holder.kind, metadata.namespace, holder.name)
        written = (parse_time(each.get("time")) for each in live.managed_fields()) if live else ()
        last = max(filter(None, written), default=None)
        if live and built and last and (last, _order(live)) > (built, _order(kustomization)):
            return f"the {holder.kind} {holder.name}"
    return None


def _order(obj: Live | Kustomization) -> int:
    """Gives the resource version as a number, to order two writes within one second."""
    version = obj.resource_version if isinstance(obj, Live) else obj.metadata.resource_version
    return int(version) if version.isdecimal() else 0


def _uses(manifest: Object) -> dict[Path, set[str]]:
    """Maps each place to the variables that it reads. One in a key counts for the whole map."""
    found: dict[Path, set[str]] = {}
    for path, value in scalars(manifest):
        for depth, text in enumerate((*path, value)):
            if isinstance(text, str) and "${" in text and (names := variables_in(text)):
                found.setdefault(path[:depth], set()).update(names)
    return found
