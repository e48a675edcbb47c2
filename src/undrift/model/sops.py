"""Objects that SOPS has encrypted. Their keys can be read, and undrift never decrypts a value."""

import base64
import contextlib
from typing import Any

from msgspec.structs import replace

from undrift.model.objects import Desired, Notice, Object
from undrift.model.paths import Path, scalars, with_value
from undrift.model.regex import regex

_MARKER = "ENC[AES256_GCM,"
_TYPE = regex(r",type:(\w+)\]$")
# Placeholders for encrypted values, by type, so that the manifest still fits its schema.
_STAND_INS: dict[str, Any] = {"int": 0, "float": 0, "bool": False}
_TEXT, _BASE64 = "***", "Kioq"
_NOTICE = Notice("not-comparable", "it is encrypted with SOPS, so only its keys are compared")


def is_encrypted(obj: Object) -> bool:
    """Whether the object as a whole was encrypted."""
    sops = obj.get("sops")
    # The SOPS operator's own kind is applied as it is, and decrypted in the cluster.
    return isinstance(sops, dict) and "mac" in sops and obj.get("kind") != "SopsSecret"


def by_key(desired: Desired) -> Desired:
    """Replaces each encrypted value with a placeholder, so that only the keys are compared.

    It also handles a Secret that kustomize generated from encrypted files.
    """
    manifest = desired.manifest
    is_secret = manifest["kind"] == "Secret"
    stand_ins: dict[Path, Any] = {}
    if is_encrypted(manifest):
        manifest = {key: value for key, value in manifest.items() if key != "sops"}
        for path, value in scalars(manifest):
            if isinstance(value, str) and value.startswith(_MARKER):
                is_base64 = path[0] == ("data" if is_secret else "binaryData")
                stand_ins[path] = _BASE64 if is_base64 else _stand_in(value)
    elif is_secret and isinstance(data := manifest.get("data"), dict):
        hidden = [key for key, value in data.items() if _MARKER.encode() in _decoded(value)]
        if not hidden:
            return desired
        # An encrypted env file has SOPS's own settings among its keys.
        own = [key for key in data if key.startswith("sops_") and "sops_mac" in hidden]
        manifest = {**manifest, "data": {key: data[key] for key in data if key not in own}}
        stand_ins = {("data", key): _BASE64 for key in hidden if key not in own}
    else:
        return desired
    for path, stand_in in stand_ins.items():
        manifest = with_value(manifest, path, stand_in)
    return replace(
        desired,
        manifest=manifest,
        warnings=(*desired.warnings, _NOTICE),
        volatile=(*desired.volatile, *stand_ins),
        sensitive=(*desired.sensitive, *stand_ins),
        encrypted=True,
    )


def _stand_in(ciphertext: str) -> Any:
    found = _TYPE.search(ciphertext)
    return _STAND_INS.get(found[1], _TEXT) if found else _TEXT


def _decoded(value: Any) -> bytes:
    with contextlib.suppress(ValueError, TypeError):
        return base64.b64decode(value)
    return b""
