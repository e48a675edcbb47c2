"""Where a kustomization, or the configuration of a built-in plugin, names other files."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs

from undrift.fetch.fetcher import Remote
from undrift.fetch.urls import parse_url
from undrift.model.errors import RenderError

# Keys are in lower case, as kustomize ignores case. A leaf is the role of the text found there.
Roles = dict[str, Any]

_GENERATOR: Roles = {"files": "keyed file", "envs": "file", "env": "file"}
_HELM: Roles = {
    "charthome": "chart home",
    "confighome": "forbidden",
    "valuesfile": "file",
    "additionalvaluesfiles": "file",
    "repo": "chart repository",
    **dict.fromkeys(
        ("name", "version", "releasename", "namespace", "nametemplate", "kubeversion"), "argument"
    ),
    "apiversions": "argument",
}
KUSTOMIZATION: Roles = {
    **dict.fromkeys(("resources", "bases", "components"), "resource"),
    **dict.fromkeys(("generators", "transformers", "validators"), "plugin"),
    **dict.fromkeys(("crds", "configurations"), "file"),
    **{
        name: {"path": "file"} for name in ("patches", "patchesjson6902", "replacements", "openapi")
    },
    "patchesstrategicmerge": "file or inline",
    "configmapgenerator": _GENERATOR,
    "secretgenerator": _GENERATOR,
    "helmglobals": _HELM,
    "helmcharts": _HELM,
    "helmchartinflationgenerator": "forbidden",
}
PLUGIN: Roles = {
    **_GENERATOR,
    **_HELM,
    "path": "file",
    "paths": "file or inline",
    "targetfilepath": "file",
    "replacements": {"path": "file"},
    "items": "forbidden",
}

_REMOTE = re.compile(r"(?i)git::|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@[\w.-]+[:/]|github\.com[:/]")
_START = re.compile(r"(?i)[a-z]+://[^/]+/|[^/@]+@[^/:]+[:/]")
_END_OF_REPOSITORY = re.compile(r"(.*?_git/[^/]+)/?(.*)|(.*?)//(.*)|(.*?\.git)(?:/(.*))?")
_ARGUMENT = re.compile(r"(?!-|/)(?!.*(\.\.|\{\{)).*")


def rewrite(node: Any, roles: Roles | str, change: Callable[[str, str], str], key: str = "") -> Any:
    """A copy of `node` in which `change(role, text)` has replaced each text that has a role."""
    if roles == "forbidden" and node:
        raise RenderError(
            f"{key} is not allowed, as it can reach outside the repository: remove it"
        )
    if isinstance(node, list):
        return [rewrite(item, roles, change, key) for item in node]
    if isinstance(roles, str):
        return change(roles, node) if isinstance(node, str) and node else node
    if not isinstance(node, dict):
        return node
    return {
        name: rewrite(value, roles[name.casefold()], change, name)
        if name.casefold() in roles
        else value
        for name, value in node.items()
    }


def check_helm_text(role: str, text: str) -> None:
    """Refuses text that helm could take for an option or a path. Kustomize checks none."""
    if role == "chart repository":
        parse_url(text, "https", "http", "oci")
    elif not _ARGUMENT.fullmatch(text):
        raise RenderError(f"{text[:200]!r} cannot be passed to helm")


def is_remote(text: str) -> bool:
    return _REMOTE.match(text) is not None


def may_be_download(text: str) -> bool:
    """Whether an address may be a file, and not a repository.

    Kustomize tries a web address as a file before it tries it as a repository.
    """
    rest = text.partition("://")[2]
    marked = re.search(r"//|\.git(/|\?|$)|/_git/", rest) or re.search(r"[?&](ref|version)=", rest)
    return text.startswith(("https://", "http://")) and not marked


def remote_base(text: str) -> tuple[Remote, str]:
    """The repository of a remote base, and the folder in it."""
    address, _, query = re.sub(r"(?i)^git::", "", text).partition("?")
    address = re.sub(r"(?i)^github\.com[:/]", "https://github.com/", address)
    options = parse_qs(query)
    revision = (options.get("ref") or options.get("version") or [""])[0]
    start = _START.match(address)
    if start is None:
        return Remote("git", address, revision), ""
    host, rest = start[0], address[start.end() :]
    if "://" not in host:
        host = f"{host[:-1]}:"
    if marked := _END_OF_REPOSITORY.fullmatch(rest):
        repository, folder = [*(part for part in marked.groups() if part is not None), ""][:2]
    else:
        parts = rest.split("/")
        repository, folder = "/".join(parts[:2]), "/".join(parts[2:])
    return Remote("git", host + repository, revision), folder
