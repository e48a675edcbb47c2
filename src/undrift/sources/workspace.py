"""The `Workspace` protocol: what `adopt` needs to try edits on the files of one app."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from undrift.model.objects import Desired, Object
from undrift.sources.app import App
from undrift.sources.declarations import Declaration, Place
from undrift.sources.target import Target

Tool = Literal["directory", "helm", "kustomize"]


class Layout(Struct, frozen=True, kw_only=True):
    """What one part is made of."""

    tool: Tool
    # From the root of its repository.
    folder: str
    # Whether that folder is in the clone, and not in a chart repository or another one.
    local: bool
    # A name prefix and suffix that override those of a kustomization.
    affixes: tuple[str, str] = ("", "")
    # The files and folders that the deployer builds where the folder has no kustomization.
    resources: tuple[str, ...] | None = None


class ValuesFile(Struct, frozen=True):
    """A file of Helm values. If it is `local`, `name` counts from the root of the clone."""

    name: str
    content: bytes
    local: bool


class HelmParameter(Struct, frozen=True, kw_only=True):
    """A value that is set as by `--set`, and so overrides all others."""

    name: str
    value: str
    force_string: bool
    # Where the part's settings have it, as a map with its text under `value`.
    place: Place


class HelmInputs(Struct, frozen=True, kw_only=True):
    """A chart and the values that a part lays over it, in rising precedence."""

    # Content by path within the chart.
    chart: dict[str, bytes]
    add_dependencies: Callable[[dict[str, bytes]], dict[str, bytes]]
    files: tuple[ValuesFile, ...]
    # A map, or YAML text.
    inline: Object | str
    parameters: tuple[HelmParameter, ...]
    # Renders once, with these values and parameters in place of all of the above.
    render: Callable[[Object, Sequence[HelmParameter]], Sequence[Desired]]


class Part(Protocol):
    """One source of an app, as the workspace's copy has it now. Methods raise UndriftError.

    Its *settings* are the map that declares it in Git, with its overrides and inline values.
    """

    @property
    def layout(self) -> Layout: ...

    @property
    def declaration(self) -> Declaration | None:
        """Where the clone has its settings. None unless just one file does."""

    def render(self, *, once: bool) -> Sequence[Desired]:
        """Its objects, hooks included, with no cache. `once` finds no volatile paths."""

    def helm(self) -> AbstractContextManager[HelmInputs]:
        """The inputs of a part whose tool is Helm. They hold until the copy is edited."""

    def inline_values(self, settings: Object) -> Place:
        """Where inline Helm values go in `settings`. They are a map, unless text is there."""

    def with_image(self, settings: Object, old: str, new: str) -> Iterator[Object]:
        """The settings with one override of the image `old` changed, for each such override."""

    def with_replicas(self, settings: Object, count: int) -> Iterator[Object]:
        """The settings with one override of replicas changed, for each such override."""


class Workspace(Protocol):
    """One app in a scratch copy of the user's clone, which is itself never touched."""

    @property
    def noun(self) -> str:
        """What messages call the object that declares the app, such as `Application`."""

    @property
    def root(self) -> Path:
        """The real path of the user's clone."""

    @property
    def copy(self) -> Path:
        """The scratch copy. Write a draft into it, and the parts render that."""

    @property
    def parts(self) -> Sequence[Part]:
        """Those that render objects. Of two that make the same object, the later one wins."""

    def sharing(self, file: str, folder: str | None) -> list[str]:
        """The names of the other apps that take values from `file`, or render `folder`."""

    def deployed(self) -> Target | None:
        """The app at its deployed revision, or None if that cannot be read."""


class Workspaces(Protocol):
    """Opens the workspaces of one tool's apps. They last until it is closed."""

    def open(self, app: App) -> Workspace:
        """Raises UndriftError if the app cannot be rendered from the clone."""

    def close(self) -> None: ...


class Uneditable(Struct, frozen=True):
    """Stands in for `Workspaces` where apps have no files. `reason` says what to do instead."""

    reason: str
