"""Flux's source objects, and what the artifact of one was made from."""

from collections.abc import Iterator

from msgspec import Struct

from undrift.fetch.fetcher import Remote
from undrift.fetch.git import FULL_SHA
from undrift.fetch.urls import DIGEST
from undrift.model.blocks import Block, typed
from undrift.model.errors import RenderError
from undrift.sources.flux.kinds import SOURCE_GROUP
from undrift.sources.flux.objects import Metadata, Reference
from undrift.sources.flux.reader import Reader

GIT, OCI = "GitRepository", "OCIRepository"

_DEEPEST_INCLUDE = 10


class _Stored(Block, frozen=True, kw_only=True):
    revision: str = ""


class _Include(Block, frozen=True, kw_only=True):
    repository: Reference
    from_path: str = ""
    to_path: str = ""


class _Layer(Block, frozen=True, kw_only=True):
    media_type: str = ""


class _Followed(Block, frozen=True, kw_only=True):
    """The `ref` of a GitRepository or an OCIRepository."""

    commit: str = ""
    digest: str = ""
    name: str = ""
    semver: str = ""
    semver_filter: str = ""
    tag: str = ""
    branch: str = ""


class RepositorySpec(Block, frozen=True, kw_only=True):
    url: str = ""
    ref: _Followed = _Followed()
    secret_ref: Reference | None = None
    cert_secret_ref: Reference | None = None
    proxy_secret_ref: Reference | None = None
    service_account_name: str = ""
    insecure: bool = False
    pass_credentials: bool = False
    # These are a HelmChart's.
    chart: str = ""
    source_ref: Reference | None = None
    values_files: tuple[str, ...] = ()


class _Status(Block, frozen=True, kw_only=True):
    """A source's status. The `observed` fields are its spec as of the last artifact."""

    artifact: _Stored = _Stored()
    included_artifacts: tuple[_Stored, ...] = ()
    observed_include: tuple[_Include, ...] = ()
    observed_ignore: str = ""
    observed_recurse_submodules: bool = False
    observed_sparse_checkout: tuple[str, ...] = ()
    observed_layer_selector: _Layer = _Layer()


class Repository(Block, frozen=True, kw_only=True):
    """Any of source-controller's objects."""

    kind: str
    metadata: Metadata
    spec: RepositorySpec = RepositorySpec()
    status: _Status = _Status()

    def __str__(self) -> str:
        return f"the {self.kind} {self.metadata.namespace}/{self.metadata.name}"


class Included(Struct, frozen=True):
    artifact: "Artifact"
    from_path: str
    to_path: str


class Artifact(Struct, frozen=True, kw_only=True):
    """All that decides which files Flux builds from. Its `remote` names a commit or a digest."""

    remote: Remote
    ignore: str = ""
    submodules: bool = False
    # If any are given, only these folders are checked out.
    sparse: tuple[str, ...] = ()
    includes: tuple[Included, ...] = ()


def read_repository(reader: Reader, reference: Reference, namespace: str) -> Repository:
    """Reads the source that an object in `namespace` refers to. Raises UndriftError."""
    namespace, kind = reference.namespace or namespace, reference.kind or GIT
    live = reader.get(reader.resource(SOURCE_GROUP, kind), namespace, reference.name)
    if live is None:
        raise RenderError(f"its source, the {kind} {namespace}/{reference.name}, does not exist")
    return typed(live.whole(), Repository, f"the {kind} {namespace}/{reference.name}")


def read_source(reader: Reader, reference: Reference, namespace: str) -> Repository:
    """Like `read_repository`, for a source whose files are needed."""
    if reference.kind not in (GIT, OCI):
        raise RenderError(
            f"its source is the {reference.kind} {reference.name}, which cannot be read from "
            "outside the cluster: compare a copy of its files with -k"
        )
    return read_repository(reader, reference, namespace)


def artifact_of(reader: Reader, repository: Repository, revision: str, depth: int = 0) -> Artifact:
    """The artifact at a revision as Flux spells it. Raises UndriftError."""
    status = repository.status
    if depth > _DEEPEST_INCLUDE:
        raise RenderError(f"the includes of {repository} are nested too deeply")
    includes = (
        Included(
            artifact_of(reader, inner, stored.revision, depth + 1),
            include.from_path,
            include.to_path or include.repository.name,
        )
        for include, inner, stored in _includes(reader, repository)
    )
    return Artifact(
        remote=_remote(repository, revision),
        ignore=status.observed_ignore,
        submodules=status.observed_recurse_submodules,
        sparse=status.observed_sparse_checkout,
        includes=tuple(includes),
    )


def with_included(reader: Reader, repository: Repository) -> list[Repository]:
    """The repository and all that it includes, however deeply."""
    found = [repository]
    for each in found:
        found += [inner for _, inner, _ in _includes(reader, each) if inner not in found]
    return found


def _includes(
    reader: Reader, repository: Repository
) -> Iterator[tuple[_Include, Repository, _Stored]]:
    status, namespace = repository.status, repository.metadata.namespace
    for include, stored in zip(status.observed_include, status.included_artifacts, strict=False):
        yield include, read_repository(reader, include.repository, namespace), stored


def followed(repository: Repository) -> Remote | None:
    """What the source follows, by Flux's order of precedence. None if it filters its tags."""
    address, ref = repository.spec.url, repository.spec.ref
    if repository.kind == GIT:
        name = f"refs/tags/{ref.tag}" if ref.tag else f"refs/heads/{ref.branch or 'master'}"
        return Remote("git", address, ref.commit or ref.name or ref.semver or name)
    if ref.semver_filter:
        return None
    return Remote("artifact", address, ref.digest or ref.semver or ref.tag)


def version_in(revision: str) -> str:
    """The commit in `main@sha1:COMMIT`, or the digest in `TAG@sha256:DIGEST`."""
    return revision.rpartition("@")[2].removeprefix("sha1:")


def _remote(repository: Repository, revision: str) -> Remote:
    address, version = repository.spec.url, version_in(revision)
    if not (FULL_SHA if repository.kind == GIT else DIGEST).fullmatch(version):
        raise RenderError(
            f'"{revision}" is no revision of {repository}: '
            "if the source has changed, wait for Flux to apply it"
        )
    if repository.kind == GIT:
        return Remote("git", address, version)
    layer = repository.status.observed_layer_selector.media_type
    return Remote("artifact", address, version, layer=layer)
