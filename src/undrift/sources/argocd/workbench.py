"""Renders an Application again and again from a scratch copy of a clone, to try edits on it."""

from pathlib import Path
from typing import Self

from msgspec import Struct

from undrift.fetch.checkout import seal
from undrift.fetch.clone import Clone
from undrift.fetch.fetcher import Fetcher
from undrift.model.errors import InputError
from undrift.model.objects import Desired, Object
from undrift.sources.argocd.fleet import Fleet
from undrift.sources.argocd.plan import Planner
from undrift.sources.argocd.repo_server import tools, values
from undrift.sources.argocd.repo_server.job import Job, Tool
from undrift.sources.argocd.repo_server.source import Source


class Layout(Struct, frozen=True, kw_only=True):
    """What one source is made of. Names count from the root of their repository."""

    tool: Tool
    # With the overrides in its folder applied.
    source: Source
    folder: str
    # Whether that folder is in the clone, and not in a chart repository or another one.
    local: bool
    # Where the folder can be read, until the workbench is closed.
    path: Path
    # In rising precedence, each with whether it is in the clone.
    value_files: tuple[tuple[str, bool], ...]


class Workbench:
    """Edit the files below `root` freely: the clone is never touched, and no render is cached.

    `index` picks one of the Application's current sources. Methods raise UndriftError.
    """

    def __init__(self, fleet: Fleet, application: Object, clone: Clone) -> None:
        self._fleet, self._application = fleet, application
        self._planner = Planner(clone=clone)
        self._held = fleet.fetcher(application)
        self.root = self._held.folder()
        try:
            clone.copy(self.root)
        except OSError as error:
            self.close()
            raise InputError(f"cannot copy {clone.root}: {error.strerror}") from None
        self._checkout = seal(self.root)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._held.close()

    def layout(self, index: int) -> Layout | None:
        """None for a source that only lends its files to others."""
        job = self._job(self._application, index, self._held)
        if job.source.only_lends_files:
            return None
        job, tool = tools.prepare(job)
        files = values.value_files(job) if tool == "helm" else []
        return Layout(
            tool=tool,
            source=job.source,
            folder=job.folder_name,
            local=job.checkout == self._checkout,
            path=job.folder,
            value_files=tuple((file.name, file.checkout == self._checkout) for file in files),
        )

    def render(
        self,
        index: int,
        *,
        application: Object | None = None,
        once: bool = False,
    ) -> tuple[Desired, ...]:
        """The source's objects, hooks included, as the tool gave them.

        `application` stands in for the real one.
        `once` saves Helm's second render, and so finds no volatile paths.
        """
        raw = application or self._application
        with self._fleet.fetcher(raw) as fetcher:
            job = self._job(raw, index, fetcher)
            return () if job.source.only_lends_files else tools.render(job, once=once).objects

    def _job(self, raw: Object, index: int, fetcher: Fetcher) -> Job:
        _, subject = self._fleet.subject(raw, self._planner, fetcher)
        return self._fleet.renderer.job(subject, subject.steps[index], self._checkout)
