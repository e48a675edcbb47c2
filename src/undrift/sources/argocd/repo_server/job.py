"""What a tool is given to render one source, and what it gives back."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from undrift.fetch.checkout import Checkout
from undrift.fetch.fetcher import Fetcher
from undrift.model.objects import Desired, Object, Ref
from undrift.sources.argocd.repo_server.source import Source
from undrift.tools.redact import without_userinfo

Tool = Literal["directory", "helm", "kustomize"]

_VARIABLE = re.compile(r"\$(?:\{([^}]*)\}|([*#$@!?0-9-])|([A-Za-z0-9_]+))")
# Version managers need the home folder and their own variables to find a program.
_INHERITED = re.compile(
    r"PATH|HOME|TMPDIR|SSL_CERT_(FILE|DIR)|(?i:(https?|no)_proxy)|(XDG|ASDF|MISE|AQUA)_.*"
)


class Capabilities(Struct, frozen=True):
    """What a chart may learn about its cluster."""

    version: str
    api_versions: tuple[str, ...]


class ToolSettings(Struct, frozen=True):
    """What argocd-cm says about rendering."""

    # Of helm, kustomize and jsonnet.
    disabled: tuple[str, ...] = ()
    kustomize_options: tuple[str, ...] = ()
    value_file_schemes: tuple[str, ...] = ("https", "http")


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
    # Helm values to try, which rank just above the inline ones.
    extra_values: Object | None = None

    @property
    def folder(self) -> Path:
        return self.checkout.locate("" if self.source.chart else self.source.path)

    @property
    def folder_name(self) -> str:
        return self.checkout.name(self.folder)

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

    def tool_environment(self) -> dict[str, str]:
        """None of the user's credentials, clusters or Helm plugins, and no way to use git."""
        home = str(self.fetcher.folder())
        return {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)} | {
            "HELM_CONFIG_HOME": home,
            "HELM_CACHE_HOME": home,
            "HELM_DATA_HOME": home,
            "DOCKER_CONFIG": home,
            "KUBECONFIG": os.devnull,
            "GIT_ALLOW_PROTOCOL": "none",
            "TZ": "UTC",
        }


class Rendered(Struct, frozen=True):
    """The objects of one source. Hooks are still among them."""

    objects: tuple[Desired, ...] = ()
    # Objects that were left out because each render names them differently.
    unnamed: tuple[Ref, ...] = ()
    # Files that were left out as Argo CD leaves them out, though they look like manifests.
    skipped: tuple[str, ...] = ()
    # Whether the result depends on the cluster's capabilities.
    asked_cluster: bool = False
    # False if the tool itself fetched something that may change.
    repeatable: bool = True
