"""What `helm dependency build` does, but confined, cached and with Argo CD's credentials."""

import re

from undrift.fetch import archives, semver
from undrift.fetch.fetcher import Remote
from undrift.model.errors import RenderError
from undrift.model.yaml.reader import read_one
from undrift.sources.argocd.repo_server.chart import Files, read_chart
from undrift.sources.argocd.repo_server.job import Job
from undrift.sources.argocd.repo_server.source import Block, typed


class _Dependency(Block, frozen=True):
    name: str
    version: str | int | float = ""
    repository: str = ""


class _Declared(Block, frozen=True):
    dependencies: tuple[_Dependency, ...] = ()


def with_dependencies(job: Job, files: Files) -> Files:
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
            fetched[_fetch(job, dependency, _version(dependency, locked))] = None
        except RenderError as error:
            raise RenderError(f"the dependency {dependency.name}: {error}") from None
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
    raise RenderError("the lock file is out of date: run `helm dependency update`")


def _fetch(job: Job, dependency: _Dependency, version: str) -> bytes:
    address = dependency.repository
    if address.startswith("file://"):
        folder = job.checkout.locate(address.removeprefix("file://"), job.folder_name)
        if not (folder / "Chart.yaml").exists():
            raise RenderError(f"there is no chart at {address}")
        files = sorted(read_chart(job.checkout, folder).items())
        return archives.pack((f"chart/{name}", content) for name, content in files)
    if alias := re.fullmatch(r"(?:@|alias:)(.*)", address):
        address = job.fetcher.keyring.address_of(alias[1]) or ""
        if not address:
            raise RenderError(f'no chart repository is called "{alias[1]}": run `helm repo add`')
    passes = job.source.helm.pass_credentials
    remote = Remote("chart", address, version, dependency.name, pass_credentials=passes)
    return job.fetcher.archive(job.fetcher.follow(remote))[0]
