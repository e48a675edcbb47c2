"""One entry of an Application's `source` or `sources`. Fields that are not listed are ignored."""

from typing import Any

from msgspec import field

from undrift.fetch.fetcher import Remote
from undrift.model.blocks import Block

NEEDS_SERVER = (
    "it uses a config management plugin, which only Argo CD can run: pass --argocd-server URL"
)


class Parameter(Block, frozen=True):
    name: str = ""
    value: str = ""
    force_string: bool = False


class FileParameter(Block, frozen=True):
    name: str = ""
    path: str = ""


class Helm(Block, frozen=True):
    release_name: str = ""
    namespace: str = ""
    kube_version: str = ""
    api_versions: tuple[str, ...] = ()
    value_files: tuple[str, ...] = ()
    ignore_missing_value_files: bool = False
    values: str = ""
    values_object: dict[str, Any] | None = None
    parameters: tuple[Parameter, ...] = ()
    file_parameters: tuple[FileParameter, ...] = ()
    skip_crds: bool = False
    skip_tests: bool = False
    skip_schema_validation: bool = False
    pass_credentials: bool = False
    version: str = ""


class Replicas(Block, frozen=True):
    name: str = ""
    count: int | str = 0


class Kustomize(Block, frozen=True):
    name_prefix: str = ""
    name_suffix: str = ""
    images: tuple[str, ...] = ()
    replicas: tuple[Replicas, ...] = ()
    common_labels: dict[str, str] = field(default_factory=dict)
    force_common_labels: bool = False
    label_without_selector: bool = False
    label_include_templates: bool = False
    common_annotations: dict[str, str] = field(default_factory=dict)
    force_common_annotations: bool = False
    common_annotations_envsubst: bool = False
    namespace: str = ""
    patches: tuple[dict[str, Any], ...] = ()
    components: tuple[str, ...] = ()
    ignore_missing_components: bool = False
    kube_version: str = ""
    api_versions: tuple[str, ...] = ()
    version: str = ""


class Variable(Block, frozen=True):
    name: str = ""
    value: str = ""
    code: bool = False


class Jsonnet(Block, frozen=True):
    ext_vars: tuple[Variable, ...] = ()
    tlas: tuple[Variable, ...] = ()
    libs: tuple[str, ...] = ()


class Directory(Block, frozen=True):
    recurse: bool = False
    include: str = ""
    exclude: str = ""
    disable_extension_filter: bool = False
    jsonnet: Jsonnet = Jsonnet()


class Source(Block, frozen=True):
    """One source of an Application.

    An empty `helm`, `kustomize` or `directory` is the same as none, as in Argo CD.
    """

    repo_url: str = field(default="", name="repoURL")
    path: str = ""
    chart: str = ""
    target_revision: str = ""
    tag_prefix: str = ""
    ref: str = ""
    helm: Helm = field(default_factory=Helm)
    kustomize: Kustomize = field(default_factory=Kustomize)
    directory: Directory = Directory()
    plugin: dict[str, Any] | None = None

    def remote(self, revision: str) -> Remote:
        address, passes = self.repo_url, self.helm.pass_credentials
        if address.startswith("oci://"):  # Argo CD takes the address as it is, and ignores `chart`.
            return Remote("artifact", address, revision)
        if self.chart:
            return Remote("chart", address, revision, self.chart, pass_credentials=passes)
        return Remote("git", address, revision, tag_prefix=self.tag_prefix)

    @property
    def is_git(self) -> bool:
        return self.remote("").type == "git"

    @property
    def only_lends_files(self) -> bool:
        return bool(self.ref and not self.path and not self.chart)
