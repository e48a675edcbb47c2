"""Reads tags and artifacts from an OCI registry."""

import hashlib
import re
from typing import TypeVar
from urllib.parse import urlencode, urljoin

import msgspec
from msgspec import Struct

from undrift.fetch import http, semver
from undrift.fetch.credentials import Credentials
from undrift.fetch.urls import DIGEST, Url, parse_url
from undrift.model.errors import RenderError
from undrift.model.regex import regex
from undrift.tools.process import Limits
from undrift.tools.rejection import Rejected

T = TypeVar("T")

_TAG = regex(r"[A-Za-z0-9_][A-Za-z0-9_.+-]{0,127}")
_NAME = regex(r"[a-z0-9][a-z0-9._/-]*")
_ACCEPT = {
    "Accept": "application/vnd.oci.image.manifest.v1+json, "
    "application/vnd.docker.distribution.manifest.v2+json, application/json"
}
_CHART_LAYERS = ("application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip")
_MOST_PAGES = 200


class _Layer(Struct, rename="camel"):
    media_type: str
    digest: str


class _Manifest(Struct):
    layers: list[_Layer] = []


class _Tags(Struct):
    tags: list[str] | None = None


class _Token(Struct):
    token: str = ""
    access_token: str = ""


class Registry:
    """One repository of a registry. In a tag, Helm writes a version's `+` as `_`."""

    def __init__(self, url: Url, credentials: Credentials, limits: Limits) -> None:
        self._url, self._credentials, self._limits = url, credentials, limits
        self._name = url.path.strip("/")
        if not _NAME.fullmatch(self._name):
            raise RenderError(f"{url} names no repository of a registry")
        self._host = "registry-1.docker.io" if url.host == "docker.io" else url.authority
        self._scheme = "http" if credentials.plain_http else "https"
        self._session = credentials

    def tag_for(self, revision: str) -> str:
        """Finds the highest tag that a constraint allows.

        Any other revision is returned as it is.
        """
        if not semver.is_constraint(revision):
            return revision
        tag = semver.highest(revision, self._tags())
        if tag is None:
            raise Rejected(f'{self._url} has no version that matches "{revision}"')
        return tag

    def digest_of(self, tag: str) -> str:
        return _digest(self._manifest(tag))

    def content(self, revision: str, media_type: str | None = None) -> tuple[bytes, bool]:
        """Downloads the artifact's archive, and says whether it is a chart.

        The archive is the only tar layer, or else the first layer of `media_type`. An empty
        `media_type` matches any layer.
        """
        layers = self._decode(self._manifest(revision), _Manifest).layers
        archives = [layer for layer in layers if re.search(r"\btar\b", layer.media_type)]
        if media_type is not None:
            archives = [layer for layer in layers if media_type in ("", layer.media_type)][:1]
            if not archives:
                raise RenderError(f"{self._url}:{revision} has no layer {media_type}".rstrip())
        if len(archives) != 1 or not DIGEST.fullmatch(archives[0].digest):
            raise RenderError(f"{self._url}:{revision} must have exactly one tar layer")
        layer = archives[0]
        blob = self._get(f"blobs/{layer.digest}").content(f"{self._url}:{revision}")
        if _digest(blob) != layer.digest:
            raise RenderError(f"{self._url}:{revision} does not match its digest")
        return blob, layer.media_type in _CHART_LAYERS

    def _manifest(self, revision: str) -> bytes:
        if not (_TAG.fullmatch(revision) or DIGEST.fullmatch(revision)):
            raise RenderError(f'"{revision}" is not a tag or a digest')
        reply = self._get(f"manifests/{revision.replace('+', '_')}")
        if reply.status == 404:
            raise Rejected(f'{self._url} has no version "{revision}"')
        body = reply.content(f"{self._url}:{revision}")
        if DIGEST.fullmatch(revision) and _digest(body) != revision:
            raise RenderError(f"{self._url}@{revision} does not match its digest")
        return body

    def _tags(self) -> list[str]:
        tags, page = list[str](), "tags/list"
        for _ in range(_MOST_PAGES):
            reply = self._get(page)
            tags += self._decode(reply.content(f"the tags of {self._url}"), _Tags).tags or []
            following = re.search(r"<[^>?]*(\?[^>]*)>", reply.headers.get("link", ""))
            if following is None:
                return [tag.replace("_", "+") for tag in tags]
            page = f"tags/list{following[1]}"
        raise RenderError(f"{self._url} has too many tags: name one version")

    def _get(self, path: str) -> http.Reply:
        url = parse_url(f"{self._scheme}://{self._host}/v2/{self._name}/{path}", "https", "http")
        try:
            reply = http.get(url, self._session, self._limits, _ACCEPT)
        except RenderError:
            # Container tools take plain HTTP from a registry on the same machine.
            if not url.is_loopback or self._scheme == "http":
                raise
            self._scheme = "http"
            return self._get(path)
        challenge = reply.headers.get("www-authenticate", "")
        if reply.status == 401 and challenge.lower().startswith("bearer "):
            self._log_in(url, dict(re.findall(r'(\w+)="([^"]*)"', challenge)))
            reply = http.get(url, self._session, self._limits, _ACCEPT)
        return reply

    def _log_in(self, url: Url, challenge: dict[str, str]) -> None:
        query = {"service": challenge.get("service", ""), "scope": f"repository:{self._name}:pull"}
        realm = urljoin(url.text, challenge.get("realm", ""))
        address = f"{realm}{'&' if '?' in realm else '?'}{urlencode(query)}"
        reply = http.get(parse_url(address, "https", url.scheme), self._credentials, self._limits)
        granted = self._decode(reply.content(self._url), _Token)
        token = granted.token or granted.access_token
        self._session = msgspec.structs.replace(self._credentials, token=token)

    def _decode(self, body: bytes, shape: type[T]) -> T:
        return http.decode_json(body, shape, f"the registry of {self._url}")


def _digest(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"
