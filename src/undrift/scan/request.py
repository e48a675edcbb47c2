"""What a command is asked to compare."""

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from undrift.cluster.options import ClusterOptions
from undrift.model.policy import Policy
from undrift.scan.app_scope import app_namespace
from undrift.scan.selection import Selection
from undrift.sources.options import Sources


class Request(Struct, frozen=True, kw_only=True):
    """What to compare with what, as the flags of every command give it."""

    sources: Sources
    cluster: ClusterOptions = ClusterOptions()
    policy: Policy = Policy()
    selection: Selection = Selection()
    # Files, folders or `-`, from which to name users.
    audit_logs: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        """Derives the narrowing of apps here, so that no way of making a request can forget it."""
        namespace = app_namespace(self.sources, self.cluster.namespace)
        force_setattr(self, "selection", replace(self.selection, app_namespace=namespace))
