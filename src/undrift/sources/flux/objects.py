"""The parts of Flux's objects that undrift reads, as typed values."""

from typing import Any, ClassVar, Literal

from msgspec import field

from undrift.model.blocks import Block, typed
from undrift.model.objects import Object, Ref
from undrift.sources.app import AppRef
from undrift.sources.flux.kinds import HELM_RELEASE, KUSTOMIZATION, AppKind

_RBAC = "rbac.authorization.k8s.io"


class Metadata(Block, frozen=True, kw_only=True):
    name: str
    namespace: str = ""
    uid: str = ""
    generation: int = 0
    resource_version: str = ""
    deletion_timestamp: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    annotations: dict[str, str] = field(default_factory=dict)


class Reference(Block, frozen=True, kw_only=True):
    """Names another object, by default in the same namespace."""

    name: str
    kind: str = ""
    namespace: str = ""
    key: str = ""
    optional: bool = False


class Selector(Block, frozen=True, kw_only=True):
    """Selects objects. Its first five fields are regular expressions."""

    group: str = ""
    version: str = ""
    kind: str = ""
    namespace: str = ""
    name: str = ""
    label_selector: str = ""
    annotation_selector: str = ""


class Ignore(Block, frozen=True, kw_only=True):
    paths: tuple[str, ...] = ()
    target: Selector = Selector()


class KubeConfig(Block, frozen=True, kw_only=True):
    secret_ref: Reference | None = None
    config_map_ref: Reference | None = None


class Condition(Block, frozen=True, kw_only=True):
    type: str = ""
    status: str = ""
    reason: str = ""
    observed_generation: int = 0


class _Entry(Block, frozen=True, kw_only=True):
    id: str


class _Inventory(Block, frozen=True, kw_only=True):
    entries: tuple[_Entry, ...] | None = None


class AppSpec(Block, frozen=True, kw_only=True):
    suspend: bool = False
    service_account_name: str = ""
    target_namespace: str = ""
    kube_config: KubeConfig | None = None


class Status(Block, frozen=True, kw_only=True):
    observed_generation: int = 0
    conditions: tuple[Condition, ...] = ()
    inventory: _Inventory | None = None

    def condition(self, name: str) -> Condition:
        """Gives the condition of that type, or an empty one."""
        return next((each for each in self.conditions if each.type == name), Condition())

    def listed(self) -> frozenset[Ref]:
        """The objects in the inventory."""
        entries = self.inventory and self.inventory.entries
        return frozenset(_inventory_ref(entry.id) for entry in entries or ())


def _inventory_ref(text: str) -> Ref:
    """Reads `NAMESPACE_NAME_GROUP_KIND`. Only the name may hold an underscore."""
    namespace, _, rest = text.partition("_")
    rest, _, kind = rest.rpartition("_")
    name, _, group = rest.rpartition("_")
    return Ref(group, kind, namespace, name.replace("__", ":") if group == _RBAC else name)


class FluxObject(Block, frozen=True, kw_only=True):
    """What a Kustomization and a HelmRelease have in common."""

    KIND: ClassVar[AppKind]

    api_version: str
    metadata: Metadata
    spec: AppSpec = AppSpec()
    status: Status = Status()

    @property
    def ref(self) -> AppRef:
        return self.KIND.app_ref(self.metadata.namespace, self.metadata.name)

    @property
    def identity(self) -> Ref:
        return Ref(self.KIND.group, self.KIND.kind, self.metadata.namespace, self.metadata.name)

    @property
    def reverts(self) -> bool:
        """Whether Flux restores the declared fields at each reconcile."""
        return not self.spec.suspend


class CommonMetadata(Block, frozen=True, kw_only=True):
    labels: dict[str, str] = field(default_factory=dict)
    annotations: dict[str, str] = field(default_factory=dict)


class PostBuild(Block, frozen=True, kw_only=True):
    substitute: dict[str, str] = field(default_factory=dict)
    substitute_from: tuple[Reference, ...] = ()
    substitute_strategy: str = ""


class Overrides(Block, frozen=True, kw_only=True):
    """All that a Kustomization contributes to the run of kustomize."""

    path: str = ""
    target_namespace: str = ""
    name_prefix: str = ""
    name_suffix: str = ""
    patches: tuple[dict[str, Any], ...] = ()
    images: tuple[dict[str, str], ...] = ()
    components: tuple[str, ...] = ()
    ignore_missing_components: bool = False
    build_metadata: tuple[str, ...] = ()


class KustomizationSpec(AppSpec, frozen=True, kw_only=True):
    source_ref: Reference
    prune: bool = False
    ignore: tuple[Ignore, ...] = ()
    common_metadata: CommonMetadata = CommonMetadata()
    post_build: PostBuild = PostBuild()
    decryption: dict[str, Any] | None = None


class Reconcile(Block, frozen=True, kw_only=True):
    """One build that Flux went on to apply."""

    digest: str = ""
    last_reconciled: str = ""
    last_reconciled_status: str = ""
    metadata: dict[str, str] = field(default_factory=dict)


class KustomizationStatus(Status, frozen=True, kw_only=True):
    last_applied_revision: str = ""
    last_attempted_revision: str = ""
    # Newest first. Flux keeps it since 2.7.
    history: tuple[Reconcile, ...] = ()


class Kustomization(FluxObject, frozen=True, kw_only=True):
    KIND = KUSTOMIZATION

    spec: KustomizationSpec
    status: KustomizationStatus = KustomizationStatus()
    overrides: Overrides = Overrides()


class DriftDetection(Block, frozen=True, kw_only=True):
    mode: str = "disabled"
    ignore: tuple[Ignore, ...] = ()


class ValuesReference(Block, frozen=True, kw_only=True):
    kind: Literal["ConfigMap", "Secret"]
    name: str
    values_key: str = "values.yaml"
    target_path: str = ""


class HelmReleaseSpec(AppSpec, frozen=True, kw_only=True):
    storage_namespace: str = ""
    drift_detection: DriftDetection = DriftDetection()
    values: dict[str, Any] = field(default_factory=dict)
    values_from: tuple[ValuesReference, ...] = ()
    chart: dict[str, Any] = field(default_factory=dict)
    chart_ref: Reference | None = None
    post_renderers: tuple[dict[str, Any], ...] = ()
    common_metadata: CommonMetadata = CommonMetadata()


class Release(Block, frozen=True, kw_only=True):
    """One revision that Flux made. `namespace` is where its objects go."""

    name: str
    namespace: str
    version: int
    status: str
    config_digest: str = ""


class HelmReleaseStatus(Status, frozen=True, kw_only=True):
    storage_namespace: str = ""
    history: tuple[Release, ...] = ()
    last_attempted_generation: int = 0
    last_attempted_config_digest: str = ""


class HelmRelease(FluxObject, frozen=True, kw_only=True):
    KIND = HELM_RELEASE

    spec: HelmReleaseSpec = HelmReleaseSpec()
    status: HelmReleaseStatus = HelmReleaseStatus()

    @property
    def reverts(self) -> bool:
        return not self.spec.suspend and self.spec.drift_detection.mode == "enabled"

    @property
    def storage_namespace(self) -> str:
        """Where Helm's records are."""
        status, spec = self.status, self.spec
        return status.storage_namespace or spec.storage_namespace or self.metadata.namespace


def parse(raw: Object) -> Kustomization | HelmRelease:
    """Reads a Kustomization or a HelmRelease. Raises RenderError if it is not valid."""
    if raw["kind"] == HELM_RELEASE.kind:
        return typed(raw, HelmRelease, "the HelmRelease")
    return typed({**raw, "overrides": raw.get("spec", {})}, Kustomization, "the Kustomization")
