"""A chart with its subcharts: their default values, templates and schemas."""

import contextlib
import re

from msgspec import Struct, field

from undrift.fetch import archives
from undrift.model.errors import InputError
from undrift.model.objects import Object
from undrift.model.paths import value_at
from undrift.model.values import merged, values_in
from undrift.render.chart import Files
from undrift.sources.workspace import HelmInputs

_DEEPEST = 8


class Template(Struct, frozen=True):
    """One template's text. `scope` is where its `.Values` stand among those of the top chart."""

    text: str
    scope: tuple[str, ...]


class Chart(Struct, frozen=True):
    """The default values, the templates and the schemas of a chart and its subcharts.

    Templates have the names that helm gives them, less the name of the top chart.
    """

    defaults: Object = field(default_factory=dict)
    templates: dict[str, Template] = field(default_factory=dict)
    # Each schema is listed under the path of its values in the top chart.
    schemas: dict[tuple[str, ...], Object] = field(default_factory=dict)

    def template(self, origin: str) -> Template | None:
        names = (name for name in self.templates if f"/{origin}".endswith(f"/{name}"))
        return self.templates.get(max(names, key=len, default=""))


def chart_of(inputs: HelmInputs) -> Chart:
    files = inputs.chart
    present = {_name(subchart) for subchart in _subcharts(files)}
    if any(entry.get("name") not in present for entry in _dependencies(files)):
        files = inputs.add_dependencies(files)
    return _chart(files, ())


def _chart(files: Files, scope: tuple[str, ...]) -> Chart:
    defaults = _read(files, "values.yaml")
    templates = {
        name: Template(content.decode(errors="replace"), scope)
        for name, content in files.items()
        if name.startswith("templates/")
    }
    schemas = {scope: _read(files, "values.schema.json")}
    if len(scope) < _DEEPEST:
        for subchart in _subcharts(files):
            name = _name(subchart)
            entries = [entry for entry in _dependencies(files) if entry.get("name") == name]
            for alias in [str(entry.get("alias") or name) for entry in entries] or [name]:
                inner = _chart(subchart, (*scope, alias))
                defaults = merged({alias: inner.defaults}, defaults)
                schemas |= inner.schemas
                templates |= {
                    f"charts/{alias}/{key}": value for key, value in inner.templates.items()
                }
    return Chart(defaults, templates, schemas)


def _read(files: Files, name: str) -> Object:
    """Reads a chart's YAML or JSON file. One that cannot be read counts as empty."""
    with contextlib.suppress(InputError):
        return values_in(files.get(name, b""), name)
    return {}


def _name(files: Files) -> str:
    return str(_read(files, "Chart.yaml").get("name"))


def _dependencies(files: Files) -> list[Object]:
    lists = (
        value_at(_read(files, n), ("dependencies",)) for n in ("Chart.yaml", "requirements.yaml")
    )
    return [e for found in lists if isinstance(found, list) for e in found if isinstance(e, dict)]


def _subcharts(files: Files) -> list[Files]:
    found: dict[str, Files] = {}
    for name, content in files.items():
        if re.fullmatch(r"charts/[^/_.][^/]*\.tgz", name):
            found[name] = {n.partition("/")[2]: c for n, c in archives.members(content, name)}
        elif inner := re.fullmatch(r"(charts/[^/_.][^/]*)/(.+)", name):
            found.setdefault(inner[1], {})[inner[2]] = content
    return [subchart for subchart in found.values() if "Chart.yaml" in subchart]
