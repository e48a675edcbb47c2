"""The guard's self-signed certificate, and its renewal. No key outlives the process."""

import ipaddress
import os
import ssl
import tempfile
from datetime import datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID
from msgspec import Struct

from undrift.model.clock import Clock

LIFETIME = timedelta(days=30)
# For an API server whose clock is behind.
_BACKDATED = timedelta(hours=1)
# A new certificate is served only after every API server has had this long to learn of it.
OVERLAP = timedelta(minutes=1)
_MOST_OTHERS = 16
_PEM = serialization.Encoding.PEM


class _Issued(Struct, frozen=True):
    pem: bytes
    context: ssl.SSLContext
    renew_at: datetime


class Certificates:
    """One thread calls `renew`. Any thread may read `context`."""

    def __init__(self, host: str, clock: Clock) -> None:
        self._host, self._clock = host, clock
        self._served = self._newest = _issue(host, clock.now())
        self._published_at: datetime | None = None

    @property
    def context(self) -> ssl.SSLContext:
        return self._served.context

    def renew(self) -> None:
        """Issues a certificate once the last is half spent, and serves it once it is trusted."""
        now = self._clock.now()
        if now >= self._newest.renew_at:
            self._newest, self._published_at = _issue(self._host, now), None
        elif self._published_at and now >= self._published_at + OVERLAP:
            self._served = self._newest

    def mark_published(self) -> None:
        """Notes that the API server has the newest certificate."""
        self._published_at = self._published_at or self._clock.now()

    def are_in(self, bundle: bytes) -> bool:
        return self._served.pem in bundle and self._newest.pem in bundle

    def added_to(self, bundle: bytes) -> bytes:
        """The bundle with these certificates. Others stay, for replicas behind the same URL."""
        try:
            others = x509.load_pem_x509_certificates(bundle)
        except ValueError:
            others = []
        now = self._clock.now()
        valid = [other.public_bytes(_PEM) for other in others if other.not_valid_after_utc > now]
        return b"".join(dict.fromkeys([self._newest.pem, self._served.pem, *valid[:_MOST_OTHERS]]))


def _issue(host: str, now: datetime) -> _Issued:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "undrift guard")])
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - _BACKDATED)
        .not_valid_after(now + LIFETIME)
        .add_extension(x509.SubjectAlternativeName([_general_name(host)]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, password = certificate.public_bytes(_PEM), os.urandom(32).hex().encode()
    encryption = serialization.BestAvailableEncryption(password)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    # The ssl module reads a key only from a file, so the key is encrypted while it is in one.
    with tempfile.NamedTemporaryFile() as file:
        file.write(pem + key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, encryption))
        file.flush()
        context.load_cert_chain(file.name, password=password)
    return _Issued(pem, context, now + LIFETIME / 2)


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
