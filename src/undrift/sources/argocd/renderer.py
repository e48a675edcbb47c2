"""Renders the sources of an Application, each from the cache if nothing that it uses has moved."""

import contextlib
import os
import shutil
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from undrift.fetch.cache import key_of
from undrift.fetch.checkout import Checkout
from undrift.fetch.fetcher import Fetcher, Pin, identify
from undrift.fetch.mirrors import write_tree
from undrift.fetch.store import Store
from undrift.model.objects import Desired, Notice, Origin, Ref
from undrift.model.version import VERSION
from undrift.sources.argocd.plan import Step
from undrift.sources.argocd.repo_server.job import (
    Capabilities,
    Identity,
    Job,
    Rendered,
    ToolSettings,
)
from undrift.sources.argocd.repo_server.tools import render

_PROGRAMS = ("helm", "kustomize", "kubectl")


class _Entry(Struct, frozen=True):
    """A render, and the inputs that only came to light while it ran."""

    objects: list[tuple[dict[str, object], Origin, tuple[Notice, ...], list[list[str | int]]]]
    unnamed: tuple[Ref, ...]
    skipped: tuple[str, ...]
    pins: list[Pin]
    capabilities: str | None


class Subject(Struct, frozen=True):
    """An Application that is ready to render."""

    identity: Identity
    steps: tuple[Step, ...]
    capabilities: Capabilities
    fetcher: Fetcher


class Renderer:
    """Thread-safe. It reads the working tree of a clone once: make a new one to see changes."""

    def __init__(self, store: Store, settings: ToolSettings) -> None:
        self._store, self._settings = store, settings
        self._programs = [_fingerprint(program) for program in _PROGRAMS]
        self._moment = os.urandom(8).hex()

    def render(self, subject: Subject, step: Step) -> Rendered:
        if step.source.only_lends_files:
            return Rendered()
        inputs = [step, *(other for other in subject.steps if other.source.ref)]
        if any(each.working_tree for each in inputs):
            return render(self.job(subject, step))
        versions = [(each.source.ref, identify(each.pin)) for each in inputs]
        key = key_of(
            VERSION, self._programs, self._settings, subject.identity, step.source, versions
        )
        if cached := self._recall(key, subject):
            return cached
        subject.fetcher.pins.clear()
        rendered = render(self.job(subject, step))
        if rendered.repeatable:
            self._keep(key, subject, rendered)
        return rendered

    def job(self, subject: Subject, step: Step, working_tree: Checkout | None = None) -> Job:
        """`working_tree` stands in for the clone's own."""
        files = partial(self._files, subject.fetcher, working_tree)
        return Job(
            app=subject.identity,
            source=step.source,
            revision=step.pin.version,
            checkout=files(step),
            refs={s.source.ref: partial(files, s) for s in subject.steps if s.source.ref},
            capabilities=subject.capabilities,
            settings=self._settings,
            fetcher=subject.fetcher,
        )

    def _files(self, fetcher: Fetcher, working_tree: Checkout | None, step: Step) -> Checkout:
        clone, commit = step.clone, step.pin.version
        if clone is None:
            return fetcher.checkout(step.pin)
        if step.working_tree:
            return working_tree or fetcher.lease(self._moment, clone.copy)

        def fill(into: Path) -> None:
            submodules = write_tree(clone.git_folder, commit, into, fetcher.limits)
            url = step.pin.remote.url()
            self._store.mirrors.add_submodules(url, fetcher.keyring, submodules, into)

        return fetcher.lease(identify(step.pin), fill)

    def _recall(self, key: str, subject: Subject) -> Rendered | None:
        try:
            entry = msgspec.json.decode(self._store.cache.get(key) or b"", type=_Entry)
        except msgspec.DecodeError:
            return None
        if entry.capabilities and entry.capabilities != key_of(subject.capabilities):
            return None
        if any(subject.fetcher.resolve(pin.remote) != pin for pin in entry.pins):
            return None
        objects = (
            Desired(manifest, origin, warnings, tuple(map(tuple, volatile)))
            for manifest, origin, warnings, volatile in entry.objects
        )
        return Rendered(tuple(objects), entry.unnamed, entry.skipped)

    def _keep(self, key: str, subject: Subject, rendered: Rendered) -> None:
        pins = subject.fetcher.pins
        if any(pin.remote.url().login for pin in pins):
            return
        entry = {
            "objects": [(d.manifest, d.origin, d.warnings, d.volatile) for d in rendered.objects],
            "unnamed": rendered.unnamed,
            "skipped": rendered.skipped,
            "pins": pins,
            "capabilities": key_of(subject.capabilities) if rendered.asked_cluster else None,
        }
        self._store.cache.put(key, msgspec.json.encode(entry))


def _fingerprint(program: str) -> tuple[str, int, int] | None:
    """Changes when the program is upgraded, and costs no run of it."""
    with contextlib.suppress(OSError):
        if found := shutil.which(program):
            facts = Path(found).stat()
            return os.path.realpath(found), facts.st_size, facts.st_mtime_ns
    return None
