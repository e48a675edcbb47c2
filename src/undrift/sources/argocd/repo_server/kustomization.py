"""Builds the kustomization of an Application, with its overrides and argocd-cm's options."""

import re
from collections.abc import Iterator
from pathlib import Path

from undrift.model.errors import RenderError
from undrift.model.objects import Desired, Origin
from undrift.model.yaml.reader import read_documents
from undrift.render.kustomize import build_output, kustomization_in
from undrift.render.output import compare_renders, objects_in
from undrift.sources.argocd.repo_server.helm import capability_flags
from undrift.sources.argocd.repo_server.job import Job, Rendered
from undrift.sources.argocd.repo_server.stage import Stage

# Any other option could run a program, or write a file. A build that needs one then fails.
_SAFE_OPTION = re.compile(
    r"(?<!\S)--(enable[-_]helm|enable[-_]managedby[-_]label)(=true)?(?!\S)"
    r"|(?<!\S)--(load[-_]restrictor|reorder|helm-kube-version|helm-api-versions)[= ](\w\S*)"
)


def render(job: Job, *, once: bool = False) -> Rendered:
    """With Helm charts in it, and unless `once`, it builds again to find what is volatile."""
    if kustomization_in(job.folder) is None:
        raise RenderError(f"there is no kustomization.yaml in {job.folder_name}")
    options, environment = list(_options(job)), job.tool_environment()

    def build(folder: Path, *more: str) -> bytes:
        try:
            return build_output(folder, job.fetcher.limits, [*options, *more], environment)
        except RenderError as error:
            # The copy's name means nothing to the user, and would make each run's error a new one.
            copy = rf"{re.escape(str(job.checkout.root.parent))}/\w+(/0)?(/|\b)"
            raise RenderError(re.sub(copy, "", str(error))) from None

    stage = Stage(job, build)
    folder, given = stage.place(job.checkout, job.folder), job.source.kustomize
    if not stage.uses_helm:
        return Rendered(tuple(_objects(job, build(folder))))
    flags = list(capability_flags(job, "--helm-", given.kube_version, given.api_versions))
    first, others = _objects(job, build(folder, *flags)), []
    if not once:
        stage.advance_clock(folder)
        others.append(_objects(job, build(folder, *flags)))
    return Rendered(
        *compare_renders(first, others), asked_cluster=True, repeatable=stage.repeatable
    )


def _options(job: Job) -> Iterator[str]:
    for found in _SAFE_OPTION.finditer(" ".join(job.settings.kustomize_options)):
        value = {"none": "LoadRestrictionsNone"}.get(found[4], found[4])
        name = (found[1] or found[3]).replace("_", "-")
        yield f"--{name}={value}" if value else f"--{name}"


def _objects(job: Job, output: bytes) -> list[Desired]:
    name = f"the build of {job.folder_name}"
    origin = Origin(job.folder_name)
    return [Desired(d.manifest, origin) for d in objects_in(read_documents(output, name), name)]
