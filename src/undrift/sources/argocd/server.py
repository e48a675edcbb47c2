"""Desired state from Argo CD's own API, which can run plugins. Secret values arrive masked."""

import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote, urlencode

from msgspec import Struct, field

from undrift.fetch import http
from undrift.fetch.credentials import Credentials
from undrift.fetch.urls import parse_url, try_url
from undrift.model.errors import InputError, RenderError, UndriftError
from undrift.model.objects import LAST_APPLIED, Desired, Object, Origin, Ref, annotations_of
from undrift.model.paths import ABSENT, with_value
from undrift.model.yaml.reader import Document
from undrift.render.output import read_objects
from undrift.render.result import Rendered
from undrift.sources.argocd.cli_config import as_pem, saved_login
from undrift.sources.argocd.tracking import INSTALLATION_ID, TRACKING_ID
from undrift.tools.process import Limits
from undrift.tools.redact import without_secrets, without_userinfo

_NAME = "Argo CD's API"


class _About(Struct):
    version: str = field(default="", name="Version")


class _Item(Struct):
    target_state: str = field(default="null", name="targetState")


class _Managed(Struct):
    items: list[_Item] | None = None


class _Manifests(Struct):
    manifests: list[str] | None = None


class Server:
    """A client of Argo CD's API.

    Raises InputError if the address or the argocd CLI's config cannot be used.
    """

    def __init__(self, address: str, limits: Limits) -> None:
        url = try_url(address if "://" in address else f"https://{address}")
        if url is None or url.scheme not in ("https", "http"):
            shown = without_userinfo(address)
            raise InputError(f'--argocd-server "{shown}" is not like https://argocd.example.com')
        saved, token = saved_login(url)
        base = url.text.rstrip("/")
        if "://" not in address and saved.plain_text:
            base = base.replace("https", "http", 1)
        if not url.path.strip("/") and saved.grpc_web_root_path:
            base += f"/{saved.grpc_web_root_path.strip('/')}"
        self._base, self._limits = base, limits
        self._login = Credentials(
            token=os.environ.get("ARGOCD_AUTH_TOKEN", "").strip() or token,
            insecure=saved.insecure,
            authorities=as_pem(saved.certificate_authority_data),
        )

    def version(self) -> str | None:
        """Asks for Argo CD's version, or gives None. A later request reports any failure."""
        try:
            url = parse_url(f"{self._base}/api/version", "https", "http")
            return http.decode_json(
                http.get(url, self._login, self._limits).body, _About, _NAME
            ).version
        except UndriftError:
            return None

    def last_compared(self, app: Object) -> Rendered:
        """What Argo CD's controller last rendered. It costs Argo CD no new render."""
        body = self._get(app, "managed-resources", [])
        items = http.decode_json(body, _Managed, _NAME).items or []
        return _objects([item.target_state for item in items])

    def at(self, app: Object, revisions: Sequence[str]) -> Rendered:
        """A render of the sources in the app's spec, each at its revision."""
        if app["spec"].get("sources"):
            query = [("revisions", revision) for revision in revisions]
            query += [("sourcePositions", str(index + 1)) for index in range(len(revisions))]
        else:
            query = [("revision", revision) for revision in revisions]
        body = self._get(app, "manifests", query)
        return _objects(http.decode_json(body, _Manifests, _NAME).manifests or [])

    def _get(self, app: Object, what: str, query: list[tuple[str, str]]) -> bytes:
        name, namespace = app["metadata"]["name"], app["metadata"].get("namespace", "")
        path = f"api/v1/applications/{quote(name, safe='')}/{what}"
        address = f"{self._base}/{path}?{urlencode([('appNamespace', namespace), *query])}"
        reply = http.get(parse_url(address, "https", "http"), self._login, self._limits)
        if reply.status == 200:
            return reply.body
        # The server's text can quote what a plugin printed.
        advice = {
            401: "set ARGOCD_AUTH_TOKEN, or run `argocd login`",
            403: "the token needs `get` on the app, and Argo CD must know the app",
        }.get(reply.status, f"`argocd app manifests {name}` shows the cause")
        message = f"{_NAME} at {self._base} answered HTTP {reply.status}: {advice}"
        raise RenderError(without_secrets(message, self._login.secrets))


def _objects(states: list[str]) -> Rendered:
    values: list[Any] = [http.decode_json(state or "null", object, _NAME) for state in states]
    found = read_objects((Document(value, 1) for value in values if value is not None), _NAME)
    objects = (
        Desired(_unmarked(d.manifest), Origin(_NAME), masked=Ref.of(d.manifest).is_secret)
        for d in found.objects
    )
    return Rendered(tuple(objects), found.unnamed)


def _unmarked(manifest: Object) -> Object:
    """Removes the annotations that Argo CD has added to what is in Git."""
    for key in (TRACKING_ID, INSTALLATION_ID, LAST_APPLIED):
        if key in annotations_of(manifest):
            manifest = with_value(manifest, ("metadata", "annotations", key), ABSENT)
    return manifest
