"""The digest that Flux records of a build: the SHA-256 of its YAML, after substitution."""

import hashlib
from collections.abc import Sequence

import msgspec

from undrift.fetch.fetcher import Fetcher
from undrift.render.kustomize import build_output
from undrift.render.programs import tool_environment
from undrift.sources.flux.building.variables import Substituted

SEPARATOR = "---\n"
OPTIONS = ("--reorder=none", "--load-restrictor=LoadRestrictionsNone")

# kustomize drops its own annotations. Under this name they keep their length and their order.
_OWN, _DISGUISED = "config.kubernetes.io/", "config.kubernetes.in/"


def digest_of(documents: Sequence[Substituted]) -> str:
    """Takes the digest of the text. It is Flux's only if Flux would spell each value the same."""
    return _sha256(SEPARATOR.join(document.text for document in documents))


def rewritten_digest_of(documents: Sequence[Substituted], fetcher: Fetcher) -> str:
    """Takes the digest after kustomize has quoted, folded and sorted the values as Flux does."""
    folder = fetcher.folder()
    items = {"apiVersion": "v1", "kind": "List", "items": [each.manifest for each in documents]}
    text = msgspec.json.encode(items).decode()
    (folder / "all.json").write_text(text.replace(_OWN, _DISGUISED), encoding="utf-8")
    (folder / "kustomization.yaml").write_text("resources: [all.json]")
    output = build_output(folder, fetcher.limits, OPTIONS, tool_environment(fetcher))
    return _sha256(output.decode().replace(_DISGUISED, _OWN))


def _sha256(text: str) -> str:
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
