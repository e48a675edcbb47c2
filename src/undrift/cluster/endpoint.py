"""Where an API server is, and how to log in to it."""

from msgspec import Struct


class ExecPlugin(Struct, frozen=True, kw_only=True):
    """A program that prints an ExecCredential. Its arguments and variables may hold secrets."""

    command: str
    args: tuple[str, ...] = ()
    env: tuple[tuple[str, str], ...] = ()
    api_version: str = "client.authentication.k8s.io/v1beta1"
    # Never, IfAvailable or Always.
    interactive_mode: str = "IfAvailable"
    install_hint: str = ""
    provide_cluster_info: bool = False
    # The JSON of the cluster's `client.authentication.k8s.io/exec` extension.
    cluster_config: bytes = b""

    def __repr__(self) -> str:
        return f"ExecPlugin({self.command!r})"


class OidcProvider(Struct, frozen=True, kw_only=True):
    """Where a kubeconfig keeps an OIDC token: under `user` in `file`, one of `kubeconfigs`."""

    kubeconfigs: tuple[str, ...]
    context: str
    file: str
    user: str


class Credentials(Struct, frozen=True, kw_only=True):
    """A kubeconfig's user. Certificates and keys are PEM, and files are read again as they age."""

    token: str = ""
    token_file: str = ""
    certificate: bytes = b""
    certificate_file: str = ""
    key: bytes = b""
    key_file: str = ""
    username: str = ""
    password: str = ""
    # Run only if there is no other credential, as in kubectl.
    plugin: ExecPlugin | None = None
    oidc: OidcProvider | None = None

    def __repr__(self) -> str:
        return "Credentials(***)"


class Impersonation(Struct, frozen=True, kw_only=True):
    """Whom to act as."""

    user: str = ""
    uid: str = ""
    groups: tuple[str, ...] = ()
    extra: tuple[tuple[str, str], ...] = ()


class Endpoint(Struct, frozen=True, kw_only=True):
    """All that is needed to talk to one cluster. `name` is its label in reports."""

    name: str
    # May have a path, as behind Rancher.
    server: str
    namespace: str = "default"
    # PEM. If empty, the system's authorities are trusted.
    ca: bytes = b""
    insecure: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    credentials: Credentials = Credentials()
    impersonation: Impersonation = Impersonation()
    # Seconds for one request. 0 waits for ever.
    timeout: float = 30

    def __repr__(self) -> str:
        # Either URL may hold a password.
        return f"Endpoint({self.name!r})"
