"""The credentials of Flux's sources, from the Secrets that each source names."""

import base64
import contextlib
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.resources import Resource
from undrift.fetch.credentials import Credentials, with_address_login
from undrift.fetch.urls import DOCKER_HUB, Url, try_url
from undrift.model.errors import ClusterError
from undrift.sources.flux.objects import Reference
from undrift.sources.flux.reader import Reader, data_of
from undrift.sources.flux.repositories import Repository

_SERVICE_ACCOUNTS = Resource("", "v1", "ServiceAccount", "serviceaccounts", True)


class _DockerLogin(Struct):
    username: str = ""
    password: str = ""
    auth: str = ""


class _DockerConfig(Struct):
    auths: dict[str, _DockerLogin] = {}


class SourceKeyring:
    """The `Keyring` of Flux's sources. It reads a Secret only when a download needs it.

    If Flux logs in through a cloud's identity, or the Secret may not be read, it gives no login,
    and the user's own applies.
    """

    def __init__(self, reader: Reader, repositories: Sequence[Repository]) -> None:
        self._reader, self._repositories = reader, repositories

    def find(self, url: Url) -> Credentials:
        """Gives the login of the source for `url`, or else of another on the same server."""
        addresses = ((each, try_url(each.spec.url)) for each in self._repositories)
        near = [(each, own) for each, own in addresses if own and own.origin == url.origin]
        near.sort(key=lambda pair: pair[1].identity != url.identity)
        return with_address_login(self._of(near[0][0], url) if near else Credentials(), url)

    def address_of(self, name: str) -> None:
        return None

    def _of(self, repository: Repository, url: Url) -> Credentials:
        spec, namespace = repository.spec, repository.metadata.namespace
        login = self._secret(namespace, spec.secret_ref)
        tls = self._secret(namespace, spec.cert_secret_ref) or login
        found = Credentials(
            username=login.get("username", ""),
            password=login.get("password", ""),
            token=login.get("bearerToken", ""),
            ssh_key=login.get("identity", ""),
            known_hosts=login.get("known_hosts", ""),
            authorities=tls.get("ca.crt") or tls.get("caFile", ""),
            client_certificate=tls.get("tls.crt") or tls.get("certFile", ""),
            client_key=tls.get("tls.key") or tls.get("keyFile", ""),
            plain_http=spec.insecure,
            proxy=_proxy(self._secret(namespace, spec.proxy_secret_ref)),
        )
        if url.scheme == "oci":
            for secret in (login, *self._pull_secrets(namespace, spec.service_account_name)):
                if pair := _registry_login(secret.get(".dockerconfigjson", ""), url):
                    return replace(found, username=pair[0], password=pair[1])
        return found

    def _secret(self, namespace: str, reference: Reference | None) -> dict[str, str]:
        with contextlib.suppress(ClusterError):
            if reference and (live := self._reader.holder("Secret", namespace, reference.name)):
                return data_of(live)
        return {}

    def _pull_secrets(self, namespace: str, account: str) -> list[dict[str, str]]:
        listed: list[Any] = []
        with contextlib.suppress(ClusterError):
            if account and (live := self._reader.get(_SERVICE_ACCOUNTS, namespace, account)):
                listed = live.body().get("imagePullSecrets") or []
        names = (entry["name"] for entry in listed if entry.get("name"))
        return [self._secret(namespace, Reference(name=name)) for name in names]


def _proxy(secret: dict[str, str]) -> str:
    address = secret.get("address", "")
    if not secret.get("username"):
        return address
    login = ":".join(quote(secret.get(key, ""), safe="") for key in ("username", "password"))
    return address.replace("://", f"://{login}@", 1)


def _registry_login(config: str, url: Url) -> tuple[str, str] | None:
    hosts = DOCKER_HUB if url.host in DOCKER_HUB else (url.authority,)
    with contextlib.suppress(msgspec.MsgspecError, ValueError):
        for server, login in msgspec.json.decode(config, type=_DockerConfig).auths.items():
            if server.rpartition("://")[2].partition("/")[0] in hosts:
                name, _, password = base64.b64decode(login.auth).decode().partition(":")
                return (name, password) if name else (login.username, login.password)
    return None
