"""How the user names a cluster."""

from msgspec import Struct


class ClusterOptions(Struct, frozen=True, kw_only=True):
    """kubectl's connection flags, or with `live` a saved snapshot in place of a server."""

    kubeconfig: str | None = None
    context: str | None = None
    namespace: str | None = None
    as_user: str | None = None
    as_groups: tuple[str, ...] = ()
    # Seconds for one request. 0 waits for ever.
    request_timeout: float = 30
    live: str | None = None
