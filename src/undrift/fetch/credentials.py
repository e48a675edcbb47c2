"""How to log in to a repository, and where a deploy tool keeps such logins."""

import base64
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from undrift.fetch.urls import Url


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
        """The texts that no message may hold. With no password, the user name is a token."""
        return (self.password or self.username, self.token, self.authorization.partition(" ")[2])

    def __repr__(self) -> str:
        return "Credentials(...)"


class Keyring(Protocol):
    """The credentials that a deploy tool would use for one app."""

    def find(self, url: Url) -> Credentials:
        """Gives the credentials for `url`.

        If they hold no login, the user's own git, helm or docker login applies.
        """

    def address_of(self, name: str) -> str | None:
        """The address of the chart repository that a dependency calls `@name`."""


class FixedKeyring(Struct, frozen=True):
    """A `Keyring` with the credentials of one server, which no other server is shown."""

    server: Url | None = None
    credentials: Credentials = Credentials()

    def find(self, url: Url) -> Credentials:
        is_own = self.server is not None and self.server.origin == url.origin
        return with_address_login(self.credentials if is_own else Credentials(), url)

    def address_of(self, name: str) -> str | None:
        return None


def with_address_login(found: Credentials, url: Url) -> Credentials:
    return replace(found, username=url.login[0], password=url.login[1]) if url.login else found
