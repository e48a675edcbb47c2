"""The addresses that a source may have. Any other is refused."""

from urllib.parse import unquote

from msgspec import Struct

from undrift.model.errors import RenderError
from undrift.model.regex import regex
from undrift.tools.redact import without_userinfo

DIGEST = regex(r"sha256:[0-9a-f]{64}")

DOCKER_HUB = ("docker.io", "index.docker.io", "registry-1.docker.io")
_HOST = r"(?P<host>[A-Za-z0-9_][A-Za-z0-9_.-]*|\[[0-9A-Fa-f:.]+\])"
_URL = regex(
    rf"(?P<scheme>(?i:https?|ssh|oci))://(?:(?P<user>[^/?#@\s\\]*)@)?{_HOST}"
    r"(?::(?P<port>[0-9]{1,5}))?(?P<path>/[^\x00-\x1f\x7f\\]*)?"
)
_SCP = regex(rf"(?P<user>[^/:@\s]+)@{_HOST}:(?P<path>[^\x00-\x20\x7f\\:-][^\x00-\x20\x7f\\]*)")
_SSH_USER = regex(r"[A-Za-z0-9_][A-Za-z0-9_.+-]*|")
_USUAL_PORTS = {"https": "443", "http": "80", "ssh": "22", "oci": "443"}


class Url(Struct, frozen=True):
    """A checked address. `text` has no password, so it may be shown and passed as an argument."""

    text: str
    scheme: str
    host: str
    # Empty for the scheme's usual port.
    port: str
    path: str
    # The user name and password that were written into an address that is not SSH.
    login: tuple[str, str] | None = None

    @property
    def authority(self) -> str:
        return f"{self.host}:{self.port}" if self.port else self.host

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.authority}"

    @property
    def without_query(self) -> str:
        """The address for a message, since a query may hold a token."""
        return self.text.partition("?")[0]

    @property
    def is_loopback(self) -> bool:
        return self.host in ("localhost", "127.0.0.1", "[::1]")

    @property
    def repository(self) -> str:
        """The path, in a form that is equal for two spellings of it."""
        return self.path.lower().strip("/").removesuffix(".git")

    @property
    def identity(self) -> str:
        """A key that is equal for two spellings of one repository."""
        return f"{self.origin}/{self.repository}"

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Url({self.text!r})"


def parse_url(text: str, *schemes: str) -> Url:
    """Checks an address.

    Raises RenderError unless `text` is a well-formed address with one of `schemes`.
    """
    url = try_url(text)
    if url is None or url.scheme not in schemes:
        allowed = ", ".join(f"{scheme}://" for scheme in schemes)
        shown = without_userinfo(text)[:200]
        raise RenderError(f'the address "{shown}" is not allowed: use one of {allowed}')
    return url


def try_url(text: str) -> Url | None:
    text = text.strip()
    found = _URL.fullmatch(text) or _SCP.fullmatch(text)
    if found is None:
        return None
    parts = found.groupdict(default="")
    scheme, port, user = parts.get("scheme", "ssh").lower(), parts.get("port", ""), parts["user"]
    # A server would resolve `..`, and so serve another repository than the credentials are for.
    if ".." in unquote(parts["path"].partition("?")[0]).split("/"):
        return None
    login = None
    if scheme != "ssh":
        name, _, password = user.partition(":")
        login = (unquote(name), unquote(password)) if user else None
        text = f"{scheme}://{text[found.start('host') :]}"
    elif not _SSH_USER.fullmatch(user):
        return None
    port = "" if port == _USUAL_PORTS[scheme] else port
    return Url(text, scheme, parts["host"].lower(), port, parts["path"], login)


def with_scheme(text: str) -> str:
    """Adds `oci://` to an address with no scheme, which is how chart registries are written."""
    return text if "://" in text or _SCP.fullmatch(text) else f"oci://{text}"
