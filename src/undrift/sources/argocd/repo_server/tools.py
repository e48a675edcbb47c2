"""Picks the tool for a source, after the overrides that its folder holds, and runs it."""

from typing import Any

import msgspec
from msgspec.structs import replace

from undrift.model.blocks import typed
from undrift.model.errors import InputError, RenderError
from undrift.model.yaml.reader import read_one
from undrift.render.kustomize import kustomization_in
from undrift.render.output import with_origins
from undrift.render.result import Rendered
from undrift.sources.argocd.repo_server import directory, helm, kustomization
from undrift.sources.argocd.repo_server.job import Job
from undrift.sources.argocd.repo_server.source import NEEDS_SERVER, Source
from undrift.sources.workspace import Tool
from undrift.tools.rejection import Rejected

_BLOCKS: tuple[Tool, ...] = ("helm", "kustomize", "directory")


def prepare(job: Job) -> tuple[Job, Tool]:
    """Applies the folder's `.argocd-source*.yaml` to the job, and picks the tool for it."""
    if not job.folder.is_dir():
        raise Rejected(f'the path "{job.source.path}" is not a folder at {job.revision[:12]}')
    source = job.source
    for name in (".argocd-source.yaml", f".argocd-source-{job.app.instance}.yaml"):
        file = job.checkout.locate(name, job.folder_name)
        if file.is_file():
            source = _overridden(source, read_one(file.read_bytes(), name) or {}, name)
    job = replace(job, source=source)
    tool = _detect(job)
    return job, "directory" if tool in job.settings.disabled else tool


def render(job: Job, *, once: bool = False) -> Rendered:
    """Renders one source. `once` saves the further renders, and so finds no volatile paths."""
    try:
        job, tool = prepare(job)
        if tool == "directory":
            rendered = directory.render(job)
        else:
            rendered = (helm if tool == "helm" else kustomization).render(job, once=once)
    except InputError as error:  # A file of the source, or the tool's output, cannot be parsed.
        raise Rejected(str(error)) from None
    except OSError as error:
        raise RenderError(f"cannot read or copy its files: {error.strerror or error}") from None
    rendered = with_origins(rendered, lambda origin: replace(origin, revision=job.revision))
    return _with_helm_noted(job, rendered) if rendered.used_helm else rendered


def _with_helm_noted(job: Job, rendered: Rendered) -> Rendered:
    wanted, found = job.settings.helm_major, job.helm.find(job.fetcher).major
    if found == wanted:
        caveat = f"its Argo CD may run another Helm than undrift's Helm {found}"
        return replace(rendered, caveats=(*rendered.caveats, caveat))
    used = f"Helm {found}" if found else "a helm of unknown version"
    note = (
        f"its Argo CD runs Helm {wanted}, but it was rendered with {used}, whose output may "
        f"differ: put helm{wanted} on PATH, or set argocd.helm{wanted} in the policy"
    )
    return replace(rendered, notes=(*rendered.notes, note), caveats=(note, *rendered.caveats))


def _overridden(source: Source, patch: Any, name: str) -> Source:
    plain = msgspec.json.decode(msgspec.json.encode(source))
    patched = typed(_merge(plain, patch), Source, name)
    return replace(source, **{block: getattr(patched, block) for block in (*_BLOCKS, "plugin")})


def _merge(target: Any, patch: Any) -> Any:
    """Applies a JSON merge patch."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = _merge(merged.get(key), value)
    return merged


def _detect(job: Job) -> Tool:
    source, plain = job.source, Source()
    if source.plugin is not None:
        raise RenderError(NEEDS_SERVER)
    named = [block for block in _BLOCKS if getattr(source, block) != getattr(plain, block)]
    if len(named) > 1:
        raise RenderError(f"its source has both {named[0]} and {named[1]} settings: keep one")
    if named:
        return named[0]
    if "kustomize" not in job.settings.disabled and kustomization_in(job.folder):
        return "kustomize"
    return "helm" if (job.folder / "Chart.yaml").exists() else "directory"
