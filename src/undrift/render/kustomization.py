"""Builds a kustomization from a repository that is not trusted."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from undrift.model.errors import RenderError
from undrift.model.yaml.reader import read_documents
from undrift.render import templates, volatile
from undrift.render.chart import Files
from undrift.render.kustomize import build_output
from undrift.render.output import from_file, read_objects
from undrift.render.programs import HelmFinder, tool_environment
from undrift.render.result import Capabilities, Rendered
from undrift.render.stage import Overlay, Stage, replace_file
from undrift.tools.rejection import reworded


def render(
    overlay: Overlay,
    options: Sequence[str],
    helm: HelmFinder,
    capabilities: Capabilities,
    *,
    once: bool = False,
) -> Rendered:
    """Builds with kustomize's `options`, which the caller has checked.

    With Helm charts in it, and unless `once`, it builds again to find the values that are volatile.
    """
    name, fetcher = overlay.checkout.name(overlay.folder), overlay.fetcher
    build = _builder(overlay, options)

    def objects(*more: str) -> Rendered:
        what = f"the build of {name}"
        return from_file(read_objects(read_documents(build(placed, *more), what), what), name)

    stage = Stage(overlay, build)
    placed = stage.place(overlay.checkout, overlay.folder)
    if not stage.uses_helm:
        return objects()
    program = f"--helm-command={helm.find(fetcher).path}"
    with_charts = partial(objects, program, *capabilities.flags("--helm-"))
    rendered = with_charts()
    if not once:
        _edit_charts(stage, placed, templates.with_later_clock)
        rendered = volatile.with_random_marked(rendered, [with_charts()])
        if any(templates.looks_up(files) for _, files in stage.chart_homes(placed)):
            answer = partial(templates.with_lookups_answered, objects=rendered.objects)
            _edit_charts(stage, placed, answer)
            rendered = volatile.with_lookups_marked(rendered, with_charts)
    return replace(rendered, used_helm=True, repeatable=stage.repeatable)


def output(overlay: Overlay, options: Sequence[str]) -> bytes:
    """What kustomize prints for it, byte for byte. `options` do not enable Helm."""
    build = _builder(overlay, options)
    return build(Stage(overlay, build).place(overlay.checkout, overlay.folder))


def _builder(overlay: Overlay, options: Sequence[str]) -> Callable[..., bytes]:
    """A function that builds a placed folder, with any further options."""
    environment = tool_environment(overlay.fetcher)

    def build(folder: Path, *more: str) -> bytes:
        try:
            return build_output(folder, overlay.fetcher.limits, [*options, *more], environment)
        except RenderError as error:
            # The copy's name means nothing to the user, and would make each run's error a new one.
            copy = rf"{re.escape(str(overlay.checkout.root.parent))}/\w+(/0)?(/|\b)"
            raise reworded(error, re.sub(copy, "", str(error))) from None

    return build


def _edit_charts(stage: Stage, placed: Path, edit: Callable[[Files], Files]) -> None:
    for folder, files in stage.chart_homes(placed):
        for name, content in edit(files).items():
            if content != files.get(name):
                replace_file((folder / name).resolve(), content)
