"""Runs a kubeconfig's credential plugin. What it prints is never quoted."""

import base64
import math
import os
import subprocess
from typing import Any

import msgspec
from msgspec import Struct

from undrift.cluster.endpoint import Endpoint, ExecPlugin
from undrift.model.errors import ClusterError, InputError
from undrift.model.times import parse_time
from undrift.model.yaml.reader import read_one

_API_VERSIONS = ("client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1")
_LEAST_SECONDS = 10
# Time for a person to log in through a browser.
_INTERACTIVE_SECONDS = 300


class Issued(Struct, frozen=True):
    """What a plugin handed out, and until when, in seconds since the epoch."""

    token: str
    certificate: bytes
    key: bytes
    expiry: float

    def __repr__(self) -> str:
        return "Issued(***)"


class _Status(Struct, rename="camel"):
    token: str | None = None
    client_certificate_data: str | None = None
    client_key_data: str | None = None
    expiration_timestamp: str | None = None


class _ExecCredential(Struct, rename="camel"):
    api_version: str
    status: _Status


def run_plugin(plugin: ExecPlugin, endpoint: Endpoint) -> Issued:
    """Runs the plugin. It shares our standard error, where it may ask a person to log in."""
    if plugin.api_version not in _API_VERSIONS:
        raise _failure(plugin, f'has apiVersion "{plugin.api_version}": use {_API_VERSIONS[0]}')
    interactive = plugin.interactive_mode != "Never" and os.isatty(0)
    if plugin.interactive_mode == "Always" and not interactive:
        raise _failure(plugin, "needs a terminal (interactiveMode: Always), and there is none")
    info = _exec_info(plugin, endpoint, interactive)
    seconds = max(2 * endpoint.timeout, _INTERACTIVE_SECONDS if interactive else _LEAST_SECONDS)
    try:
        done = subprocess.run(
            [plugin.command, *plugin.args],
            env={**os.environ, **dict(plugin.env), "KUBERNETES_EXEC_INFO": info},
            stdin=None if interactive else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            timeout=seconds if endpoint.timeout else None,
            check=False,
        )
    except FileNotFoundError:
        hint = plugin.install_hint.strip() or "install it, or add its folder to PATH"
        raise _failure(plugin, f"was not found: {hint}") from None
    except subprocess.TimeoutExpired:
        problem = f"did not finish in {seconds:g}s: log in first, or raise --request-timeout"
        raise _failure(plugin, problem) from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", "its arguments or variables are not valid")
        raise _failure(plugin, f"could not be started: {cause}") from None
    if done.returncode:
        raise _failure(plugin, f"failed with exit code {done.returncode}: log in again")
    return _parse(plugin, done.stdout)


def _exec_info(plugin: ExecPlugin, endpoint: Endpoint, interactive: bool) -> str:
    spec: dict[str, Any] = {"interactive": interactive}
    if plugin.provide_cluster_info:
        cluster = {
            "server": endpoint.server,
            "tls-server-name": endpoint.tls_server_name,
            "insecure-skip-tls-verify": endpoint.insecure,
            "certificate-authority-data": base64.b64encode(endpoint.ca).decode(),
            "proxy-url": endpoint.proxy_url,
            "config": plugin.cluster_config and msgspec.json.decode(plugin.cluster_config),
        }
        spec["cluster"] = {name: value for name, value in cluster.items() if value}
    info = {"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec}
    return msgspec.json.encode(info).decode()


def _parse(plugin: ExecPlugin, output: bytes) -> Issued:
    try:
        printed = msgspec.convert(read_one(output, plugin.command), _ExecCredential)
    except (InputError, msgspec.ValidationError):
        raise _failure(plugin, "did not print an ExecCredential in JSON or YAML") from None
    if printed.api_version != plugin.api_version:
        problem = f"did not answer in {plugin.api_version}: update it, or the kubeconfig"
        raise _failure(plugin, problem)
    status = printed.status
    certificate, key = status.client_certificate_data or "", status.client_key_data or ""
    if not (status.token or (certificate and key)):
        raise _failure(plugin, "printed neither a token nor a certificate with its key")
    until = parse_time(status.expiration_timestamp)
    expiry = until.timestamp() if until else math.inf
    return Issued(status.token or "", certificate.encode(), key.encode(), expiry)


def _failure(plugin: ExecPlugin, problem: str) -> ClusterError:
    return ClusterError(f'the credential plugin "{plugin.command}" {problem}')
