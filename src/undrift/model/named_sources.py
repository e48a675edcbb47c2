"""The `sources` section of `.undrift.yaml`. It covers most of what the source flags can name."""

from pathlib import Path
from typing import Self

from msgspec import Struct
from msgspec.structs import replace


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
    # Globs over Applications and ApplicationSets, as `NAME` or `NAMESPACE/NAME`.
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

    def below(self, folder: Path) -> Self:
        """Returns the same sources, with relative paths resolved against `folder`."""

        def placed(paths: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(path if path == "-" else str(folder / path) for path in paths)

        return replace(
            self,
            files=placed(self.files),
            kustomize=placed(self.kustomize),
            values=placed(self.values),
            chart=self.chart and str(folder / self.chart),
        )
