"""A release as Git has it: the chart and the values that `--chart` and `--values` name."""

import contextlib
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from undrift.fetch import archives
from undrift.fetch.checkout import Checkout
from undrift.fetch.credentials import FixedKeyring
from undrift.fetch.fetcher import Fetcher
from undrift.fetch.store import Store
from undrift.model import paths, sops
from undrift.model.errors import InputError
from undrift.model.hooks import is_hook
from undrift.model.objects import Object, identical
from undrift.model.reading import read_file
from undrift.model.values import merged, values_in
from undrift.render import helm
from undrift.render.chart import Files
from undrift.render.dependencies import ChartFolder, with_dependencies
from undrift.render.programs import HelmFinder
from undrift.render.result import Capabilities, Rendered
from undrift.sources.helm_records import Content
from undrift.sources.session import Session

_KEYS_NAMED = 20


class GitRelease(contextlib.ExitStack):
    """Reads the chart and the values once, and renders them as revision `number` of a release.

    `content` is that revision's record. Raises InputError if a file cannot be read.
    """

    def __init__(self, session: Session, content: Content, number: int) -> None:
        super().__init__()
        self._session, self._content, self._number = session, content, number
        self.values = [_values_file(name) for name in session.sources.values]
        with contextlib.ExitStack() as stack:
            store = stack.enter_context(contextlib.closing(Store(session.policy.argocd)))
            fetcher = stack.enter_context(Fetcher(store, FixedKeyring()))
            self.folder = _chart_folder(session.sources.chart or "", fetcher)
            self.chart = self.folder.read()
            self.enter_context(stack.pop_all())

    def render(
        self, chart: Files, values: Sequence[helm.InputFile], *, once: bool = False
    ) -> Rendered:
        """The objects that an upgrade would record. Hooks are left out. Raises UndriftError."""
        release = helm.Release(
            name=self._content.name,
            namespace=self._content.namespace,
            revision=self._number,
            capabilities=Capabilities.of(self._session.clusters.current()),
            values=tuple(values),
        )
        # Only Helm 4 records how it applied.
        major = 4 if self._content.apply_method else 3
        policy = self._session.policy.argocd
        finder = HelmFinder(major, policy.helm4 if major == 4 else policy.helm3)
        add = partial(with_dependencies, self.folder)
        fetcher = self.folder.fetcher
        rendered = helm.render(chart, release, finder, fetcher, add_dependencies=add, once=once)
        objects = (desired for desired in rendered.objects if not is_hook(desired.manifest))
        return replace(rendered, objects=tuple(objects))

    def other_chart(self) -> str | None:
        """Says so if the release was made from a chart of another name."""
        ours, theirs = self._head().get("name"), self._content.chart.metadata.get("name")
        return None if ours == theirs else f'its chart is "{theirs}", and --chart is "{ours}"'

    def differences(self) -> list[str]:
        """How the release's inputs differ from Git's. Any value may be secret, so none is shown."""
        found, record = [], self._content
        ours, theirs = self._head().get("version"), record.chart.metadata.get("version")
        if str(ours) != str(theirs):
            found.append(f"its chart is version {theirs}, and Git's is {ours}")
        defaults = values_in(self.chart.get("values.yaml", b""), "values.yaml")
        given: Object = reduce(merged, (values_in(f.content, f.name) for f in self.values), {})
        desired = merged(defaults, given, keep_nulls=False)
        released = merged(record.chart.values or {}, record.config or {}, keep_nulls=False)
        if keys := [paths.format_path(path) for path in _differing(desired, released)]:
            more = f" and {len(keys) - _KEYS_NAMED} more" if keys[_KEYS_NAMED:] else ""
            found.append(f"these values differ from Git's: {', '.join(keys[:_KEYS_NAMED])}{more}")
        return found

    def _head(self) -> Object:
        return values_in(self.chart["Chart.yaml"], "Chart.yaml")


def _values_file(name: str) -> helm.InputFile:
    """Reads a values file. It refuses an encrypted one, since a heal would write the ciphertext."""
    content = read_file(name)
    if sops.is_encrypted(values_in(content, name)):
        raise InputError(
            f"{name} is encrypted with SOPS: decrypt it first, as in --values <(sops -d FILE)"
        )
    return helm.InputFile(name, content)


def _chart_folder(name: str, fetcher: Fetcher) -> ChartFolder:
    """Opens a chart's folder or archive.

    The user named the chart, so it may reach any file, as it may under helm itself.
    """
    folder = Path(name).resolve()
    if folder.is_file():
        archive, folder = read_file(name), fetcher.folder()
        archives.unpack(archive, name, folder, is_chart=True)
    if not (folder / "Chart.yaml").is_file():
        raise InputError(f"--chart {name} is no chart: name a folder with a Chart.yaml, or a .tgz")
    return ChartFolder(Checkout(Path(folder.anchor)), folder, fetcher)


def _differing(one: Any, other: Any, path: paths.Path = ()) -> Iterator[paths.Path]:
    """Yields the paths at which values differ.

    A list is one value, and a map that one side lacks counts key by key.
    """
    sides: list[Any] = [{} if side is None else side for side in (one, other)]
    if all(isinstance(side, dict) for side in sides):
        for key in sorted(sides[0].keys() | sides[1].keys()):
            yield from _differing(sides[0].get(key), sides[1].get(key), (*path, key))
    elif not identical(one, other):
        yield path
