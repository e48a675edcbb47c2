"""Checks all that a kustomization reaches, and fetches what is remote, before kustomize runs."""

import contextlib
import hashlib
import posixpath
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from undrift.fetch import semver
from undrift.fetch.checkout import Checkout, link_or_copy
from undrift.fetch.fetcher import Fetcher
from undrift.model.errors import InputError, RenderError
from undrift.model.yaml.reader import read_documents, read_one
from undrift.model.yaml.writer import dump
from undrift.render import chart, references
from undrift.render.kustomize import FILE_NAMES, kustomization_in
from undrift.tools.rejection import Rejected, reworded

_MOST_REPOSITORIES = 50
_DEEPEST = 40


class Overlay(Struct, frozen=True):
    """The kustomization to build, and the function `edit` that adds the deployer's overrides.

    For a folder that has no kustomization, `edit` is given an empty one.
    """

    checkout: Checkout
    folder: Path
    fetcher: Fetcher
    edit: Callable[[dict[str, Any]], dict[str, Any]] = dict


class Stage:
    """Prepares a kustomization so that kustomize needs no git and no file outside the checkouts.

    Checkouts are shared and never changed. If a file must differ, the build uses a copy.
    """

    def __init__(self, overlay: Overlay, build: Callable[[Path], bytes]) -> None:
        self._top, self._build = overlay, build
        self._checkouts = [overlay.checkout]
        self._edits: dict[tuple[Checkout, str], bytes] = {}
        self._seen: set[Path] = set()
        self._depth = 0
        self._chart_homes: list[tuple[Checkout, Path]] = []
        # False once kustomize would pull a chart whose version is not exact.
        self.repeatable = True
        self._visit(overlay.checkout, overlay.folder)

    @property
    def uses_helm(self) -> bool:
        return bool(self._chart_homes)

    def place(self, checkout: Checkout, folder: Path) -> Path:
        """Returns the folder to build: `folder` itself, or its counterpart in an edited copy."""
        if not self._edits and not self.uses_helm:
            return folder
        root = self._top.fetcher.folder()
        for index, each in enumerate(self._checkouts):
            shutil.copytree(each.root, root / str(index), symlinks=True, copy_function=link_or_copy)
        for (each, name), content in self._edits.items():
            replace_file(root / str(self._checkouts.index(each)) / name, content)
        return root / str(self._checkouts.index(checkout)) / checkout.name(folder)

    def chart_homes(self, placed: Path) -> Iterator[tuple[Path, chart.Files]]:
        """Each folder of charts in the copy that holds `placed`, with pulled charts too."""
        root = placed.parents[len(self._top.folder.relative_to(self._top.checkout.root).parts)]
        for checkout, home in self._chart_homes:
            copy = Checkout(root / str(self._checkouts.index(checkout)))
            if (folder := copy.root / checkout.name(home)).is_dir():
                yield folder, chart.read_chart(copy, folder)

    def _visit(self, checkout: Checkout, folder: Path) -> None:
        file = kustomization_in(folder)
        if folder in self._seen or (file is None and folder != self._top.folder):
            return
        self._seen.add(folder)
        name = checkout.name(file or folder / FILE_NAMES[0])
        original = (read_one(checkout.locate(name).read_bytes(), name) if file else None) or {}
        with self._inside(name):
            if not isinstance(original, dict):
                raise Rejected("it must be a map")
            edited = self._top.edit(original) if folder == self._top.folder else original
            self._note_charts(checkout, folder, _field(edited, "helmcharts"))
            change = partial(self._change, checkout, folder)
            edited = references.rewrite(edited, references.KUSTOMIZATION, change)
        if edited != original:
            self._edits[checkout, name] = dump(edited).encode()

    @contextlib.contextmanager
    def _inside(self, name: str) -> Iterator[None]:
        self._depth += 1
        try:
            if self._depth > _DEEPEST:
                raise RenderError("kustomizations are nested too deeply")
            yield
        except RenderError as error:
            raise reworded(error, f"{name}: {error}") from None
        finally:
            self._depth -= 1

    def _note_charts(self, checkout: Checkout, folder: Path, charts: object) -> None:
        if isinstance(charts, list):
            for entry in charts:
                self._change(checkout, folder, "chart home", "charts")
                if _field(entry, "repo") and not semver.is_version(str(_field(entry, "version"))):
                    self.repeatable = False

    def _change(self, checkout: Checkout, folder: Path, role: str, text: str) -> str:
        if role in ("argument", "chart repository"):
            references.check_helm_text(role, text)
            return text
        if role == "keyed file":
            key, equals, path = text.partition("=") if "=" in text else ("", "", text)
            own = self._change(checkout, folder, "file", path)
            return text if own == path else f"{key if equals else posixpath.basename(path)}={own}"
        if references.is_remote(text) and role != "chart home":
            return self._fetch(checkout, folder, role, text)
        if role in ("plugin", "file or inline") and _is_inline(text):
            if role == "plugin":
                self._check_plugins(checkout, folder, text.encode())
            return text
        place = checkout.locate(text, checkout.name(folder))
        if role == "chart home":
            if (checkout, place) not in self._chart_homes:
                self._chart_homes.append((checkout, place))
        elif role in ("resource", "plugin"):
            self._enter(checkout, folder, role, checkout, place)
        return text

    def _enter(self, user: Checkout, folder: Path, role: str, owner: Checkout, place: Path) -> None:
        """Checks the file or folder `place`, which the kustomization in `folder` names."""
        if place.is_dir():
            self._visit(owner, place)
            if role == "plugin":  # A kustomization may make, and patch, the configuration.
                self._check_plugins(user, folder, self._build(self.place(owner, place)))
        elif role == "plugin" and place.is_file():
            self._check_plugins(user, folder, place.read_bytes())

    def _check_plugins(self, checkout: Checkout, folder: Path, configuration: bytes) -> None:
        for document in read_documents(configuration, "a plugin's configuration"):
            plugin = document.value
            if not isinstance(plugin, dict):
                raise RenderError("a plugin's configuration must be a map")
            if plugin.get("kind") == "HelmChartInflationGenerator":
                self._note_charts(checkout, folder, [plugin])
            change = partial(self._change, checkout, folder)
            if references.rewrite(plugin, references.PLUGIN, change) != plugin:
                raise RenderError("a plugin's configuration may not name a URL")

    def _fetch(self, checkout: Checkout, folder: Path, role: str, text: str) -> str:
        """Fetches a remote base or file, and returns the local path that replaces its address."""
        is_base = role in ("resource", "plugin")
        if not is_base or references.may_be_download(text):
            try:
                return self._download(checkout, folder, role, text)
            except (RenderError, InputError):
                if not is_base or text.endswith((".yaml", ".yml", ".json")):
                    raise
        remote, inner = references.remote_base(text)
        other = self._top.fetcher.checkout(self._top.fetcher.follow(remote))
        if other not in self._checkouts:
            self._checkouts.append(other)
        if len(self._checkouts) > _MOST_REPOSITORIES:
            raise RenderError(f"it reaches more than {_MOST_REPOSITORIES} repositories")
        place = other.locate(inner)
        self._enter(checkout, folder, role, other, place)
        here = f"/{self._checkouts.index(checkout)}/{checkout.name(folder)}"
        return posixpath.relpath(f"/{self._checkouts.index(other)}/{other.name(place)}", here)

    def _download(self, checkout: Checkout, folder: Path, role: str, address: str) -> str:
        content = self._top.fetcher.download(address)
        if role == "plugin":
            self._check_plugins(checkout, folder, content)
        elif role == "resource":
            documents = read_documents(content, "a remote resource")
            if not all(isinstance(document.value, dict) for document in documents):
                raise RenderError("a remote resource holds no manifests")
        name = f"download-{hashlib.sha256(content).hexdigest()[:16]}"
        self._edits[checkout, checkout.name(folder / name)] = content
        return name


def _field(holder: Any, name: str) -> Any:
    items = holder.items() if isinstance(holder, dict) else ()
    return [None, *(value for key, value in items if key.casefold() == name and value)][-1]


def _is_inline(text: str) -> bool:
    """Whether kustomize takes this text for objects, and not for a path."""
    try:
        values = [document.value for document in read_documents(text, "")]
    except InputError:
        return False
    return bool(values) and all(_is_object(value) for value in values) and _stays(text)


def _is_object(value: Any) -> bool:
    return isinstance(value, dict) and bool(
        value.get("kind") and _field(value.get("metadata"), "name")
    )


def _stays(text: str) -> bool:
    """Whether `text`, read as a path, would stay inside the folder."""
    return posixpath.normpath(text).split("/")[0] not in ("", "..")


def replace_file(path: Path, content: bytes) -> None:
    """Writes a new file, as a write in place would reach the checkout through the hard link."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_bytes(content)
