"""Picks the credentials for an address from Argo CD's Secrets, as Argo CD does."""

from collections.abc import Callable, Mapping, Sequence

import msgspec
from msgspec import Struct

from undrift.fetch.credentials import Credentials, with_address_login
from undrift.fetch.urls import Url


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


class ProjectKeyring(Struct, frozen=True):
    """A `Keyring` for one project. Secrets are read only when a download needs them."""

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
        found = with_address_login(found, url)
        authorities = self.trust.authorities.get(url.host, "")
        return msgspec.structs.replace(
            found, authorities=authorities, known_hosts=self.trust.known_hosts
        )

    def address_of(self, name: str) -> str | None:
        return next((secret.url.text for secret in self.secrets() if secret.name == name), None)


def _is_for(own: Url, url: Url) -> bool:
    """Whether a Secret for `own` holds for `url`.

    A registry's holds for the charts below it too.
    """
    if own.scheme == "oci":
        return f"{url.identity}/".startswith(own.identity.rstrip("/") + "/")
    return own.identity == url.identity


def _starts(prefix: Url, url: Url) -> bool:
    """Whether `url` begins with `prefix`, and is on the same server.

    As plain text, `https://git.example.com` would be a prefix of `https://git.example.com.test`.
    """
    start = prefix.repository + ("/" if prefix.repository and prefix.path.endswith("/") else "")
    return prefix.origin == url.origin and f"{url.repository}/".startswith(start)
