"""What a tool is given to render one source."""

from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import Struct

from undrift.fetch.checkout import Checkout
from undrift.fetch.fetcher import Fetcher
from undrift.model.regex import regex
from undrift.render.programs import HelmFinder
from undrift.render.result import Capabilities
from undrift.sources.argocd.repo_server.source import Source
from undrift.tools.redact import without_userinfo

_VARIABLE = regex(r"\$(?:\{([^}]*)\}|([*#$@!?0-9-])|([A-Za-z0-9_]+))")


class ToolSettings(Struct, frozen=True):
    """How one Argo CD renders: its version, and what its ConfigMaps say."""

    # Of helm, kustomize and jsonnet.
    disabled: tuple[str, ...] = ()
    kustomize_options: tuple[str, ...] = ()
    value_file_schemes: tuple[str, ...] = ("https", "http")
    submodules: bool = True
    # Major and minor. None stands for the newest.
    argocd_version: tuple[int, int] | None = None

    def is_before(self, major: int, minor: int) -> bool:
        return self.argocd_version is not None and self.argocd_version < (major, minor)

    @property
    def helm_major(self) -> int:
        """The version of the Helm that this Argo CD ships."""
        return 3 if self.is_before(3, 5) else 4


class Identity(Struct, frozen=True):
    """The Application, as far as a render can tell."""

    name: str
    instance: str
    project: str
    namespace: str


class Job(Struct, frozen=True, kw_only=True):
    """One source, with its files at hand."""

    app: Identity
    source: Source
    revision: str
    checkout: Checkout
    # The files of the sources that have a `ref`, fetched when first asked for.
    refs: Mapping[str, Callable[[], Checkout]]
    capabilities: Capabilities
    settings: ToolSettings
    fetcher: Fetcher
    helm: HelmFinder

    @property
    def folder(self) -> Path:
        is_chart = self.source.remote("").type == "chart"
        return self.checkout.locate("" if is_chart else self.source.path)

    @property
    def folder_name(self) -> str:
        return self.checkout.name(self.folder)

    def capabilities_with(self, version: str, api_versions: tuple[str, ...]) -> Capabilities:
        """What the source says of the cluster, or else what the cluster says of itself."""
        own = self.capabilities
        return Capabilities(version or own.version, api_versions or own.api_versions)

    def expand(self, text: str) -> str:
        """Puts in Argo CD's build variables. Any other name gives nothing, and `$$` gives `$`."""
        if "$" not in text:
            return text
        values = {
            "NAME": self.app.instance,
            "NAMESPACE": self.app.namespace,
            "PROJECT_NAME": self.app.project,
            "REVISION": self.revision,
            "REVISION_SHORT": self.revision[:7],
            "REVISION_SHORT_8": self.revision[:8],
            "SOURCE_PATH": self.source.path,
            "SOURCE_REPO_URL": without_userinfo(self.source.repo_url),
            "SOURCE_TARGET_REVISION": self.source.target_revision,
        }
        known = {f"ARGOCD_APP_{name}": value for name, value in values.items()} | {"$": "$"}
        return _VARIABLE.sub(lambda found: known.get(found[1] or found[2] or found[3], ""), text)
