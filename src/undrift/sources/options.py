"""How the user names desired state."""

from undrift.model.named_sources import NamedSources


class Sources(NamedSources, frozen=True, kw_only=True):
    """Any mix of files, kustomizations, Helm releases, and Argo CD's and Flux's apps."""

    # No policy file may set this, since Argo CD's token is sent there.
    argocd_server: str | None = None
    revision: str | None = None
    checkout: str | None = None
    # `(index, count)`: only the apps whose name hashes to `index`, which counts from 0.
    shard: tuple[int, int] | None = None

    @property
    def names_applications(self) -> bool:
        """Whether any flag chooses Applications. A project or a selector alone is enough."""
        return bool(self.apps or self.appsets or self.all_apps or self.projects or self.selector)

    @property
    def names_releases(self) -> bool:
        return bool(self.helm_releases or self.all_helm_releases)
