"""`--helm-release` and `--all-helm-releases`."""

from typing import TYPE_CHECKING

from undrift.cluster.base import Cluster
from undrift.model.errors import InputError
from undrift.model.objects import Object
from undrift.sources.flags import Flag
from undrift.sources.helm_tracking import RELEASE
from undrift.sources.options import Sources
from undrift.sources.session import Session
from undrift.sources.source import AppIndex
from undrift.sources.target import Loaded

if TYPE_CHECKING:
    from undrift.sources.watching import SourceWatcher, WatchContext
    from undrift.sources.workspace import Uneditable, Workspaces


class HelmSource:
    """The `Source` of the releases that Helm itself deploys."""

    types = (RELEASE,)
    flags = (
        Flag("name", "--helm-release NAME", "helm_releases", "A Helm release, as last deployed."),
        Flag(
            "choose",
            "--all-helm-releases",
            "all_helm_releases",
            "Every Helm release, or those in -n.",
        ),
        Flag("setting", "--chart PATH", "chart", "Compare the release with this chart."),
        Flag("setting", "--values FILE", "values", "Values for --chart, as in helm."),
    )
    shared_flags = ("shard", "exclude_apps")
    names_own_cluster = False

    def is_named(self, sources: Sources) -> bool:
        return sources.names_releases

    def check(self, sources: Sources) -> None:
        if sources.values and sources.chart is None:
            raise InputError("--values are for a chart: pass --chart PATH too")
        is_one = len(set(sources.helm_releases)) == 1 and not sources.all_helm_releases
        if sources.chart is not None and not is_one:
            raise InputError("--chart is for one release: pass --helm-release NAME, once")

    def owner(self, live: Object) -> None:
        return None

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

    def workspaces(self, session: Session) -> "Workspaces | Uneditable":
        from undrift.sources.helm.workspace import ReleaseWorkspaces
        from undrift.sources.workspace import Uneditable

        if session.sources.chart is None:
            return Uneditable("a Helm release has no file to edit: pass --chart and --values")
        return ReleaseWorkspaces()
