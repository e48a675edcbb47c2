"""Finds an Application's cluster. With no match it fails: it never takes the current one."""

import re
from typing import Any

import msgspec
from msgspec import Struct, field

from undrift.cluster.addresses import same_server
from undrift.cluster.base import Cluster
from undrift.cluster.connect import Clusters
from undrift.cluster.endpoint import Credentials, Endpoint, ExecPlugin
from undrift.model.blocks import Block, typed
from undrift.model.errors import ClusterError
from undrift.model.once import Once
from undrift.model.policy import ArgoCD
from undrift.render.result import Capabilities
from undrift.sources.argocd.application import Destination
from undrift.sources.argocd.secrets import ClusterSecret, Secrets
from undrift.sources.argocd.settings import Coverage, Settings
from undrift.sources.argocd.status import Wanted
from undrift.sources.argocd.version import NEWEST, Version
from undrift.tools.redact import without_userinfo

IN_CLUSTER_NAME, IN_CLUSTER_SERVER = "in-cluster", "https://kubernetes.default.svc"

# With these, a Secret could make an allowed command load or start another program.
_LOADER_VARIABLE = re.compile(
    r"(?i)PATH|HOME|ENV|BASH_.*|SHELL.*|IFS|PS4|LD_.*|DYLD_.*|GCONV_PATH|PYTHON.*|NODE_.*|PERL.*"
    r"|RUBY.*|JAVA_TOOL_OPTIONS|OPENSSL_.*|GIT_.*|XDG_.*|.*PAGER|BROWSER|CLOUDSDK_PYTHON.*"
)


class _Tls(Block, frozen=True):
    insecure: bool = False
    server_name: str = ""
    ca_data: bytes = b""
    cert_data: bytes = b""
    key_data: bytes = b""


class _Aws(Block, frozen=True):
    cluster_name: str = ""
    role_arn: str = field(default="", name="roleARN")
    profile: str = ""


class _Exec(Block, frozen=True):
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    api_version: str = "client.authentication.k8s.io/v1beta1"


class _Config(Block, frozen=True):
    bearer_token: str = ""
    username: str = ""
    password: str = ""
    proxy_url: str = ""
    tls_client_config: _Tls = _Tls()
    aws_auth_config: _Aws | None = None
    exec_provider_config: _Exec | None = None


_KEYS = {
    key.lower(): key
    for block in (_Config, _Tls, _Aws, _Exec)
    for key in block.__struct_encode_fields__
}


class Place(Struct, frozen=True):
    """A destination, its cluster, and the kinds that Argo CD manages there."""

    cluster: Cluster
    destination: Destination
    coverage: Coverage


class Destinations:
    """Thread-safe. Each cluster is found once, and asked about itself once."""

    def __init__(
        self, clusters: Clusters, secrets: Secrets, settings: Settings, policy: ArgoCD
    ) -> None:
        self._clusters, self._secrets = clusters, secrets
        self._settings, self._policy = settings, policy
        self._places, self._capabilities = Once[Place](), Once[Capabilities]()

    def find(self, wanted: Wanted) -> Place:
        if bool(wanted.name) == bool(wanted.server):
            raise ClusterError("its destination must have either a name or a server")
        place = self._places.get((wanted.name, wanted.server), lambda: self._find(wanted))
        destination = msgspec.structs.replace(place.destination, namespace=wanted.namespace)
        return Place(place.cluster, destination, place.coverage)

    def capabilities(self, place: Place) -> Capabilities:
        """Raises ClusterError if the cluster does not answer."""
        server, version = place.destination.server, self._settings.version or NEWEST
        return self._capabilities.get(server, lambda: _capabilities(place.cluster, version))

    def _find(self, wanted: Wanted) -> Place:
        secret = self._secret_for(wanted)
        name, server = (secret.name, secret.server) if secret else (wanted.name, wanted.server)
        if same_server(server, IN_CLUSTER_SERVER) or (not server and name == IN_CLUSTER_NAME):
            cluster, name, server = (
                self._clusters.current(),
                name or IN_CLUSTER_NAME,
                IN_CLUSTER_SERVER,
            )
        else:
            cluster = self._reach(wanted.name, server, secret)
        skip = bool(secret and secret.skip_reconcile)
        server = without_userinfo(server or getattr(cluster, "server", "")).rstrip("/")
        destination = Destination(name=name, server=server, namespace="", skip_reconcile=skip)
        return Place(cluster, destination, self._settings.coverage(server))

    def _secret_for(self, wanted: Wanted) -> ClusterSecret | None:
        secrets = self._secrets.clusters()
        if wanted.server:
            return next((s for s in secrets if same_server(s.server, wanted.server)), None)
        named = [secret for secret in secrets if secret.name == wanted.name]
        if len({secret.server for secret in named}) > 1:
            raise ClusterError(f'several clusters in Argo CD are called "{wanted.name}"')
        return named[0] if named else None

    def _reach(self, name: str, server: str, secret: ClusterSecret | None) -> Cluster:
        """Prefers the user's own access. A context's name counts only if no address is known."""
        stated = self._policy.contexts.get(secret.name if secret else name or server)
        if stated and not self._clusters.find(name=stated):
            raise ClusterError(f'argocd.contexts names "{stated}", which is not in the kubeconfig')
        by_name = stated or (None if server else name)
        if cluster := self._clusters.find(name=by_name) or self._clusters.find(server=server):
            return cluster
        shown = without_userinfo(name or server)
        if self._clusters.options.live:
            raise ClusterError(f'its cluster "{shown}" is not the one in the snapshot')
        if secret:
            return self._clusters.open(_endpoint(secret, self._policy))
        unread = f" ({self._secrets.obstacle})" if self._secrets.obstacle else ""
        raise ClusterError(
            f'its cluster "{shown}" is in no kubeconfig context and no Argo CD cluster '
            f"Secret{unread}: add a context with that name or server"
        )


def _capabilities(cluster: Cluster, argocd: Version) -> Capabilities:
    """Argo CD tells a chart only of the kinds that it can list and watch."""
    discovery = cluster.discovery()
    served = [
        resource
        for kind in discovery.preferred()
        for resource in discovery.versions(kind.group, kind.kind)
        if {"list", "watch"} <= resource.verbs or not resource.verbs
    ]
    apis = {r.api_version for r in served} | {f"{r.api_version}/{r.kind}" for r in served}
    form = r"\d+\.\d+" if argocd < (3, 3, 3) else r"\d+\.\d+(\.\d+)?"
    version = re.search(form, cluster.version() or "")
    return Capabilities(
        version[0] if version else "", tuple(sorted(apis | set(discovery.failures)))
    )


def _endpoint(secret: ClusterSecret, policy: ArgoCD) -> Endpoint:
    what = f"config in the cluster Secret {secret.secret_name}"
    try:
        config = typed(_respelt(msgspec.json.decode(secret.config or "{}")), _Config, what)
    except (msgspec.DecodeError, RecursionError):
        raise ClusterError(f"{what} is not JSON") from None
    tls = config.tls_client_config
    credentials = Credentials(
        token=config.bearer_token,
        username=config.username,
        password=config.password,
        certificate=tls.cert_data,
        key=tls.key_data,
        plugin=_plugin(secret, config, policy),
    )
    return Endpoint(
        name=secret.name or without_userinfo(secret.server),
        server=secret.server,
        ca=tls.ca_data,
        insecure=tls.insecure,
        tls_server_name=tls.server_name,
        proxy_url=config.proxy_url,
        credentials=credentials,
    )


def _respelt(config: Any) -> Any:
    """Spells each key as `_Config` does. Argo CD ignores their case, so it takes `roleArn`."""
    if not isinstance(config, dict):
        return config
    return {
        _KEYS.get(key.lower(), key): value if key.lower() == "env" else _respelt(value)
        for key, value in config.items()
    }


def _plugin(secret: ClusterSecret, config: _Config, policy: ArgoCD) -> ExecPlugin | None:
    provider = config.exec_provider_config
    if aws := config.aws_auth_config:
        options = {
            "cluster-name": aws.cluster_name,
            "role-arn": aws.role_arn,
            "profile": aws.profile,
        }
        flags = (f"--{name}={value}" for name, value in options.items() if value)
        provider = _Exec(command="aws", args=("eks", "get-token", "--output=json", *flags))
    if provider is None:
        return None
    if provider.command not in policy.exec_commands:
        raise ClusterError(
            f'the cluster Secret {secret.secret_name} would run "{provider.command}": allow that '
            "under argocd.execCommands in .undrift.yaml, or add a kubeconfig context for it"
        )
    if variable := next(filter(_LOADER_VARIABLE.fullmatch, provider.env), None):
        raise ClusterError(
            f"the cluster Secret {secret.secret_name} sets {variable}, which could run another "
            "program: add a kubeconfig context for the cluster"
        )
    return ExecPlugin(
        command=provider.command,
        args=provider.args,
        env=tuple(provider.env.items()),
        api_version=provider.api_version,
        interactive_mode="Never",
    )
