"""Builds the kustomization of an Application, with its overrides and argocd-cm's options."""

import re
from collections.abc import Iterator
from functools import partial

from undrift.model.errors import RenderError
from undrift.render import kustomization
from undrift.render.kustomize import kustomization_in
from undrift.render.result import Rendered
from undrift.render.stage import Overlay
from undrift.sources.argocd.repo_server.job import Job
from undrift.sources.argocd.repo_server.overrides import with_overrides
from undrift.tools.rejection import Rejected

# Any other option could run a program, or write a file. A build that needs one then fails.
_SAFE_OPTION = re.compile(
    r"(?<!\S)--(enable[-_]helm|enable[-_]managedby[-_]label)(=true)?(?!\S)"
    r"|(?<!\S)--(load[-_]restrictor|reorder|helm-kube-version|helm-api-versions)[= ](\w\S*)"
)


def render(job: Job, *, once: bool = False) -> Rendered:
    if kustomization_in(job.folder) is None:
        raise Rejected(f"there is no kustomization.yaml in {job.folder_name}")
    given = job.source.kustomize
    overlay = Overlay(job.checkout, job.folder, job.fetcher, partial(with_overrides, job))
    capabilities = job.capabilities_with(given.kube_version, given.api_versions)
    try:
        return kustomization.render(overlay, list(_options(job)), job.helm, capabilities, once=once)
    except Rejected as error:
        if _SAFE_OPTION.sub("", " ".join(job.settings.kustomize_options)).strip():
            # Argo CD builds with an option that was left out here, and so may succeed.
            raise RenderError(str(error)) from None
        raise


def _options(job: Job) -> Iterator[str]:
    for found in _SAFE_OPTION.finditer(" ".join(job.settings.kustomize_options)):
        value = {"none": "LoadRestrictionsNone"}.get(found[4], found[4])
        name = (found[1] or found[3]).replace("_", "-")
        yield f"--{name}={value}" if value else f"--{name}"
