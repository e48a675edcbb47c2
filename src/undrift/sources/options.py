"""How the user names desired state."""

from msgspec import Struct


class Sources(Struct, frozen=True, kw_only=True):
    """Any mix of files, kustomizations, Helm releases, and Argo CD's and Flux's apps."""

    # Files, folders, or `-` for standard input.
    files: tuple[str, ...] = ()
    kustomize: tuple[str, ...] = ()
    helm_releases: tuple[str, ...] = ()
    all_helm_releases: bool = False
    # A chart's folder or archive, and its value files, to compare the one named release with.
    chart: str | None = None
    values: tuple[str, ...] = ()
    # Flux's objects, as `NAMESPACE/NAME`.
    kustomizations: tuple[str, ...] = ()
    flux_releases: tuple[str, ...] = ()
    all_flux: bool = False
    # `NAME` or `NAMESPACE/NAME`.
    apps: tuple[str, ...] = ()
    all_apps: bool = False
    projects: tuple[str, ...] = ()
    # A label selector over Applications.
    selector: str = ""
    argocd_namespace: str = "argocd"
    argocd_server: str | None = None
    revision: str | None = None
    checkout: str | None = None
    # `(index, count)`: only the apps whose name hashes to `index`, which counts from 0.
    shard: tuple[int, int] | None = None

    @property
    def names_applications(self) -> bool:
        """A project or selector alone narrows all Applications."""
        return bool(self.apps or self.all_apps or self.projects or self.selector)

    @property
    def names_releases(self) -> bool:
        return bool(self.helm_releases or self.all_helm_releases)
