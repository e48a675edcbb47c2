"""The id token of a kubeconfig's `oidc` auth-provider, renewed by kubectl when it has expired.

A renewal may replace the refresh token, which must then be saved in the kubeconfig. kubectl does
both under its own lock, so undrift never writes that file.
"""

import base64
import contextlib
import math
import os
import subprocess
import time

import msgspec

from undrift.cluster.endpoint import OidcProvider
from undrift.cluster.kubeconfig import Kubeconfig
from undrift.model.errors import ClusterError

# As in client-go, a token counts as expired a little early, since clocks differ.
_EARLY_SECONDS = 10
_RENEWAL_SECONDS = 60


class _Claims(msgspec.Struct):
    exp: float = math.inf


def id_token(provider: OidcProvider) -> tuple[str, float]:
    """A valid token, and its expiry in seconds since the epoch. Raises ClusterError."""
    token = _saved(provider)
    if _expiry(token) <= time.time():
        _renew(provider)
        token = _saved(provider)
    if _expiry(token) <= time.time():
        raise ClusterError("its OIDC token has expired, and kubectl did not renew it: log in again")
    return token, _expiry(token)


def _saved(provider: OidcProvider) -> str:
    return Kubeconfig(provider.file).id_token(provider.user)


def _expiry(token: str) -> float:
    """Returns when a token expires. One that is not a JWT is left for the server to judge."""
    try:
        claims = base64.urlsafe_b64decode(token.split(".")[1] + "==")
        return msgspec.json.decode(claims, type=_Claims).exp - _EARLY_SECONDS
    except (IndexError, ValueError, msgspec.DecodeError):
        return math.inf if token else 0


def _renew(provider: OidcProvider) -> None:
    """Has kubectl make a request, which renews the token. Its output is never shown."""
    try:
        with contextlib.suppress(subprocess.TimeoutExpired):
            subprocess.run(
                ["kubectl", f"--context={provider.context}", "get", "--raw=/version"],
                env={**os.environ, "KUBECONFIG": os.pathsep.join(provider.kubeconfigs)},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_RENEWAL_SECONDS,
                check=False,
            )
    except OSError:
        problem = "its OIDC token has expired, and renewing it takes kubectl"
        raise ClusterError(f"{problem}: put kubectl on PATH, or log in again") from None
