"""Runs `helm template` as Argo CD does, on a private copy of the chart and its values."""

import base64
import contextlib
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from undrift.model.errors import InputError, RenderError
from undrift.model.objects import Desired, Origin
from undrift.model.yaml.reader import read_documents
from undrift.model.yaml.writer import dump
from undrift.render.output import compare_renders, helm_objects
from undrift.sources.argocd.repo_server import chart, values
from undrift.sources.argocd.repo_server.dependencies import with_dependencies
from undrift.sources.argocd.repo_server.job import Job, Rendered
from undrift.tools.process import ToolFailed, run
from undrift.tools.redact import redacted

# It changes the hour always, and the date for most of the day.
OTHER_TIME_ZONE = "Etc/GMT-14"

_MISSING_DEPENDENCY = "but missing in charts"
# Helm runs the name as a template, which could read the environment.
_RELEASE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")
# Helm would read what follows `=` or `,` as another file.
_KEY = re.compile(r"(?:[^=,\\]|\\[^=,])+")
_RENDERS_AGAINST_CHANCE = 6
_SHORTEST_SECRET = 6


def render(job: Job, *, once: bool = False) -> Rendered:
    """Unless `once`, it renders again to find the values that are random or read the clock."""
    files = chart.read_chart(job.checkout, job.folder)
    template = _Template(job)
    try:
        try:
            first = template.run(files)
        except ToolFailed as failure:
            if _MISSING_DEPENDENCY not in failure.said:
                raise
            files = with_dependencies(job, files)
            first = template.run(files)
        others = [] if once else _render_again(template, files)
    except ToolFailed as failure:
        raise redacted(failure, template.secrets(files, failure.said)) from None
    objects, unnamed = compare_renders([_placed(job, d) for d in first], others)
    return Rendered(objects, unnamed, asked_cluster=True)


def _render_again(template: "_Template", files: chart.Files) -> list[list[Desired]]:
    if chart.has_clock_in_values(files | template.inputs):
        time.sleep(1)
        template.environment["TZ"] = OTHER_TIME_ZONE
    count = _RENDERS_AGAINST_CHANCE if chart.may_repeat_by_chance(files) else 1
    later = chart.with_later_clock(files)
    return [template.run(later) for _ in range(count)]


def _placed(job: Job, desired: Desired) -> Desired:
    """Helm names a template by its chart, and a repository knows it by its folder."""
    if not job.source.is_git:
        return desired
    inner = desired.origin.file.partition("/")[2]
    return replace(desired, origin=Origin(Path(job.folder_name, inner).as_posix()))


class _Template:
    """The command for one source. Every file that it names has a name chosen here."""

    def __init__(self, job: Job) -> None:
        self._job, self._folder = job, job.fetcher.folder()
        self._written: chart.Files | None = None
        self._chart = ""
        self.environment = job.tool_environment()
        self.inputs: chart.Files = {}
        self._flags = [*_identity_flags(job), *self._value_flags(), *_parameter_flags(job)]
        chart.write_chart(self.inputs, self._folder)

    def run(self, files: chart.Files) -> list[Desired]:
        if files != self._written:
            folder = self._job.fetcher.folder()
            chart.write_chart(files, folder)
            self._written, self._chart = files, str(folder)
        command = ["helm", "template", self._chart, *self._flags]
        # Validation changes no output, so a schema that would read other files is not run.
        if self._job.source.helm.skip_schema_validation or chart.refers_outside(files):
            command.append("--skip-schema-validation")
        limits = self._job.fetcher.limits
        output = run("helm template", command, limits, cwd=self._folder, env=self.environment)
        return helm_objects(output, "helm's output")

    def secrets(self, files: chart.Files, said: str) -> list[str]:
        """Any value may be a password. One that is part of a template's path is only a name."""
        texts = [self._job.expand(p.value) for p in self._job.source.helm.parameters]
        for name, content in {"values.yaml": files.get("values.yaml", b""), **self.inputs}.items():
            texts.append(content.decode(errors="replace").strip())
            with contextlib.suppress(InputError):
                texts += _strings([document.value for document in read_documents(content, name)])
        paths = " ".join(re.findall(r"\S*/templates/\S*", said))
        texts = [text for text in texts if len(text) >= _SHORTEST_SECRET and text not in paths]
        return texts + [base64.b64encode(text.encode()).decode() for text in texts]

    def _value_flags(self) -> Iterator[str]:
        job, helm = self._job, self._job.source.helm
        for file in values.value_files(job):
            yield f"--values={self._add(file.name, file.read(job))}"
        inline = helm.values if helm.values_object is None else dump(helm.values_object)
        if inline:
            yield f"--values={self._add('inline-values.yaml', inline.encode())}"
        if job.extra_values:
            yield f"--values={self._add('extra-values.yaml', dump(job.extra_values).encode())}"
        for parameter in helm.file_parameters:
            if not _KEY.fullmatch(parameter.name):
                raise RenderError(f"{parameter.name!r} is not a name for a file parameter")
            content = values.find(job, parameter.path).read(job)
            yield f"--set-file={parameter.name}={self._add(parameter.path, content)}"

    def _add(self, name: str, content: bytes) -> str:
        plain = re.sub(r"[^A-Za-z0-9_.-]", "_", name.partition("?")[0].rpartition("/")[2])
        own = f"{len(self.inputs) + 1}-{plain[-100:]}"
        self.inputs[own] = content
        return own


def _identity_flags(job: Job) -> Iterator[str]:
    helm = job.source.helm
    release = helm.release_name or job.app.name
    if not _RELEASE_NAME.fullmatch(release):
        raise RenderError(f"{release[:200]!r} is not a name for a Helm release")
    yield f"--name-template={release}"
    yield f"--namespace={helm.namespace or job.app.namespace or 'default'}"
    yield from capability_flags(job, "--", helm.kube_version, helm.api_versions)
    if not helm.skip_crds:
        yield "--include-crds"
    if helm.skip_tests:
        yield "--skip-tests"


def capability_flags(job: Job, prefix: str, version: str, apis: Sequence[str]) -> Iterator[str]:
    """What the source says of the cluster, or else what the cluster says of itself."""
    if version := version or job.capabilities.version:
        yield f"{prefix}kube-version={version}"
    yield from (f"{prefix}api-versions={api}" for api in apis or job.capabilities.api_versions)


def _parameter_flags(job: Job) -> Iterator[str]:
    last = {(p.force_string, p.name): job.expand(p.value) for p in job.source.helm.parameters}
    for (is_string, name), value in last.items():
        is_list = value.startswith("{") and value.endswith("}")
        escaped = value if is_list else re.sub(r"(?<!\\),", r"\\,", value)
        yield f"--set{'-string' if is_string else ''}={name}={escaped}"


def _strings(value: Any) -> list[str]:
    if isinstance(value, (dict, list)):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in _strings(item)]
    return [str(value)]
