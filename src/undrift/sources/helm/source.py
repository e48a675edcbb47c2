"""`--helm-release` and `--all-helm-releases`."""

from typing import TYPE_CHECKING

from undrift.cluster.base import Cluster
from undrift.sources.flags import Flag
from undrift.sources.options import Sources
from undrift.sources.session import Session
from undrift.sources.source import AppIndex
from undrift.sources.target import Loaded

if TYPE_CHECKING:
    from undrift.sources.watching import SourceWatcher, WatchContext
    from undrift.sources.workspace import Uneditable

RELEASE = "helm-release"


class HelmSource:
    """A `Source`."""

    types = (RELEASE,)
    flags = (
        Flag(
            spellings=("--helm-release",),
            field="helm_releases",
            metavar="NAME",
            role="name",
            help="A Helm release, as last deployed.",
        ),
        Flag(
            spellings=("--all-helm-releases",),
            field="all_helm_releases",
            role="choose",
            help="Every Helm release, or those in -n.",
        ),
    )
    names_own_cluster = False

    def is_named(self, sources: Sources) -> bool:
        return sources.names_releases

    def check(self, sources: Sources) -> None:
        """Any mix of releases is valid."""

    def home_namespace(self, sources: Sources) -> None:
        return None

    def load(self, session: Session) -> Loaded:
        from undrift.sources.helm.releases import load

        return load(session)

    def watch(self, session: Session, context: "WatchContext") -> "SourceWatcher":
        from undrift.sources.helm.watcher import ReleaseWatcher

        return ReleaseWatcher(session, context)

    def index(self, session: Session, home: Cluster) -> AppIndex:
        from undrift.sources.helm.index import ReleaseIndex

        return ReleaseIndex()

    def workspaces(self, session: Session) -> "Uneditable":
        from undrift.sources.workspace import Uneditable

        return Uneditable("a Helm release has no file to edit: change its values, and upgrade it")
