"""Objects that Argo CD deploys and then never compares: hooks that stay, and its Namespace."""

from undrift.model.objects import Desired, Object, Origin, Ref
from undrift.sources.argocd.annotations import SYNC_OPTIONS, options_in
from undrift.sources.argocd.application import Declared
from undrift.sources.argocd.choice import Choice, Doubt
from undrift.sources.argocd.status import NamespaceMetadata

_KINDS_THAT_RUN = (("batch", "Job"), ("", "Pod"), ("argoproj.io", "Workflow"))
_SYNC_PHASES = {"PreSync", "Sync", "PostSync"}
_HELM_SYNC_PHASES = {"pre-install", "pre-upgrade", "post-install", "post-upgrade"}
_DELETED_AFTERWARDS = {"HookSucceeded", "hook-succeeded"}


def is_lasting_hook(ref: Ref, hook: Object) -> bool:
    """Whether each sync makes this hook and leaves it in place, as charts do with a Secret."""

    def values(*keys: str) -> set[str]:
        return {value for key in keys for value in options_in(hook, key)}

    # Argo CD's own annotation replaces Helm's.
    phases = values("argocd.argoproj.io/hook")
    is_synced = phases & _SYNC_PHASES if phases else values("helm.sh/hook") & _HELM_SYNC_PHASES
    policies = values("argocd.argoproj.io/hook-delete-policy", "helm.sh/hook-delete-policy")
    runs = (ref.group, ref.kind) in _KINDS_THAT_RUN
    return bool(is_synced) and not runs and not policies & _DELETED_AFTERWARDS


def managed_namespace(declared: Declared) -> Desired | None:
    """The Namespace with the `managedNamespaceMetadata` of the last sync, or else of the spec."""
    policy, last = declared.spec.sync_policy, declared.status.operation_state
    metadata = policy.managed_namespace_metadata
    if not (policy.creates_namespace and metadata is not None):
        return None
    if last and last.is_complete and not last.operation.sync.dry_run:
        metadata = last.sync_result.managed_namespace_metadata
    name = declared.spec.destination.namespace
    return created_namespace(name, metadata) if name and metadata is not None else None


def namespace_doubt(declared: Declared, choice: Choice) -> Doubt | None:
    """Says why `managed_namespace` may not be what was deployed, or gives None.

    Every sync but a dry run applies the Namespace first.
    """
    last = declared.status.operation_state
    if choice.doubt_about_others == "moved":
        return "moved"
    if last is None or declared.deployed.basis == "target":
        return None
    in_spec = declared.spec.sync_policy.managed_namespace_metadata
    is_known = last.is_complete or last.sync_result.managed_namespace_metadata == in_spec
    return None if is_known and not last.operation.sync.dry_run else "namespace"


def created_namespace(name: str, metadata: NamespaceMetadata | None) -> Desired:
    """The Namespace as `CreateNamespace=true` makes it."""
    fields: Object = {"name": name}
    if metadata is not None:
        fields["annotations"] = {**metadata.annotations, SYNC_OPTIONS: "ServerSideApply=true"}
        fields |= {"labels": metadata.labels} if metadata.labels else {}
    origin = Origin("CreateNamespace=true" if metadata is None else "managedNamespaceMetadata")
    return Desired({"apiVersion": "v1", "kind": "Namespace", "metadata": fields}, origin)
