"""Argo CD's Secrets for repositories and clusters. They are optional, and read only if needed."""

import base64
import binascii

from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.cluster.resources import SECRETS
from undrift.fetch.credentials import Credentials
from undrift.fetch.urls import try_url, with_scheme
from undrift.model.errors import ClusterError
from undrift.model.objects import Object, annotations_of
from undrift.model.once import Once
from undrift.model.regex import regex
from undrift.sources.argocd.keyring import RepositorySecret

_TYPE = "argocd.argoproj.io/secret-type"
# `git@host`, `git@host:` or `git@host/org`, which start an SSH address and are none themselves.
_SSH_PREFIX = regex(r"([^/:@\s]+@[^/:@\s]+)(?::|/(.*))?")


class ClusterSecret(Struct, frozen=True):
    secret_name: str
    name: str
    server: str
    config: str
    skip_reconcile: bool
    project: str

    def __repr__(self) -> str:
        return f"ClusterSecret({self.secret_name!r})"


class Secrets:
    """Lists Argo CD's Secrets once. It is thread-safe.

    If they cannot be read, it gives none, and `obstacle` says why.
    """

    def __init__(self, home: Cluster, namespace: str) -> None:
        self._home, self._namespace = home, namespace
        self._repositories = Once[list[RepositorySecret]]()
        self._clusters = Once[list[ClusterSecret]]()
        self.obstacle: str | None = None

    def repositories(self) -> list[RepositorySecret]:
        def read() -> list[RepositorySecret]:
            found = [_repository(secret, False) for secret in self._list("repository")]
            found += [_repository(secret, True) for secret in self._list("repo-creds")]
            return [secret for secret in found if secret]

        return self._repositories.get(None, read)

    def clusters(self) -> list[ClusterSecret]:
        return self._clusters.get(None, lambda: [_cluster(s) for s in self._list("cluster")])

    def _list(self, secret_type: str) -> list[Object]:
        try:
            listing = self._home.list(SECRETS, self._namespace, labels=f"{_TYPE}={secret_type}")
        except ClusterError as error:
            self.obstacle = str(error)
            return []
        return [live.body() for live in listing.items]


def _values(secret: Object) -> dict[str, str]:
    values = {}
    for key, encoded in (secret.get("data") or {}).items():
        try:
            values[key] = base64.b64decode(encoded).decode().strip()
        except (binascii.Error, UnicodeError, TypeError):
            continue
    return values


def _repository(secret: Object, template: bool) -> RepositorySecret | None:
    values = _values(secret)
    address = values.get("url", "")
    if template and (start := _SSH_PREFIX.fullmatch(address)):
        address = f"ssh://{start[1]}/{start[2] or ''}"
    url = try_url(with_scheme(address))
    if url is None:
        return None
    username, password = url.login or ("", "")
    credentials = Credentials(
        username=values.get("username", username),
        password=values.get("password", password),
        token=values.get("bearerToken", ""),
        ssh_key=values.get("sshPrivateKey", ""),
        client_certificate=values.get("tlsClientCertData", ""),
        client_key=values.get("tlsClientCertKey", ""),
        insecure=values.get("insecure", "").lower() == "true",
        plain_http=values.get("insecureOCIForceHttp", "").lower() == "true",
        proxy=values.get("proxy", ""),
        no_proxy=values.get("noProxy", ""),
    )
    name, project = values.get("name", ""), values.get("project", "")
    return RepositorySecret(url, credentials, name, project, template)


def _cluster(secret: Object) -> ClusterSecret:
    values = _values(secret)
    return ClusterSecret(
        secret["metadata"]["name"],
        values.get("name", ""),
        values.get("server", "").rstrip("/"),
        values.get("config", ""),
        annotations_of(secret).get("argocd.argoproj.io/skip-reconcile") == "true",
        values.get("project", ""),
    )
