"""Reads kubeconfigs as kubectl does. They hold credentials, so no message quotes a value."""

import base64
import os
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from undrift.cluster.endpoint import Credentials, Endpoint, ExecPlugin, Impersonation, OidcProvider
from undrift.model.errors import ClusterError, InputError

_LARGEST_FILE = 64 << 20
_EXEC_EXTENSION = "client.authentication.k8s.io/exec"


class _Block(Struct, rename="kebab"):
    """A part of a kubeconfig. Unknown keys are ignored."""


class _Extension(_Block):
    name: str = ""
    extension: Any = None


class _Cluster(_Block):
    server: str = ""
    certificate_authority: str = ""
    certificate_authority_data: str = ""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    extensions: tuple[_Extension, ...] = ()


class _Variable(_Block):
    name: str = ""
    value: str = ""


class _Exec(Struct, rename="camel"):
    command: str = ""
    args: tuple[str, ...] = ()
    env: tuple[_Variable, ...] = ()
    api_version: str = ""
    interactive_mode: str = "IfAvailable"
    install_hint: str = ""
    provide_cluster_info: bool = False


class _Provider(_Block):
    name: str = ""
    config: dict[str, str] = {}


class _User(_Block):
    token: str = ""
    token_file: str = msgspec.field(name="tokenFile", default="")
    client_certificate: str = ""
    client_certificate_data: str = ""
    client_key: str = ""
    client_key_data: str = ""
    username: str = ""
    password: str = ""
    as_user: str = msgspec.field(name="as", default="")
    as_uid: str = ""
    as_groups: tuple[str, ...] = ()
    as_user_extra: dict[str, tuple[str, ...]] = {}
    auth_provider: _Provider | None = None
    exec: _Exec | None = None


class _Context(_Block):
    cluster: str = ""
    user: str = ""
    namespace: str = ""


class _Entry(_Block):
    name: str = ""
    cluster: _Cluster = msgspec.field(default_factory=_Cluster)
    user: _User = msgspec.field(default_factory=_User)
    context: _Context = msgspec.field(default_factory=_Context)


class _File(_Block):
    current_context: str = ""
    clusters: tuple[_Entry, ...] = ()
    users: tuple[_Entry, ...] = ()
    contexts: tuple[_Entry, ...] = ()


class Context(Struct, frozen=True):
    """Enough of a context to choose it by."""

    name: str
    cluster: str
    server: str


class Kubeconfig:
    """Merges kubeconfig files so that the first to set a value wins. Raises ClusterError."""

    def __init__(self, explicit: str | None = None, data: bytes | None = None) -> None:
        """Reads the file `explicit`, or else those of kubectl's usual files that exist.

        With `data` it reads no file, and `explicit` is only a name for messages.
        """
        self.current_context = ""
        self.paths = [Path(explicit)] if explicit else _usual_paths()
        self._entries: dict[tuple[str, str], tuple[_Entry, Path]] = {}
        for path in self.paths:
            file = _parse(_read(path, required=bool(explicit)) if data is None else data, path)
            self.current_context = self.current_context or file.current_context
            self._merge("cluster", file.clusters, path)
            self._merge("user", file.users, path)
            self._merge("context", file.contexts, path)

    def contexts(self) -> list[Context]:
        found = []
        for (section, name), (entry, _) in self._entries.items():
            if section == "context":
                cluster = self._entries.get(("cluster", entry.context.cluster))
                server = cluster[0].cluster.server if cluster else ""
                found.append(Context(name, entry.context.cluster, server))
        return found

    def endpoint(self, name: str) -> Endpoint:
        context = self._find("context", name)[0].context
        entry, file = self._find("cluster", context.cluster)
        cluster, where = entry.cluster, f'{file}: the cluster "{entry.name}"'
        if not cluster.server:
            raise ClusterError(f"{where} has no server")
        # A context without a user is how a kubeconfig points at `kubectl proxy`.
        user, user_file = self._find("user", context.user) if context.user else (_Entry(), file)
        files = tuple(str(path.absolute()) for path in self.paths)
        oidc = OidcProvider(
            kubeconfigs=files, context=name, file=str(user_file.absolute()), user=user.name
        )
        return Endpoint(
            name=name,
            server=cluster.server,
            namespace=context.namespace or "default",
            ca=_authority(cluster, file, where),
            insecure=cluster.insecure_skip_tls_verify,
            tls_server_name=cluster.tls_server_name,
            proxy_url=cluster.proxy_url,
            credentials=_credentials(user, cluster, user_file, oidc),
            impersonation=_impersonation(user.user),
        )

    def is_self_contained(self, name: str) -> bool:
        """Whether the context has all its credentials inline, and so names no file or program."""
        context = self._find("context", name)[0].context
        cluster = self._find("cluster", context.cluster)[0].cluster
        user = self._find("user", context.user)[0].user if context.user else _User()
        files = (user.token_file, user.client_certificate, user.client_key)
        return not (cluster.certificate_authority or any(files) or user.exec or user.auth_provider)

    def id_token(self, user: str) -> str:
        """The token that the user's auth-provider has saved, which may be empty."""
        provider = self._find("user", user)[0].user.auth_provider
        return provider.config.get("id-token", "") if provider else ""

    def _merge(self, section: str, entries: tuple[_Entry, ...], path: Path) -> None:
        seen = set()
        for entry in entries:
            if entry.name in seen:
                raise ClusterError(f'{path}: the {section} "{entry.name}" is there twice: drop one')
            seen.add(entry.name)
            self._entries.setdefault((section, entry.name), (entry, path))

    def _find(self, section: str, name: str) -> tuple[_Entry, Path]:
        if found := self._entries.get((section, name)):
            return found
        known = [other for kind, other in self._entries if kind == section]
        listed = ", ".join(known[:10]) + (", ..." if len(known) > 10 else "")
        files = ", ".join(map(str, self.paths))
        raise ClusterError(f'there is no {section} "{name}" in {files}: it has {listed or "none"}')


def _usual_paths() -> list[Path]:
    listed = [Path(name) for name in os.environ.get("KUBECONFIG", "").split(os.pathsep) if name]
    # Path.expanduser raises for a user with no home.
    return list(dict.fromkeys(listed)) or [Path(os.path.expanduser("~/.kube/config"))]  # noqa: PTH111


def _read(path: Path, *, required: bool) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        if isinstance(error, (FileNotFoundError, NotADirectoryError)) and not required:
            return b""
        raise ClusterError(f"cannot read the kubeconfig {path}: {error.strerror}") from None
    if len(data) > _LARGEST_FILE:
        raise ClusterError(f"{path} is too large to be a kubeconfig")
    return data


def _parse(data: bytes, path: Path) -> _File:
    try:
        return msgspec.convert(_without_nulls(_decode(data, path) or {}), _File)
    except msgspec.ValidationError as error:
        raise ClusterError(f"{path} is not a valid kubeconfig: {error}") from None
    except RecursionError:
        raise ClusterError(f"{path} is nested too deeply to be a kubeconfig") from None


def _decode(data: bytes, path: Path) -> Any:
    try:
        return msgspec.json.decode(data or b"null")
    except (msgspec.DecodeError, ValueError):
        from undrift.model.yaml.reader import read_one

    try:
        return read_one(data, str(path))
    except InputError as error:
        raise ClusterError(f"cannot read the kubeconfig {error}") from None


def _without_nulls(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _without_nulls(value) for key, value in node.items() if value is not None}
    return [_without_nulls(item) for item in node] if isinstance(node, list) else node


def _beside(file: Path, name: str) -> str:
    return name and str(file.absolute().parent / name)


def _base64(text: str, where: str, field: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise ClusterError(f"{where} has {field} that is not base64") from None


def _authority(cluster: _Cluster, file: Path, where: str) -> bytes:
    data, path = cluster.certificate_authority_data, _beside(file, cluster.certificate_authority)
    if cluster.insecure_skip_tls_verify and (data or path):
        problem = "has both a certificate authority and insecure-skip-tls-verify"
        raise ClusterError(f"{where} {problem}: drop one")
    if data or not path:
        return _base64(data, where, "certificate-authority-data")
    try:
        return Path(path).read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", "not a file name")
        raise ClusterError(f"{where} needs the certificate-authority {path}: {cause}") from None


def _credentials(entry: _Entry, cluster: _Cluster, file: Path, oidc: OidcProvider) -> Credentials:
    user, where = entry.user, f'{file}: the user "{entry.name}"'
    provider = None if user.token else user.auth_provider
    if provider and provider.name != "oidc":
        raise ClusterError(
            f'{where} uses the auth-provider "{provider.name}", and only oidc is supported: '
            "switch to an exec plugin, such as kubelogin or gke-gcloud-auth-plugin"
        )
    return Credentials(
        token=user.token,
        oidc=oidc if provider else None,
        token_file=_beside(file, user.token_file),
        certificate=_base64(user.client_certificate_data, where, "client-certificate-data"),
        certificate_file=_beside(file, user.client_certificate),
        key=_base64(user.client_key_data, where, "client-key-data"),
        key_file=_beside(file, user.client_key),
        username=user.username,
        password=user.password,
        plugin=_plugin(user.exec, cluster, file, where) if user.exec else None,
    )


def _plugin(spec: _Exec, cluster: _Cluster, file: Path, where: str) -> ExecPlugin:
    if not (spec.command and spec.api_version):
        raise ClusterError(f"{where} needs both exec.command and exec.apiVersion")
    config = next((e.extension for e in cluster.extensions if e.name == _EXEC_EXTENSION), None)
    return ExecPlugin(
        command=_beside(file, spec.command) if os.sep in spec.command else spec.command,
        args=spec.args,
        env=tuple((variable.name, variable.value) for variable in spec.env),
        api_version=spec.api_version,
        interactive_mode=spec.interactive_mode,
        install_hint=spec.install_hint,
        provide_cluster_info=spec.provide_cluster_info,
        cluster_config=b"" if config is None else msgspec.json.encode(config),
    )


def _impersonation(user: _User) -> Impersonation:
    extra = tuple((key, value) for key, values in user.as_user_extra.items() for value in values)
    return Impersonation(user=user.as_user, uid=user.as_uid, groups=user.as_groups, extra=extra)
