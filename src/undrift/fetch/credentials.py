"""How to log in to a repository, from Argo CD's Secrets or else from the user's helm."""

import base64
import contextlib
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from undrift.fetch.urls import Url, try_url, with_scheme
from undrift.model.errors import UndriftError
from undrift.model.yaml.reader import read_one
from undrift.tools.process import Limits, run

_DOCKER_HUB = ("docker.io", "registry-1.docker.io", "index.docker.io")


class Credentials(Struct, frozen=True, kw_only=True):
    """A login, and the rest of what it takes to reach a repository. Keys are PEM text."""

    username: str = ""
    password: str = ""
    token: str = ""
    ssh_key: str = ""
    client_certificate: str = ""
    client_key: str = ""
    authorities: str = ""
    known_hosts: str = ""
    insecure: bool = False
    plain_http: bool = False
    proxy: str = ""
    no_proxy: str = ""

    @property
    def has_login(self) -> bool:
        return bool(self.username or self.password or self.token or self.ssh_key or self.client_key)

    @property
    def authorization(self) -> str:
        """The value of the HTTP header, or nothing."""
        if self.token:
            return f"Bearer {self.token}"
        if self.username or self.password:
            return "Basic " + base64.b64encode(f"{self.username}:{self.password}".encode()).decode()
        return ""

    @property
    def secrets(self) -> tuple[str, ...]:
        """What no message may hold. With no password, the user name is a token."""
        return (self.password or self.username, self.token, self.authorization.partition(" ")[2])

    def __repr__(self) -> str:
        return "Credentials(...)"


class RepositorySecret(Struct, frozen=True):
    """One of Argo CD's Secrets. A template holds for each address that starts with its own."""

    url: Url
    credentials: Credentials
    name: str = ""
    project: str = ""
    template: bool = False


class Trust(Struct, frozen=True):
    """The certificate authorities, by host, and the SSH host keys that Argo CD was given."""

    authorities: Mapping[str, str] = {}
    known_hosts: str = ""


class Keyring(Struct, frozen=True):
    """The credentials open to one project. Secrets are read only when a download needs them."""

    secrets: Callable[[], Sequence[RepositorySecret]] = tuple
    trust: Trust = Trust()
    project: str = ""

    def find(self, url: Url) -> Credentials:
        usable = [s for s in self.secrets() if s.project in ("", self.project)]
        exact = [s for s in usable if not s.template and _is_for(s.url, url)]
        templates = [s for s in usable if s.template and _starts(s.url, url)]
        exact.sort(key=lambda s: (-len(s.url.repository), not s.project))
        templates.sort(key=lambda s: -len(s.url.repository))
        found = exact[0].credentials if exact else Credentials()
        if templates and not found.has_login:
            own = {k: v for k, v in msgspec.structs.asdict(found).items() if v}
            found = msgspec.structs.replace(templates[0].credentials, **own)
        if url.login:
            found = msgspec.structs.replace(found, username=url.login[0], password=url.login[1])
        authorities = self.trust.authorities.get(url.host, "")
        return msgspec.structs.replace(
            found, authorities=authorities, known_hosts=self.trust.known_hosts
        )

    def address_of(self, name: str) -> str | None:
        """Of the chart repository that a dependency calls `@name`."""
        named = [s.url.text for s in self.secrets() if s.name == name]
        named += [str(entry.get("url")) for entry in _helm_entries() if entry.get("name") == name]
        return named[0] if named else None


def _is_for(own: Url, url: Url) -> bool:
    """A registry's Secret also holds for the charts below it."""
    if own.scheme == "oci":
        return f"{url.identity}/".startswith(own.identity.rstrip("/") + "/")
    return own.identity == url.identity


def _starts(prefix: Url, url: Url) -> bool:
    """As text alone, `https://git.example.com` would also start `https://git.example.com.test`."""
    start = prefix.repository + ("/" if prefix.repository and prefix.path.endswith("/") else "")
    return prefix.origin == url.origin and f"{url.repository}/".startswith(start)


def with_helm_login(found: Credentials, url: Url, limits: Limits) -> Credentials:
    """Falls back on what `helm repo add`, `helm registry login` or `docker login` saved."""
    if found.has_login:
        return found
    saved = _registry_login(url, limits) if url.scheme == "oci" else _repository_login(url)
    return msgspec.structs.replace(found, **{k: v for k, v in saved.items() if v})


def _helm_file(variable: str, name: str) -> Path:
    usual = "~/Library/Preferences" if sys.platform == "darwin" else "~/.config"
    base = os.environ.get("XDG_CONFIG_HOME") or usual
    folder = os.environ.get("HELM_CONFIG_HOME") or f"{base}/helm"
    return Path(os.environ.get(variable) or f"{folder}/{name}")


def _read_map(path: Path) -> dict[str, Any]:
    with contextlib.suppress(OSError, RuntimeError, UndriftError):
        found = read_one(path.expanduser().read_bytes(), str(path))
        if isinstance(found, dict):
            return found
    return {}


def _helm_entries() -> list[dict[str, Any]]:
    listed = _read_map(_helm_file("HELM_REPOSITORY_CONFIG", "repositories.yaml"))
    entries = listed.get("repositories")
    return [e for e in entries if isinstance(e, dict)] if isinstance(entries, list) else []


def _repository_login(url: Url) -> dict[str, Any]:
    for entry in _helm_entries():
        own = try_url(with_scheme(str(entry.get("url"))))
        if own and own.identity == url.identity:
            return {
                "username": str(entry.get("username") or ""),
                "password": str(entry.get("password") or ""),
                "insecure": entry.get("insecure_skip_tls_verify") is True,
                "client_certificate": _text_of(entry.get("certFile")),
                "client_key": _text_of(entry.get("keyFile")),
                "authorities": _text_of(entry.get("caFile")),
            }
    return {}


def _text_of(path: object) -> str:
    with contextlib.suppress(OSError, UnicodeError):
        return Path(path).read_text() if path and isinstance(path, str) else ""
    return ""


class _DockerConfig(Struct, rename="camel"):
    auths: dict[str, dict[str, Any]] = {}
    cred_helpers: dict[str, str] = {}
    creds_store: str = ""


def _registry_login(url: Url, limits: Limits) -> dict[str, Any]:
    docker = Path(os.environ.get("DOCKER_CONFIG") or "~/.docker", "config.json")
    server = "https://index.docker.io/v1/" if url.host in _DOCKER_HUB else url.authority
    for path in (_helm_file("HELM_REGISTRY_CONFIG", "registry/config.json"), docker):
        with contextlib.suppress(msgspec.MsgspecError, ValueError, UndriftError):
            config = msgspec.convert(_read_map(path), _DockerConfig)
            saved = config.auths.get(server) or config.auths.get(f"https://{server}") or {}
            if saved.get("auth"):
                name, _, password = base64.b64decode(str(saved["auth"])).decode().partition(":")
                return {"username": name, "password": password}
            helper = config.cred_helpers.get(server, config.creds_store)
            if re.fullmatch(r"[\w.-]+", helper):
                program = f"docker-credential-{helper}"
                said = run(program, [program, "get"], limits, stdin=server.encode())
                login = msgspec.json.decode(said, type=dict[str, str])
                return {"username": login.get("Username"), "password": login.get("Secret")}
    return {}
