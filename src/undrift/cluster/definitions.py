"""Reads a CustomResourceDefinition as an API server would, for use with a snapshot."""

import msgspec
from msgspec import Struct

from undrift.cluster.resources import READ_VERBS, Resource
from undrift.model.objects import Object
from undrift.model.regex import regex

_VERSION = regex(r"v(\d{1,9})(?:(alpha|beta)(\d{1,9}))?")
_STABILITY = {None: 0, "beta": 1, "alpha": 2}


class _Names(Struct, rename="camel"):
    kind: str
    plural: str
    singular: str = ""
    short_names: tuple[str, ...] = ()


class _Version(Struct, rename="camel"):
    name: str
    served: bool = True
    deprecated: bool = False
    deprecation_warning: str | None = None


class Definition(Struct):
    """The `spec` of a CRD."""

    group: str
    names: _Names
    versions: list[_Version]
    scope: str = "Namespaced"

    @classmethod
    def of(cls, crd: Object) -> "Definition | None":
        """Parses a CRD, or gives None for one that no server would serve."""
        try:
            return msgspec.convert(crd.get("spec"), cls)
        except msgspec.ValidationError:
            return None

    def resources(self) -> list[Resource]:
        """The resources that the CRD serves, with the preferred version first."""
        names, namespaced = self.names, self.scope == "Namespaced"
        aliases = (names.singular or names.kind.lower(), *names.short_names)
        return [
            Resource(self.group, v.name, names.kind, names.plural, namespaced, READ_VERBS, aliases)
            for v in self._served()
        ]

    def warnings(self, version: str) -> tuple[str, ...]:
        served = self._served()
        at = next((i for i, v in enumerate(served) if v.name == version and v.deprecated), None)
        if at is None:
            return ()
        if (own := served[at].deprecation_warning) is not None:
            return (own,) if own else ()
        text = f"{self.group}/{version} {self.names.kind} is deprecated"
        newer = next((v.name for v in served[:at] if not v.deprecated), None)
        return (f"{text}; use {self.group}/{newer} {self.names.kind}" if newer else text,)

    def _served(self) -> list[_Version]:
        return sorted((v for v in self.versions if v.served), key=lambda v: _priority(v.name))


def _priority(version: str) -> tuple[int, int, int, str]:
    """Kubernetes' order: v2, v1, v2beta1, v1beta2, v1alpha1, then all else by name."""
    match = _VERSION.fullmatch(version)
    if match is None:
        return len(_STABILITY), 0, 0, version
    return _STABILITY[match[2]], -int(match[1]), -int(match[3] or 0), version
