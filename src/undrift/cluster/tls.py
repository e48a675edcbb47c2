"""TLS settings that accept what kubectl accepts."""

import contextlib
import os
import re
import ssl
from collections.abc import Iterator
from pathlib import Path

from undrift.cluster.credentials import Auth
from undrift.cluster.endpoint import Endpoint
from undrift.model.errors import ClusterError

_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----")


def system_context() -> ssl.SSLContext:
    """Trusts the system's authorities."""
    context = _context()
    context.load_default_certs()
    return context


def _context() -> ssl.SSLContext:
    # From Python 3.13, `create_default_context` is strict, and refuses many private CAs.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # Go trusts any certificate that it is given, whether or not it is a root.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def tls_context(endpoint: Endpoint, auth: Auth) -> ssl.SSLContext:
    """Trusts the endpoint's authority, and presents the client certificate if there is one."""
    context = _context()
    context.hostname_checks_common_name = False
    if endpoint.insecure:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    elif endpoint.ca:
        _trust(context, endpoint)
    else:
        context.load_default_certs()
    if auth.certificate:
        _present(context, endpoint, auth)
    return context


def _trust(context: ssl.SSLContext, endpoint: Endpoint) -> None:
    try:
        context.load_verify_locations(cadata=b"\n".join(_CERTIFICATE.findall(endpoint.ca)).decode())
    except (ssl.SSLError, ValueError):
        raise ClusterError(
            f'the certificate authority of "{endpoint.name}" is not a PEM certificate: '
            "fetch the cluster's credentials again"
        ) from None


def _present(context: ssl.SSLContext, endpoint: Endpoint, auth: Auth) -> None:
    try:
        load_client_certificate(context, auth.certificate + b"\n" + auth.key)
    except OSError:
        raise ClusterError(
            f'the client certificate for "{endpoint.name}" cannot be used: '
            "it needs its own key, in PEM and not encrypted"
        ) from None


def load_client_certificate(context: ssl.SSLContext, pem: bytes) -> None:
    """Makes `context` present the certificate and key in `pem`. Raises OSError."""
    with _as_file(pem) as path:
        # Without a password to try, OpenSSL would prompt for one.
        context.load_cert_chain(path, password=b"")


@contextlib.contextmanager
def _as_file(data: bytes) -> Iterator[str]:
    """Yields the path of a file with `data`, as ssl reads keys only from files.

    On Linux the file exists only in memory.
    """
    if hasattr(os, "memfd_create") and Path("/proc/self/fd").is_dir():
        with os.fdopen(os.memfd_create("client-key"), "wb", buffering=0) as file:
            file.write(data)
            yield f"/proc/self/fd/{file.fileno()}"
    else:
        import tempfile

        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "client.pem")
            path.write_bytes(data)
            yield str(path)
