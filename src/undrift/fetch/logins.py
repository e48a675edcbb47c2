"""The logins that the user's own helm and docker have saved."""

import base64
import contextlib
import os
import re
import sys
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from undrift.fetch.credentials import Credentials
from undrift.fetch.urls import DOCKER_HUB, Url, try_url, with_scheme
from undrift.model.errors import UndriftError
from undrift.model.yaml.reader import read_one
from undrift.tools.process import Limits, run


def helm_repository(name: str) -> str | None:
    """The address that `helm repo add` saved under this name."""
    return next((str(e.get("url")) for e in _helm_entries() if e.get("name") == name), None)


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
    server = "https://index.docker.io/v1/" if url.host in DOCKER_HUB else url.authority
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
