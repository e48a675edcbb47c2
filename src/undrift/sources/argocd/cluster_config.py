"""Reads the address and the credentials in one of Argo CD's cluster Secrets."""

from typing import Any

import msgspec
from msgspec import field

from undrift.cluster.endpoint import Credentials, Endpoint, ExecPlugin
from undrift.model.blocks import Block, typed
from undrift.model.errors import ClusterError
from undrift.model.policy import ArgoCD
from undrift.model.regex import regex
from undrift.sources.argocd.secrets import ClusterSecret
from undrift.tools.redact import without_userinfo

# With these, a Secret could make an allowed command load or start another program.
_LOADER_VARIABLE = regex(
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


def endpoint_of(secret: ClusterSecret, policy: ArgoCD) -> Endpoint:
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
