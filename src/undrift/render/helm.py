"""Runs `helm template` on a private copy of a chart and its values."""

import base64
import contextlib
import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from undrift.fetch.fetcher import Fetcher
from undrift.model.errors import InputError, RenderError
from undrift.model.paths import scalars
from undrift.model.yaml.reader import read_documents
from undrift.render import chart, templates, volatile
from undrift.render.chart import Files
from undrift.render.output import read_helm_output
from undrift.render.programs import HelmFinder, tool_environment
from undrift.render.result import Capabilities, Rendered
from undrift.tools.process import ToolFailed, run
from undrift.tools.redact import redacted

# It changes the hour always, and the date for most of the day.
_OTHER_TIME_ZONE = "Etc/GMT-14"
_MISSING_DEPENDENCY = "but missing in charts"
# Helm runs the name as a template, which could read the environment.
_RELEASE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")
# Helm would read what follows `=` or `,` as another file.
_KEY = re.compile(r"(?:[^=,\\]|\\[^=,])+")
_RENDERS_AGAINST_CHANCE = 6
_SHORTEST_SECRET = 6


class InputFile(Struct, frozen=True):
    """A file for helm to read. `name` serves only in helm's errors."""

    name: str
    content: bytes


class Parameter(Struct, frozen=True):
    """A `--set`, or a `--set-string`. A comma in `value` is text, unless it is like `{a,b}`."""

    name: str
    value: str
    force_string: bool = False


class Release(Struct, frozen=True, kw_only=True):
    """All that helm is told besides the chart."""

    name: str
    namespace: str
    # Any but the first is an upgrade.
    revision: int = 1
    capabilities: Capabilities = Capabilities()
    # In rising precedence.
    values: tuple[InputFile, ...] = ()
    parameters: tuple[Parameter, ...] = ()
    # Each key with the file that `--set-file` reads for it.
    file_parameters: tuple[tuple[str, InputFile], ...] = ()
    include_crds: bool = False
    skip_tests: bool = False
    skip_schema_validation: bool = False


def render(
    files: Files,
    release: Release,
    helm: HelmFinder,
    fetcher: Fetcher,
    *,
    add_dependencies: Callable[[Files], Files] = dict,
    once: bool = False,
) -> Rendered:
    """Renders a chart. Unless `once`, it renders again to find the values that are volatile.

    `add_dependencies` is called only if helm misses one.
    """
    template = _Template(release, helm.find(fetcher).path, fetcher)
    try:
        try:
            rendered = template.run(files)
        except ToolFailed as failure:
            if _MISSING_DEPENDENCY not in failure.said:
                raise
            files = add_dependencies(files)
            rendered = template.run(files)
        if not once:
            rendered = _with_volatile_marked(rendered, template, files)
    except ToolFailed as failure:
        raise redacted(failure, template.secrets(files, failure.said)) from None
    return replace(rendered, used_helm=True)


def _with_volatile_marked(first: Rendered, template: "_Template", files: Files) -> Rendered:
    everything = files | template.inputs
    if templates.has_clock_in_values(everything):
        time.sleep(1)
        template.environment["TZ"] = _OTHER_TIME_ZONE
    count = _RENDERS_AGAINST_CHANCE if templates.may_repeat_by_chance(files) else 1
    later = templates.with_later_clock(files)
    marked = volatile.with_random_marked(first, [template.run(later) for _ in range(count)])
    if not templates.looks_up(everything):
        return marked
    answered = templates.with_lookups_answered(everything, first.objects)
    inputs = {name: answered.pop(name) for name in template.inputs}
    return volatile.with_lookups_marked(marked, lambda: template.run(answered, inputs))


class _Template:
    """Runs `helm template` for one release.

    It chooses the name of each input file itself, so that helm cannot misread one.
    """

    def __init__(self, release: Release, program: str, fetcher: Fetcher) -> None:
        self._release, self._program, self._fetcher = release, program, fetcher
        self._written: list[tuple[Files, Path]] = []
        self.environment = tool_environment(fetcher)
        self.inputs: Files = {}
        self._flags = [*_identity_flags(release), *self._value_flags(), *_parameter_flags(release)]

    def run(self, files: Files, inputs: Files | None = None) -> Rendered:
        """Renders the chart `files`. `inputs` stand in for the release's own value files."""
        if self._release.revision > 1:
            files = templates.at_revision(files, self._release.revision)
        command = [self._program, "template", str(self._folder_with(files)), *self._flags]
        # Validation changes no output, so a schema that would read other files is not run.
        if self._release.skip_schema_validation or chart.refers_outside(files):
            command.append("--skip-schema-validation")
        folder, limits = self._folder_with(inputs or self.inputs), self._fetcher.limits
        output = run("helm template", command, limits, cwd=folder, env=self.environment)
        return read_helm_output(output, "helm's output")

    def secrets(self, files: Files, said: str) -> list[str]:
        """Lists the values to keep out of the error `said`.

        Any value may be a password. Only one that is part of a template's path is left readable.
        """
        texts = [parameter.value for parameter in self._release.parameters]
        for name, content in {"values.yaml": files.get("values.yaml", b""), **self.inputs}.items():
            texts.append(content.decode(errors="replace").strip())
            with contextlib.suppress(InputError):
                values = [document.value for document in read_documents(content, name)]
                texts += (str(value) for _, value in scalars(values))
        paths = " ".join(re.findall(r"\S*/templates/\S*", said))
        texts = [text for text in texts if len(text) >= _SHORTEST_SECRET and text not in paths]
        return texts + [base64.b64encode(text.encode()).decode() for text in texts]

    def _folder_with(self, files: Files) -> Path:
        for written, folder in self._written:
            if written == files:
                return folder
        folder = self._fetcher.folder()
        chart.write_chart(files, folder)
        self._written.append((files, folder))
        return folder

    def _value_flags(self) -> Iterator[str]:
        for file in self._release.values:
            yield f"--values={self._add(file)}"
        for key, file in self._release.file_parameters:
            if not _KEY.fullmatch(key):
                raise RenderError(f"{key!r} is not a name for a file parameter")
            yield f"--set-file={key}={self._add(file)}"

    def _add(self, file: InputFile) -> str:
        plain = re.sub(r"[^A-Za-z0-9_.-]", "_", file.name.partition("?")[0].rpartition("/")[2])
        own = f"{len(self.inputs) + 1}-{plain[-100:]}"
        self.inputs[own] = file.content
        return own


def _identity_flags(release: Release) -> Iterator[str]:
    if not _RELEASE_NAME.fullmatch(release.name):
        raise RenderError(f"{release.name[:200]!r} is not a name for a Helm release")
    yield f"--name-template={release.name}"
    yield f"--namespace={release.namespace}"
    yield from release.capabilities.flags("--")
    if release.revision > 1:
        yield "--is-upgrade"
    if release.include_crds:
        yield "--include-crds"
    if release.skip_tests:
        yield "--skip-tests"


def _parameter_flags(release: Release) -> Iterator[str]:
    last = {(p.force_string, p.name): p.value for p in release.parameters}
    for (is_string, name), value in last.items():
        is_list = value.startswith("{") and value.endswith("}")
        escaped = value if is_list else re.sub(r"(?<!\\),", r"\\,", value)
        yield f"--set{'-string' if is_string else ''}={name}={escaped}"
