"""Charts from chart repositories and registries, other OCI artifacts, and files at a URL."""

import re
from urllib.parse import urljoin

import msgspec
from msgspec import Struct

from undrift.fetch import http, semver
from undrift.fetch.credentials import Credentials, Keyring, with_address_login
from undrift.fetch.logins import with_helm_login
from undrift.fetch.oci import Registry
from undrift.fetch.urls import Url, parse_url
from undrift.model.errors import RenderError, UndriftError
from undrift.model.once import Once
from undrift.model.yaml.reader import read_one
from undrift.tools.process import Limits
from undrift.tools.rejection import Rejected


class _Entry(Struct):
    version: str | int | float = ""
    urls: list[str] | None = None


class _Index(Struct):
    entries: dict[str, list[_Entry | None] | None] | None


class Downloads:
    """Downloads charts and files, and asks each server a question only once.

    It keeps the answers for as long as it lives, so make a new one to see new versions.
    """

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._logins, self._indexes = Once[Credentials](), Once[_Index]()
        self._answers, self._files = Once[str](), Once[bytes]()

    def chart_version(self, url: Url, keyring: Keyring, chart: str, wanted: str) -> str:
        if url.scheme == "oci":
            return self._tag(_below(url, chart), keyring, wanted)
        return str(self._entry(url, keyring, chart, wanted).version)

    def chart(
        self, url: Url, keyring: Keyring, chart: str, version: str, *, pass_credentials: bool
    ) -> bytes:
        if url.scheme == "oci":
            return self.artifact(_below(url, chart), keyring, version)[0]
        entry = self._entry(url, keyring, chart, version)
        if not entry.urls:
            raise RenderError(f"{url} lists no address for {chart} {version}")
        place = parse_url(urljoin(_in(url, ""), entry.urls[0]), "https", "http", "oci")
        if place.scheme == "oci":
            name = parse_url(re.sub(r":[^/:]+$", "", place.text), "oci")
            return self.artifact(name, keyring, version)[0]
        login = self._login(
            url if pass_credentials or place.origin == url.origin else place, keyring
        )
        # Like helm, it ignores the index's digest, which is stale if the chart was pushed again.
        return http.get(place, login, self._limits).content(f"{chart} {version} from {url}")

    def artifact_digest(self, url: Url, keyring: Keyring, wanted: str) -> str:
        tag, registry = self._tag(url, keyring, wanted), self._registry(url, keyring)
        key = ("digest", url.identity, self._login(url, keyring), tag)
        return self._answers.get(key, lambda: registry.digest_of(tag))

    def artifact(
        self, url: Url, keyring: Keyring, revision: str, layer: str | None = None
    ) -> tuple[bytes, bool]:
        return self._registry(url, keyring).content(revision, layer)

    def file(self, url: Url) -> bytes:
        """Downloads a file as helm and kustomize do, with no login but that in the address."""
        login = with_address_login(Credentials(), url)

        def download() -> bytes:
            return http.get(url, login, self._limits).content(url.without_query)

        return self._files.get(url, download)

    def _tag(self, url: Url, keyring: Keyring, wanted: str) -> str:
        key = ("tag", url.identity, self._login(url, keyring), wanted)
        return self._answers.get(key, lambda: self._registry(url, keyring).tag_for(wanted))

    def _registry(self, url: Url, keyring: Keyring) -> Registry:
        return Registry(url, self._login(url, keyring), self._limits)

    def _login(self, url: Url, keyring: Keyring) -> Credentials:
        found = keyring.find(url)
        return self._logins.get((url, found), lambda: with_helm_login(found, url, self._limits))

    def _entry(self, url: Url, keyring: Keyring, chart: str, wanted: str) -> _Entry:
        login = self._login(url, keyring)
        index = self._indexes.get((url.identity, login), lambda: self._index(url, login))
        listed = (index.entries or {}).get(chart) or []
        entries = {str(entry.version): entry for entry in listed if entry}
        if not entries:
            raise Rejected(f'{url} has no chart "{chart}"')
        version = wanted if wanted in entries else semver.highest(wanted, entries)
        if version is None:
            raise Rejected(f'{url} has no version of {chart} that matches "{wanted}"')
        return entries[version]

    def _index(self, url: Url, login: Credentials) -> _Index:
        name = f"the index of {url}"
        body = http.get(parse_url(_in(url, "index.yaml"), url.scheme), login, self._limits)
        content = body.content(name)
        try:
            return msgspec.convert(read_one(content, name), _Index)
        except (UndriftError, msgspec.ValidationError) as error:
            raise RenderError(f"{url} is not a chart repository: {error}") from None


def _in(url: Url, name: str) -> str:
    start, mark, query = url.text.partition("?")
    return f"{start.rstrip('/')}/{name}{mark}{query}"


def _below(url: Url, chart: str) -> Url:
    return msgspec.structs.replace(parse_url(_in(url, chart), "oci"), login=url.login)
