"""One source of an Application, in a scratch copy of the user's clone."""

import contextlib
import posixpath
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct

from undrift.adopt.files import Draft, File, Files, text_of
from undrift.adopt.images import Image
from undrift.adopt.kustomize.fields import is_image, is_replicas
from undrift.adopt.operations import Operation, Place
from undrift.adopt.plain import declared_in
from undrift.adopt.scratch import Scratch
from undrift.adopt.text.splice import rewrite
from undrift.fetch.checkout import Checkout
from undrift.fetch.clone import Clone
from undrift.fetch.fetcher import Fetcher
from undrift.model import globs
from undrift.model.errors import UndriftError
from undrift.model.objects import Desired, Object
from undrift.model.paths import ABSENT, value_at, with_value
from undrift.model.yaml.reader import read_documents
from undrift.sources.argocd.application import Declared, label_of
from undrift.sources.argocd.fleet import Fleet
from undrift.sources.argocd.plan import Planner
from undrift.sources.argocd.repo_server import tools
from undrift.sources.argocd.repo_server.job import Job
from undrift.sources.argocd.repo_server.source import Source
from undrift.sources.argocd.workbench import Workbench

# What adopt may edit in an Application's manifest, and so reads from there.
_INLINE = (
    *(("helm", name) for name in ("values", "valuesObject", "parameters")),
    *(("kustomize", name) for name in ("images", "replicas")),
)


class Manifest(Struct, frozen=True):
    """Where a file in the checkout declares one source of the Application."""

    file: File
    document: int
    place: Place

    def source(self, draft: Draft) -> Object:
        found: Object = value_at(self._value(draft), self.place)
        return found

    def with_source(self, draft: Draft, source: Object) -> Draft:
        value = with_value(self._value(draft), self.place, source)
        return {**draft, self.file.path: rewrite(text_of(self.file, draft), value, self.document)}

    def _value(self, draft: Draft) -> Any:
        return read_documents(text_of(self.file, draft), self.file.name)[self.document].value


class Bench:
    """One Application's scratch copy. `fleet` selects all of them, to learn who shares what."""

    def __init__(
        self, fleet: Fleet, raw: Object, clone: Clone, files: Files, workbench: Workbench
    ) -> None:
        self.fleet, self.raw, self.clone, self.files, self.workbench = (
            fleet,
            raw,
            clone,
            files,
            workbench,
        )
        self.root = clone.root.resolve()
        self.scratch = Scratch(files, self.root, workbench.root)

    def open(self, name: str) -> File:
        return self.files.open(self.root / name, self.root)

    def sharing(self, name: str, folder: str | None = None) -> list[str]:
        """The other apps that list the file `name` among their values, or render `folder`."""
        own = label_of(self.raw, "")
        return [
            raw["metadata"]["name"]
            for raw, sources in self._fleet_sources
            if label_of(raw, "") != own and self._uses(sources, name, folder)
        ]

    @cached_property
    def _fleet_sources(self) -> list[tuple[Object, tuple[Source, ...]]]:
        found = []
        with contextlib.suppress(UndriftError):
            for raw in self.fleet.select()[0]:
                with contextlib.suppress(UndriftError):
                    found.append((raw, Declared.of(raw).spec.current_sources))
        return found

    def _uses(self, sources: tuple[Source, ...], name: str, folder: str | None) -> bool:
        local = [source for source in sources if Planner(clone=self.clone).is_local(source)]
        patterns = []
        for source in sources:
            for entry in source.helm.value_files:
                first, _, rest = entry.partition("/")
                if any(first == f"${lender.ref}" for lender in local):
                    patterns.append(rest)
                elif source in local:
                    patterns.append(posixpath.join(source.path, entry))
        folders = [posixpath.normpath(s.path) for s in local if not s.only_lends_files]
        named = (posixpath.normpath(pattern).lstrip("/") for pattern in patterns)
        return folder in folders or any(globs.matches_path(pattern, name) for pattern in named)

    @cached_property
    def declarations(self) -> list[tuple[File, int, Place, Object]]:
        """Each place in the checkout that declares an Application of this name and destination."""
        found = []
        name, copy = self.raw["metadata"]["name"], Checkout(self.workbench.root)
        for path in copy.files(copy.root):
            if path.suffix not in (".yaml", ".yml", ".json") or path.is_symlink():
                continue
            data = path.read_bytes()
            if b"argoproj.io" not in data or name.encode() not in data:
                continue
            with contextlib.suppress(UndriftError):
                file = self.open(copy.name(path))
                for index, document in enumerate(read_documents(file.text, file.name)):
                    declared = declared_in(document.value, "Application")
                    found += [(file, index, at, app) for at, app in declared if self._is_it(app)]
        return found

    def _is_it(self, written: Object) -> bool:
        own, live = written["metadata"], self.raw["metadata"]
        path = ("spec", "destination")
        same_place = value_at(written, path) == value_at(self.raw, path)
        same_namespace = own.get("namespace") in (None, live.get("namespace"))
        return own.get("name") == live["name"] and same_namespace and same_place


class AppSource:
    """A `Builder`. `index` counts among the Application's sources."""

    def __init__(self, bench: Bench, index: int) -> None:
        self.bench, self._index = bench, index
        self._place: Place = (
            ("spec", "sources", index) if bench.raw["spec"].get("sources") else ("spec", "source")
        )
        self.layout = bench.workbench.layout(index)

    @property
    def affixes(self) -> tuple[str, str]:
        assert self.layout
        given = self.layout.source.kustomize
        return given.name_prefix, given.name_suffix

    @cached_property
    def manifest(self) -> Manifest | None:
        """None unless just one file declares this source."""
        live = value_at(self.bench.raw, self._place)
        found = [
            Manifest(file, index, (*place, *self._place))
            for file, index, place, written in self.bench.declarations
            if _address(value_at(written, self._place)) == _address(live) and live is not ABSENT
        ]
        return found[0] if len(found) == 1 else None

    def render(self, draft: Draft, *, once: bool = True) -> Sequence[Desired]:
        self.bench.scratch.show(draft)
        return self.bench.workbench.render(
            self._index, application=self._application(draft), once=once
        )

    def job(self, draft: Draft, fetcher: Fetcher) -> Job:
        """What its tool is given. It holds until another draft is rendered."""
        bench = self.bench
        bench.scratch.show(draft)
        _, subject = bench.fleet.subject(
            self._application(draft), Planner(clone=bench.clone), fetcher
        )
        copy = Checkout(bench.workbench.root.resolve())
        return tools.prepare(bench.fleet.renderer.job(subject, subject.steps[self._index], copy))[0]

    def overrides(self, draft: Draft, step: Operation) -> Iterator[Draft]:
        if self.manifest is None:
            return
        source = self.manifest.source(draft)
        given = source.get("kustomize") or {}
        for index, text in enumerate(given.get("images") or [] if is_image(step) else []):
            name, _, current = text.rpartition("=")
            if Image.of(current).name == Image.of(step.old).name:
                name = name or Image.of(current).name
                keeps_name = "=" not in text and Image.of(step.new).name == name
                edited = step.new if keeps_name else f"{name}={step.new}"
                yield self.manifest.with_source(
                    draft, with_value(source, ("kustomize", "images", index), edited)
                )
        for index in range(len(given.get("replicas") or []) if is_replicas(step) else 0):
            path = ("kustomize", "replicas", index, "count")
            yield self.manifest.with_source(draft, with_value(source, path, step.new))

    def folder(self) -> Path:
        assert self.layout
        return self.bench.root / self.layout.folder

    def _application(self, draft: Draft) -> Object:
        raw = self.bench.raw
        if self.manifest:
            source = self.manifest.source(draft)
            for path in _INLINE:
                raw = with_value(raw, (*self._place, *path), value_at(source, path))
        return raw


def _address(source: Any) -> list[Any]:
    return [value_at(source, (name,)) for name in ("repoURL", "path", "chart")]
