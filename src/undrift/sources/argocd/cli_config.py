"""Reads the logins that the `argocd` command has saved."""

import base64
import binascii
import os
from pathlib import Path

from msgspec import Struct

from undrift.fetch.urls import Url, try_url
from undrift.model.blocks import typed
from undrift.model.errors import InputError
from undrift.model.yaml.reader import read_one


class SavedServer(Struct, rename="kebab"):
    server: str = ""
    insecure: bool = False
    plain_text: bool = False
    grpc_web_root_path: str = ""
    certificate_authority_data: str = ""


class _Context(Struct):
    name: str = ""
    server: str = ""
    user: str = ""


class _User(Struct, rename="kebab"):
    name: str = ""
    auth_token: str = ""


class _Config(Struct, rename="kebab"):
    current_context: str = ""
    contexts: list[_Context] = []
    servers: list[SavedServer] = []
    users: list[_User] = []


def _config_file() -> Path:
    if folder := os.environ.get("ARGOCD_CONFIG_DIR"):
        return Path(folder, "config")
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (It does not raise when there is no home.)
    if (home / ".argocd").exists():
        return home / ".argocd" / "config"
    return Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "argocd", "config")


def saved_login(url: Url) -> tuple[SavedServer, str]:
    """Reads what `argocd login` saved for this server. Another's token must not be sent to it."""
    path = _config_file()
    try:
        config = typed(read_one(path.read_bytes(), str(path)) or {}, _Config, str(path))
    except OSError:
        config = _Config()

    def is_this(server: str) -> bool:
        own = try_url(f"{url.scheme}://{server}")
        return own is not None and own.authority == url.authority

    contexts = [context for context in config.contexts if is_this(context.server)]
    contexts.sort(key=lambda context: context.name != config.current_context)
    tokens = (user.auth_token for c in contexts for user in config.users if user.name == c.user)
    return next((s for s in config.servers if is_this(s.server)), SavedServer()), next(tokens, "")


def as_pem(data: str) -> str:
    try:
        return data if "-----" in data else base64.b64decode(data).decode()
    except (binascii.Error, UnicodeError):
        raise InputError("certificate-authority-data in argocd's config is not base64") from None
