"""Finds the values of a Helm record that its chart drew at random, or looked up."""

import base64
import contextlib
import posixpath
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from undrift.fetch.cache import key_of
from undrift.model.errors import UndriftError
from undrift.model.objects import Desired, Object, Ref
from undrift.model.paths import Path, scalars, value_at
from undrift.model.policy import Policy
from undrift.model.version import VERSION
from undrift.render import templates
from undrift.render.chart import Files
from undrift.render.result import Rendered
from undrift.render.volatile import declared_paths, secret_paths, with_volatile
from undrift.sources.helm_records import Chart, Content

_Paths = list[tuple[Ref, list[tuple[str | int, ...]]]]
_NOT_RENDERED = (
    "its chart has random or looked-up values, and undrift could not render it to find them, so "
    "it takes only Secrets' generated values for such"
)


def volatile_objects(content: Content, policy: Policy) -> Rendered:
    """Reads the record's objects, and marks their volatile paths. Raises RenderError.

    It runs helm only if the chart calls a function that is random or reads the cluster. A record
    holds no subcharts, so some objects cannot be rendered again. In those, it marks the values of a
    Secret that look generated.
    """
    objects, chart, files = content.objects(), content.chart, _files(content.chart)
    has_subcharts = bool(chart.metadata.get("dependencies")) or any(
        desired.origin.file.split("/")[1:2] == ["charts"] for desired in objects
    )
    known: dict[Ref, Sequence[Path]] = {}
    notes: tuple[str, ...] = ()
    if templates.may_vary(files | {"config": msgspec.json.encode(content.config)}):
        try:
            known = dict(_rendered_paths(content, files, policy))
        except (UndriftError, OSError) as error:
            # Without its library chart, such a chart is bound to fail.
            notes = () if has_subcharts else (f"{_NOT_RENDERED}: {error}",)
    elif not has_subcharts:
        return Rendered(tuple(objects))

    def marked(desired: Desired) -> Desired:
        manifest, ref = desired.manifest, Ref.of(desired.manifest)
        paths = known[ref] if ref in known else _generated(manifest, content, files)
        return with_volatile(desired, declared_paths(manifest, paths))

    return Rendered(tuple(map(marked, objects)), notes=notes)


def _files(chart: Chart) -> Files:
    """The chart's own files. A record is not trusted, so no name may lead out of the chart."""
    listed = (*(chart.templates or ()), *(chart.files or ()))
    named = {posixpath.normpath(file.name): file.data or b"" for file in listed}
    own = {n: data for n, data in named.items() if n.split("/")[0] not in ("", "..", "charts")}
    metadata = {k: v for k, v in chart.metadata.items() if k not in ("dependencies", "kubeVersion")}
    own.pop("requirements.yaml", None)
    return own | {
        "Chart.yaml": msgspec.json.encode(metadata),
        "values.yaml": msgspec.json.encode(chart.values or {}),
    }


def _rendered_paths(content: Content, files: Files, policy: Policy) -> _Paths:
    """Renders the chart to find each object's volatile paths. It caches the paths, and no value."""
    from undrift.fetch.credentials import FixedKeyring
    from undrift.fetch.fetcher import Fetcher
    from undrift.fetch.store import Store
    from undrift.render import helm
    from undrift.render.programs import HelmFinder

    values = helm.InputFile("values.yaml", msgspec.json.encode(content.config or {}))
    release = helm.Release(name=content.name, namespace=content.namespace, values=(values,))
    key = key_of("volatile", VERSION, files, release)
    with contextlib.closing(Store(policy.argocd)) as store:
        with contextlib.suppress(msgspec.DecodeError):
            return msgspec.json.decode(store.cache.get(key) or b"", type=_Paths)
        finder = HelmFinder(path=policy.argocd.helm4 or policy.argocd.helm3)
        with Fetcher(store, FixedKeyring()) as fetcher:
            objects = helm.render(files, release, finder, fetcher).objects
        found = msgspec.json.encode([(Ref.of(d.manifest), d.volatile) for d in objects])
        store.cache.put(key, found)
        return msgspec.json.decode(found, type=_Paths)


def _generated(manifest: Object, content: Content, files: Files) -> Iterator[Path]:
    """A Secret's passwords, keys and certificates that stand in no value and in no template."""
    for path in secret_paths(manifest):
        written = str(value_at(manifest, path))
        text = _decoded(written) if path[0] == "data" else written
        is_credential = len(text.split()) == 1 or text.startswith("-----BEGIN")
        forms = (written.strip(), text.strip())
        if is_credential and not (
            any(form.encode() in data for form in forms for data in files.values())
            or _holds([content.config, content.chart.values], forms)
        ):
            yield path


def _decoded(text: str) -> str:
    try:
        return base64.b64decode(text).decode(errors="replace")
    except ValueError:
        return text


def _holds(values: Any, texts: Sequence[str]) -> bool:
    return any(str(value).strip() in texts for _, value in scalars(values))
