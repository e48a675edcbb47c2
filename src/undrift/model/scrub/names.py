"""Decides whether a key, a variable or a flag names a credential, by its words."""

import functools
import re

from undrift.model.regex import regex

_WORDS = regex(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# Matched against a name's words, in lower case and joined by spaces.
_CREDENTIAL = regex(
    r"""
    pass\ ?(word|wd|phrase)
    | (
        secret | token | creds | credentials? | authorization | connection\ ?string
        | \b(pass|pwd|pw|dsn|psk|salt) | (db|require|master|store|key)pass | ^auth | basic\ auth
        | (api|access|secret|private|license|signing|encryption|master|client|account|auth|app
           |admin|session|shared|ssh|tls|routing|service|hmac|jwt)\ ?key | api\ (keys|tokens)
      )
      (\ (value|data|string|base|b|hash|old|new|prod|production|staging|dev))*$
    """,
    re.VERBOSE,
)
# Such a name says where a credential is or how it is used, and does not hold it.
_REFERENCE = regex(
    r"""
    \b(names?|refs?|files?|path|dir|url|uri|id|from|type|mode|policy|length|enabled|required
      |ttl|seconds|days|timeout|expiry|encryption|algorithm|method|authentication|namespace)$
    | ^(existing|automount|use|enable|disable|allow|checksum)\b
    | \b(pull|tls|ssl|cert|certificate|ca|password|credentials?|token)\ secret(\ key)?$
    | \bpassword\ key$ | \b(proxy|fastcgi|uwsgi|grpc)\ pass$
    """,
    re.VERBOSE,
)
_LONGEST_NAME = 320


def names_credential(name: object) -> bool:
    """True of `DB_PASSWORD` and `--api-key`, but not of `secretName` or `TOKEN_FILE`."""
    return isinstance(name, str) and len(name) <= _LONGEST_NAME and _names_credential(name)


@functools.lru_cache(4096)
def _names_credential(name: str) -> bool:
    words = " ".join(_WORDS.findall(name)).lower()
    # An annotation such as `nginx.ingress.kubernetes.io/auth-secret` holds a Secret's name.
    if "/" in name and words.endswith(" secret") and not words.endswith("client secret"):
        return False
    return bool(_CREDENTIAL.search(words)) and not _REFERENCE.search(words)
