"""The source for `-f` and `-k`. Everything that they name forms one app with no name."""

from typing import TYPE_CHECKING

from undrift.cluster.base import Cluster
from undrift.model.objects import Object
from undrift.sources.flags import Flag
from undrift.sources.options import Sources
from undrift.sources.plain import FILES
from undrift.sources.session import Session
from undrift.sources.target import Loaded

if TYPE_CHECKING:
    from undrift.sources.watching import SourceWatcher, WatchContext


class FilesSource:
    """Implements the `Source` protocol for files and kustomizations."""

    types = (FILES.type,)
    flags = (
        Flag("name", "-f/--filename PATH", "files", "A file, a folder or - for stdin."),
        Flag("name", "-k/--kustomize DIR", "kustomize", "A kustomization."),
    )
    shared_flags = ()
    names_own_cluster = False

    def is_named(self, sources: Sources) -> bool:
        return bool(sources.files or sources.kustomize)

    def check(self, sources: Sources) -> None:
        """Any mix of files and kustomizations is valid."""

    def owner(self, live: Object) -> None:
        return None

    def home_namespace(self, sources: Sources) -> None:
        return None

    def load(self, session: Session) -> Loaded:
        from undrift.sources.files.loading import load_files

        return load_files(session, session.sources.files, session.sources.kustomize)

    def watch(self, session: Session, context: "WatchContext") -> "SourceWatcher":
        from undrift.sources.files.watcher import FilesWatcher

        return FilesWatcher(session, context)

    def index(self, session: Session, home: Cluster) -> None:
        return None

    def workspaces(self, session: Session) -> None:
        return None
