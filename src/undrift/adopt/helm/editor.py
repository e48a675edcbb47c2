"""Proposes the values behind a finding, written where the app keeps its own."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from undrift.adopt.editor import Proposal, Task
from undrift.adopt.files import Draft, text_of
from undrift.adopt.helm.chart import Chart, chart_of
from undrift.adopt.helm.layers import (
    Layer,
    changes,
    place_of_parameter,
    stacked,
    value_of_parameter,
    with_change,
)
from undrift.adopt.helm.search import Search
from undrift.adopt.operations import Place
from undrift.adopt.parts import DraftPart
from undrift.adopt.refusal import Refusal
from undrift.adopt.text.splice import rewrite
from undrift.model.objects import Desired, Object, identical
from undrift.model.paths import ABSENT, format_path, key_text, value_at, with_value
from undrift.model.values import merged, values_in
from undrift.model.yaml.reader import read_documents
from undrift.sources.workspace import HelmInputs


class HelmEditor:
    """Edits the values of a Helm chart. `values_file` is the user's choice of where to write."""

    def __init__(self, part: DraftPart, values_file: str | None) -> None:
        self._part, self._workspace, self._values_file = part, part.workspace, values_file
        self._owner = f"the {part.workspace.noun}'s"
        self._no_manifest = f"{self._owner} manifest is not in the checkout"
        self._apply = (
            f"{self._owner} own manifest changes: `undrift diff` sees that once it is applied"
        )

    def baseline(self, draft: Draft) -> Sequence[Desired]:
        return self._part.render(draft, once=False)

    def render(self, draft: Draft) -> Sequence[Desired]:
        return self._part.render(draft)

    def proposals(self, draft: Draft, task: Task) -> Iterator[Proposal]:
        with self._part.helm(draft) as inputs:
            chart = chart_of(inputs)
            layers = self._layers(inputs, chart)
            order = self._destinations(layers)
            old = merged(chart.defaults, stacked(layers[1:]), keep_nulls=False)
            for parameter in inputs.parameters:
                old = with_value(old, place_of_parameter(parameter), value_of_parameter(parameter))
            search = Search(
                task, chart, old, stacked(layers[1:]), partial(_probe, inputs, layers, old)
            )
            new = search.run()
        if new is None:
            raise Refusal(search.miss or "no values key of the chart was found that sets it")
        draft, warnings, new = self._with_parameters(draft, inputs, old, new)
        for key, value in changes(old, new):
            index = self._destination(layers, order, key)
            edited = with_change(layers[index].values, stacked(layers[:index]), key, value)
            layers[index] = replace(layers[index], values=edited)
            draft = self._written(draft, layers, index, key)
            warnings += self._warnings(layers, index)
        yield Proposal(draft, tuple(warnings), settles=True)

    def _layers(self, inputs: HelmInputs, chart: Chart) -> list[Layer]:
        """Lists the chart's values, the value files and the inline values, by rising precedence."""
        layout, inline = self._part.layout, inputs.inline
        own = (Path(layout.folder) / "values.yaml").as_posix()
        is_editable = layout.local and (self._workspace.root / own).is_file()
        layers = [Layer(own, chart.defaults, is_editable)]
        layers += [Layer(f.name, values_in(f.content, f.name), f.local) for f in inputs.files]
        inline = values_in(inline, "the inline values") if isinstance(inline, str) else inline
        return [*layers, Layer(None, inline, self._part.manifest is not None)]

    def _destinations(self, layers: list[Layer]) -> list[int]:
        """Lists the layers to write to, the best first. The app's own come before shared ones."""
        inline = len(layers) - 1
        files = [n for n in reversed(range(1, inline)) if layers[n].editable]
        if self._values_file:
            root = self._workspace.root
            named = {
                (base / self._values_file).resolve()
                for base in (Path.cwd(), root, self._part.folder)
            }
            order = [
                n
                for n in (*files, 0)
                if layers[n].editable and (root / str(layers[n].name)).resolve() in named
            ]
            if not order:
                raise Refusal(
                    f"{self._values_file} is none of the app's value files in the checkout: "
                    "add it to valueFiles, or to --values"
                )
            return order[:1]
        shared = [n for n in (*files, 0) if self._sharing(layers, n)]
        own = [n for n in files if n not in shared]
        if layers[inline].values:
            own.append(inline)
        order = [*own, *(n for n in files if n in shared), *([] if 0 in shared else [0]), inline, 0]
        if not (order := [n for n in dict.fromkeys(order) if layers[n].editable]):
            raise Refusal(f"the app has no value file in the checkout, and {self._no_manifest}")
        return order

    def _sharing(self, layers: list[Layer], index: int) -> list[str]:
        name = layers[index].name
        return (
            self._workspace.sharing(name, None if index else self._part.layout.folder)
            if name
            else []
        )

    def _warnings(self, layers: list[Layer], index: int) -> list[str]:
        if others := self._sharing(layers, index):
            return [f"{layers[index].name} is shared: the edit also reaches {', '.join(others)}"]
        return [] if layers[index].name else [self._apply]

    def _with_parameters(
        self, draft: Draft, inputs: HelmInputs, old: Object, new: Object
    ) -> tuple[Draft, list[str], Object]:
        """Edits the parameters that set a changed key, since they override all values.

        Returns the draft, its warnings, and the values that are still to be written.
        """
        warnings, manifest = [], self._part.manifest
        for parameter in reversed(inputs.parameters):
            key = place_of_parameter(parameter)
            if _is_kept(key, old, new):
                continue
            value = value_at(new, key)
            if manifest is None or self._values_file:
                way_out = "drop --values-file" if manifest else self._no_manifest
                raise Refusal(f"{self._owner} parameter {parameter.name} sets it: {way_out}")
            path = parameter.place
            if value is ABSENT or isinstance(value, (dict, list)):
                settings = with_value(manifest.settings(draft), path, ABSENT)
            else:
                settings = with_value(manifest.settings(draft), (*path, "value"), key_text(value))
                new = with_value(new, key, value_at(old, key))
            draft, warnings = manifest.with_settings(draft, settings), [self._apply]
        return draft, warnings, new

    def _written(self, draft: Draft, layers: list[Layer], index: int, key: Place) -> Draft:
        layer, manifest = layers[index], self._part.manifest
        if layer.name:
            file = self._part.open(layer.name)
            text = _with_key(text_of(file, draft), layer.values, key)
            return {**draft, file.path: text}
        assert manifest
        settings = manifest.settings(draft)
        place = self._part.part.inline_values(settings)
        inline = value_at(settings, place)
        edited = _with_key(inline, layer.values, key) if isinstance(inline, str) else layer.values
        return manifest.with_settings(draft, with_value(settings, place, edited))

    def _destination(self, layers: list[Layer], order: list[int], key: Place) -> int:
        """The first layer in `order` that no higher one overrides at this key."""
        setters = [n for n, layer in enumerate(layers) if value_at(layer.values, key) is not ABSENT]
        highest = max(setters, default=0)
        for index in order:
            if index >= highest:
                return index
        if layers[highest].editable and not self._values_file:
            return highest
        where = layers[highest].name or f"{self._owner} inline values"
        way_out = (
            "drop --values-file" if layers[highest].editable else "that is not in the checkout"
        )
        raise Refusal(f"{format_path(key)} is set in {where}, which has the last word: {way_out}")


def _probe(inputs: HelmInputs, layers: list[Layer], old: Object, new: Object) -> Sequence[Desired]:
    """Renders with all the app's values as one, so that no layer overrides what is tried."""
    values = stacked(layers[1:])
    for key, value in changes(old, new):
        values = with_change(values, layers[0].values, key, value)
    kept = [p for p in inputs.parameters if _is_kept(place_of_parameter(p), old, new)]
    return inputs.render(values, kept)


def _is_kept(key: Place, old: Object, new: Object) -> bool:
    return identical(value_at(old, key), value_at(new, key))


def _with_key(text: str, values: Object, key: Place) -> str:
    """Writes one key of `values` into a values file, in the last of its documents."""
    documents = read_documents(text, "the values")
    current: Any = documents[-1].value if documents else {}
    while len(key) > 1 and value_at(values, key[:-1]) is ABSENT:
        key = key[:-1]
    return rewrite(
        text, with_value(current, key, value_at(values, key)), max(0, len(documents) - 1)
    )
