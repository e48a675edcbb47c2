"""The value files of a release in a scratch copy, for `adopt` to try edits on."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import msgspec

from undrift.model.objects import Desired, Object
from undrift.render.chart import Files
from undrift.render.dependencies import with_dependencies
from undrift.render.helm import InputFile
from undrift.sources.app import App
from undrift.sources.declarations import Place
from undrift.sources.helm.app import Release
from undrift.sources.helm.git import GitRelease
from undrift.sources.helm.releases import load
from undrift.sources.target import Target
from undrift.sources.workspace import HelmInputs, HelmParameter, Layout, ValuesFile


class ReleaseWorkspaces(contextlib.ExitStack):
    """The `Workspaces` of Helm releases."""

    def open(self, app: App) -> "ReleaseWorkspace":
        assert isinstance(app, Release)
        git = self.enter_context(GitRelease(app.session, app.content, app.revision))
        return ReleaseWorkspace(app, git)


class ReleaseWorkspace:
    """A `Workspace`, and its one `Part`. The copy holds only the files that a draft has changed."""

    noun, declaration = "release", None

    def __init__(self, app: Release, git: GitRelease) -> None:
        self._app, self._git = app, git
        chart = Path(app.session.sources.chart or "").resolve()
        self._files = [Path(file.name).resolve() for file in git.values]
        self.root = _root_of([file.parent for file in self._files if file.is_file()] or [chart])
        self.copy, self.parts = git.folder.fetcher.folder(), [self]
        # With value files, the chart's own values are left to the chart's authors.
        is_local = not self._files and chart.is_dir()
        folder = chart.relative_to(self.root).as_posix() if is_local else ""
        self.layout = Layout(tool="helm", folder=folder, local=is_local)

    def sharing(self, file: str, folder: str | None) -> list[str]:
        return []

    def deployed(self) -> Target | None:
        """Loads the release from the user's files, since an upgrade by hand is what is adopted."""
        return next(iter(load(self._app.session).targets), None)

    def render(self, *, once: bool) -> Sequence[Desired]:
        values = [InputFile(file.name, file.content) for file in self._values()]
        return self._git.render(self._chart(), values, once=once).objects

    @contextlib.contextmanager
    def helm(self) -> Iterator[HelmInputs]:
        yield HelmInputs(
            chart=self._chart(),
            add_dependencies=partial(with_dependencies, self._git.folder),
            files=tuple(self._values()),
            inline={},
            parameters=(),
            render=self._render_with,
        )

    def inline_values(self, settings: Object) -> Place:
        return ()

    def with_image(self, settings: Object, old: str, new: str) -> Iterator[Object]:
        return iter(())

    def with_replicas(self, settings: Object, count: int) -> Iterator[Object]:
        return iter(())

    def _render_with(self, tried: Object, _: Sequence[HelmParameter]) -> Sequence[Desired]:
        values = [InputFile("values.yaml", msgspec.json.encode(tried))]
        return self._git.render(self._chart(), values, once=True).objects

    def _chart(self) -> Files:
        draft = self.copy / self.layout.folder / "values.yaml"
        is_drafted = self.layout.local and draft.is_file()
        return self._git.chart | ({"values.yaml": draft.read_bytes()} if is_drafted else {})

    def _values(self) -> Iterator[ValuesFile]:
        for path, given in zip(self._files, self._git.values, strict=True):
            if path.is_relative_to(self.root) and path.is_file():
                name = path.relative_to(self.root).as_posix()
                draft = self.copy / name
                yield ValuesFile(
                    name, draft.read_bytes() if draft.is_file() else given.content, True
                )
            else:
                yield ValuesFile(given.name, given.content, local=False)


def _root_of(folders: Sequence[Path]) -> Path:
    """Finds the repository that holds the last folder, or else the folders' common parent."""
    above = (folders[-1], *folders[-1].parents)
    repository = next((folder for folder in above if (folder / ".git").exists()), None)
    return repository or Path(os.path.commonpath(folders))
