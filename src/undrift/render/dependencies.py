"""Fetches a chart's dependencies as `helm dependency build` does, with the deployer's logins."""

import re
from pathlib import Path

from msgspec import Struct

from undrift.fetch import archives, semver
from undrift.fetch.checkout import Checkout
from undrift.fetch.fetcher import Fetcher, Remote
from undrift.fetch.logins import helm_repository
from undrift.model.blocks import Block, typed
from undrift.model.errors import RenderError
from undrift.model.yaml.reader import read_one
from undrift.render.chart import Files, read_chart, without_ignored
from undrift.tools.rejection import Rejected, reworded


class ChartFolder(Struct, frozen=True):
    """The folder of a chart, and the fetcher for its dependencies."""

    checkout: Checkout
    folder: Path
    fetcher: Fetcher
    # A repository's login also goes to the other hosts that its index names.
    pass_credentials: bool = False

    def read(self) -> Files:
        return read_chart(self.checkout, self.folder)


class _Dependency(Block, frozen=True):
    name: str
    version: str | int | float = ""
    repository: str = ""


class _Declared(Block, frozen=True):
    dependencies: tuple[_Dependency, ...] = ()


def with_dependencies(chart: ChartFolder, files: Files) -> Files:
    """The chart with all its dependencies in `charts/`, at the versions in its lock file."""
    declared = _listed(files, "Chart.yaml") + _listed(files, "requirements.yaml")
    locked = _listed(files, "Chart.lock") + _listed(files, "requirements.lock")
    wanted = [dependency for dependency in declared if dependency.repository]
    names = "|".join(re.escape(dependency.name) for dependency in wanted)
    built = {
        n: c for n, c in files.items() if not re.fullmatch(rf"charts/({names})-v?\d.*\.tgz", n)
    }
    fetched: dict[bytes, None] = {}
    for dependency in wanted:
        try:
            fetched[_fetch(chart, dependency, _version(dependency, locked))] = None
        except RenderError as error:
            raise reworded(error, f"the dependency {dependency.name}: {error}") from None
    return built | {f"charts/dependency-{n}.tgz": archive for n, archive in enumerate(fetched)}


def _listed(files: Files, name: str) -> tuple[_Dependency, ...]:
    return typed(read_one(files.get(name, b""), name) or {}, _Declared, name).dependencies


def _version(dependency: _Dependency, locked: tuple[_Dependency, ...]) -> str:
    wanted = str(dependency.version) or "*"
    pinned = [str(entry.version) for entry in locked if entry.name == dependency.name]
    if not pinned or wanted in pinned or dependency.repository.startswith("file://"):
        return wanted
    if version := semver.highest(wanted, pinned):
        return version
    raise Rejected("the lock file is out of date: run `helm dependency update`")


def _fetch(chart: ChartFolder, dependency: _Dependency, version: str) -> bytes:
    address = dependency.repository
    if address.startswith("file://"):
        folder = chart.checkout.locate(
            address.removeprefix("file://"), chart.checkout.name(chart.folder)
        )
        if not (folder / "Chart.yaml").exists():
            raise Rejected(f"there is no chart at {address}")
        files = sorted(without_ignored(read_chart(chart.checkout, folder)).items())
        return archives.pack((f"chart/{name}", content) for name, content in files)
    if alias := re.fullmatch(r"(?:@|alias:)(.*)", address):
        address = chart.fetcher.keyring.address_of(alias[1]) or helm_repository(alias[1]) or ""
        if not address:
            raise RenderError(f'no chart repository is called "{alias[1]}": run `helm repo add`')
    passes = chart.pass_credentials
    remote = Remote("chart", address, version, dependency.name, pass_credentials=passes)
    return chart.fetcher.archive(chart.fetcher.follow(remote))[0]
