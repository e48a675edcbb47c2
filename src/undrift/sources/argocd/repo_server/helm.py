"""Renders a chart with the values and the settings of an Application's source."""

from functools import partial
from pathlib import Path

from undrift.model.objects import Origin
from undrift.model.yaml.writer import dump
from undrift.render import helm
from undrift.render.dependencies import ChartFolder, with_dependencies
from undrift.render.helm import InputFile, Parameter, Release
from undrift.render.output import with_origins
from undrift.render.result import Rendered
from undrift.sources.argocd.repo_server import values
from undrift.sources.argocd.repo_server.job import Job


def render(job: Job, *, once: bool = False) -> Rendered:
    chart = chart_folder(job)
    rendered = helm.render(
        chart.read(),
        _release(job),
        job.helm,
        job.fetcher,
        add_dependencies=partial(with_dependencies, chart),
        once=once,
    )
    return with_origins(rendered, partial(_in_repository, job)) if job.source.is_git else rendered


def chart_folder(job: Job) -> ChartFolder:
    return ChartFolder(job.checkout, job.folder, job.fetcher, job.source.helm.pass_credentials)


def _release(job: Job) -> Release:
    given = job.source.helm
    files = [InputFile(file.name, file.read(job)) for file in values.value_files(job)]
    if inline := given.values if given.values_object is None else dump(given.values_object):
        files.append(InputFile("inline-values.yaml", inline.encode()))
    return Release(
        name=given.release_name or job.app.name,
        namespace=given.namespace or job.app.namespace or "default",
        capabilities=job.capabilities_with(given.kube_version, given.api_versions),
        values=tuple(files),
        parameters=tuple(
            Parameter(p.name, job.expand(p.value), p.force_string) for p in given.parameters
        ),
        file_parameters=tuple(
            (p.name, InputFile(p.path, values.find(job, p.path).read(job)))
            for p in given.file_parameters
        ),
        include_crds=not given.skip_crds,
        skip_tests=given.skip_tests,
        skip_schema_validation=given.skip_schema_validation,
    )


def _in_repository(job: Job, origin: Origin) -> Origin:
    """Names a template by its folder in the repository, where helm names it by its chart."""
    return Origin(Path(job.folder_name, origin.file.partition("/")[2]).as_posix())
