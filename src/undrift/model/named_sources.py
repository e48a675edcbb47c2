"""The sources that `.undrift.yaml` may name, which are most of those that flags may."""

from msgspec import Struct

# The fields that hold paths. In a policy file they start from that file's folder.
PATH_FIELDS = ("files", "kustomize", "chart", "values")


class NamedSources(Struct, frozen=True, kw_only=True, rename="camel", forbid_unknown_fields=True):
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
    # Applications, and the ApplicationSets that own some, as `NAME` or `NAMESPACE/NAME`. Globs.
    apps: tuple[str, ...] = ()
    appsets: tuple[str, ...] = ()
    all_apps: bool = False
    projects: tuple[str, ...] = ()
    # A label selector over Applications.
    selector: str = ""
    # Also the Applications that the chosen ones generate.
    recursive: bool = False
    # Globs over the names that reports give to the apps of any tool.
    exclude_apps: tuple[str, ...] = ()
    argocd_namespace: str = "argocd"
