"""Proposes the values behind a finding, written where the app keeps its own."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from undrift.adopt.application import AppSource
from undrift.adopt.editor import Proposal, Task
from undrift.adopt.files import Draft, text_of
from undrift.adopt.helm.chart import Chart, chart_of, merged, values_in
from undrift.adopt.helm.layers import (
    Layer,
    changes,
    place_of_parameter,
    stacked,
    value_of_parameter,
    with_change,
)
from undrift.adopt.helm.search import Search
from undrift.adopt.helm.usage import Usage
from undrift.adopt.operations import Place
from undrift.adopt.refusal import Refusal
from undrift.adopt.text.splice import rewrite
from undrift.model.objects import Desired, Object, identical
from undrift.model.paths import ABSENT, format_path, key_text, value_at, with_value
from undrift.model.yaml.reader import read_documents
from undrift.sources.argocd.repo_server import helm
from undrift.sources.argocd.repo_server.job import Job
from undrift.sources.argocd.repo_server.values import value_files

_NO_MANIFEST = "the Application's manifest is not in the checkout"


class HelmEditor:
    """An `Editor`. `values_file` is the user's choice of where to write."""

    def __init__(self, source: AppSource, values_file: str | None) -> None:
        self._source, self._bench, self._values_file = source, source.bench, values_file

    def baseline(self, draft: Draft) -> Sequence[Desired]:
        return self._source.render(draft, once=False)

    def render(self, draft: Draft) -> Sequence[Desired]:
        return self._source.render(draft)

    def proposals(self, draft: Draft, task: Task) -> Iterator[Proposal]:
        with self._bench.fleet.fetcher(self._bench.raw) as fetcher:
            job = self._source.job(draft, fetcher)
            chart = chart_of(job)
            layers = self._layers(job, chart)
            order = self._destinations(layers, job)
            old = merged(chart.defaults, stacked(layers[1:]), keep_nulls=False)
            for parameter in job.source.helm.parameters:
                old = with_value(old, place_of_parameter(parameter), value_of_parameter(parameter))
            usage = Usage(chart, chart.template(task.source.origin.file))
            search = Search(task, old, usage, lambda new: self._probe(job, layers, old, new))
            new = search.run()
        if new is None:
            raise Refusal(search.miss or "no values key of the chart was found that sets it")
        draft, warnings, new = self._with_parameters(draft, job, old, new)
        for key, value in changes(old, new):
            index = _destination(layers, order, key, self._values_file)
            edited = with_change(layers[index].values, stacked(layers[:index]), key, value)
            layers[index] = replace(layers[index], values=edited)
            draft = self._written(draft, layers, index, key)
            warnings += self._warnings(layers, index, job)
        yield Proposal(draft, tuple(warnings), settles=True)

    def _layers(self, job: Job, chart: Chart) -> list[Layer]:
        """In rising precedence: the chart's own values, its value files, the inline values."""
        assert self._source.layout
        layout, given = self._source.layout, job.source.helm
        own = (Path(layout.folder) / "values.yaml").as_posix()
        layers = [Layer(own, chart.defaults, layout.local and (self._bench.root / own).is_file())]
        for file, (_, is_local) in zip(value_files(job), layout.value_files, strict=True):
            layers.append(Layer(file.name, values_in(file.read(job), file.name), is_local))
        inline = given.values_object
        inline = values_in(given.values, "the inline values") if inline is None else inline
        return [*layers, Layer(None, inline, self._source.manifest is not None)]

    def _destinations(self, layers: list[Layer], job: Job) -> list[int]:
        """Where to write, the best first: what is the app's alone comes before what it shares."""
        inline = len(layers) - 1
        files = [n for n in reversed(range(1, inline)) if layers[n].editable]
        if self._values_file:
            root = self._bench.root
            named = {
                (base / self._values_file).resolve()
                for base in (Path.cwd(), root, self._source.folder())
            }
            order = [
                n
                for n in (*files, 0)
                if layers[n].editable and (root / str(layers[n].name)).resolve() in named
            ]
            if not order:
                raise Refusal(
                    f"{self._values_file} is none of the app's value files in the checkout: "
                    "add it to valueFiles"
                )
            return order[:1]
        shared = [n for n in (*files, 0) if self._sharing(layers, n, job)]
        own = [n for n in files if n not in shared]
        if layers[inline].values:
            own.append(inline)
        order = [*own, *(n for n in files if n in shared), *([] if 0 in shared else [0]), inline, 0]
        if not (order := [n for n in dict.fromkeys(order) if layers[n].editable]):
            raise Refusal(f"the app has no value file in the checkout, and {_NO_MANIFEST}")
        return order

    def _sharing(self, layers: list[Layer], index: int, job: Job) -> list[str]:
        name = layers[index].name
        return self._bench.sharing(name, None if index else job.folder_name) if name else []

    def _warnings(self, layers: list[Layer], index: int, job: Job) -> list[str]:
        if others := self._sharing(layers, index, job):
            return [f"{layers[index].name} is shared: the edit also reaches {', '.join(others)}"]
        return [] if layers[index].name else [_APPLY]

    def _probe(self, job: Job, layers: list[Layer], old: Object, new: Object) -> Sequence[Desired]:
        """Renders with all the app's values as one, so that no layer overrides what is tried."""
        given, values = job.source.helm, stacked(layers[1:])
        for key, value in changes(old, new):
            values = with_change(values, layers[0].values, key, value)
        kept = tuple(p for p in given.parameters if _is_kept(place_of_parameter(p), old, new))
        bare = replace(given, value_files=(), values="", values_object=None, parameters=kept)
        with self._bench.fleet.fetcher(self._bench.raw) as fetcher:
            trial = replace(
                job, source=replace(job.source, helm=bare), extra_values=values, fetcher=fetcher
            )
            return helm.render(trial, once=True).objects

    def _with_parameters(
        self, draft: Draft, job: Job, old: Object, new: Object
    ) -> tuple[Draft, list[str], Object]:
        """A parameter overrides all values, so it is edited itself. Gives the rest of `new`."""
        warnings, manifest = [], self._source.manifest
        for index, parameter in reversed(list(enumerate(job.source.helm.parameters))):
            key = place_of_parameter(parameter)
            if _is_kept(key, old, new):
                continue
            value = value_at(new, key)
            if manifest is None or self._values_file:
                way_out = "drop --values-file" if manifest else _NO_MANIFEST
                raise Refusal(f"the Application's parameter {parameter.name} sets it: {way_out}")
            path: Place = ("helm", "parameters", index)
            if value is ABSENT or isinstance(value, (dict, list)):
                source = with_value(manifest.source(draft), path, ABSENT)
            else:
                source = with_value(manifest.source(draft), (*path, "value"), key_text(value))
                new = with_value(new, key, value_at(old, key))
            draft, warnings = manifest.with_source(draft, source), [_APPLY]
        return draft, warnings, new

    def _written(self, draft: Draft, layers: list[Layer], index: int, key: Place) -> Draft:
        layer, manifest = layers[index], self._source.manifest
        if layer.name:
            file = self._bench.open(layer.name)
            text = _with_key(text_of(file, draft), layer.values, key)
            return {**draft, file.path: text}
        assert manifest
        source = manifest.source(draft)
        inline = value_at(source, ("helm", "values"))
        if isinstance(inline, str) and not isinstance(
            value_at(source, ("helm", "valuesObject")), dict
        ):
            source = with_value(source, ("helm", "values"), _with_key(inline, layer.values, key))
        else:
            source = with_value(source, ("helm", "valuesObject"), layer.values)
        return manifest.with_source(draft, source)


_APPLY = "the Application's own manifest changes: `undrift diff` sees that once it is applied"


def _is_kept(key: Place, old: Object, new: Object) -> bool:
    return identical(value_at(old, key), value_at(new, key))


def _with_key(text: str, values: Object, key: Place) -> str:
    """`text`, with `key` as `values` have it. Of several documents, the last has the last word."""
    documents = read_documents(text, "the values")
    current: Any = documents[-1].value if documents else {}
    while len(key) > 1 and value_at(values, key[:-1]) is ABSENT:
        key = key[:-1]
    return rewrite(
        text, with_value(current, key, value_at(values, key)), max(0, len(documents) - 1)
    )


def _destination(layers: list[Layer], order: list[int], key: Place, chosen: str | None) -> int:
    """The best layer that no higher one overrides."""
    setters = [n for n, layer in enumerate(layers) if value_at(layer.values, key) is not ABSENT]
    highest = max(setters, default=0)
    for index in order:
        if index >= highest:
            return index
    if layers[highest].editable and not chosen:
        return highest
    where = layers[highest].name or "the Application's inline values"
    way_out = "drop --values-file" if layers[highest].editable else "that is not in the checkout"
    raise Refusal(f"{format_path(key)} is set in {where}, which has the last word: {way_out}")
