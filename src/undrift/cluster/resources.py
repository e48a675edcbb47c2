"""The kinds that a cluster serves."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

READ_VERBS = frozenset({"get", "list"})


class Resource(Struct, frozen=True):
    """One kind at one API version."""

    group: str
    version: str
    kind: str
    plural: str
    namespaced: bool
    verbs: frozenset[str] = frozenset()
    # The singular and kubectl's short names.
    aliases: tuple[str, ...] = ()

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version


class Discovery:
    """Looks up resources, which are given with each group's preferred version first."""

    def __init__(
        self,
        resources: Iterable[Resource],
        failures: Mapping[str, str] | None = None,
    ) -> None:
        self._versions: dict[tuple[str, str], list[Resource]] = {}
        for resource in resources:
            self._versions.setdefault((resource.group, resource.kind), []).append(resource)
        # Why each of these apiVersions could not be discovered, as with a broken APIService.
        self.failures: Mapping[str, str] = failures or {}

    def versions(self, group: str, kind: str) -> list[Resource]:
        """Every served version of a kind, the preferred one first."""
        return self._versions.get((group, kind), [])

    def find(self, api_version: str, kind: str) -> Resource | None:
        group, _, version = api_version.rpartition("/")
        return next((r for r in self.versions(group, kind) if r.version == version), None)

    def preferred(self) -> list[Resource]:
        """Each kind once, at its preferred version."""
        return [versions[0] for versions in self._versions.values()]

    def resolve(self, name: str) -> Resource | None:
        """The kind that kubectl would take `deploy`, `Deployment` or `deployments.apps` for."""
        word, _, suffix = name.lower().partition(".")
        for versions in self._versions.values():
            for r in versions:
                named = word in (r.kind.lower(), r.plural, *r.aliases)
                if named and suffix in ("", r.group, f"{r.version}.{r.group}"):
                    return r
        return None


CRDS = Resource(
    "apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions", False
)
SECRETS = Resource("", "v1", "Secret", "secrets", True)
CONFIG_MAPS = Resource("", "v1", "ConfigMap", "configmaps", True)
NAMESPACES = Resource("", "v1", "Namespace", "namespaces", False)
LEASES = Resource("coordination.k8s.io", "v1", "Lease", "leases", True)
