"""`--app`, `--all-apps` and the flags that go with them."""

from typing import TYPE_CHECKING

from undrift.cluster.base import Cluster
from undrift.model.errors import InputError
from undrift.model.objects import Object
from undrift.sources.flags import Flag
from undrift.sources.options import Sources
from undrift.sources.session import Session
from undrift.sources.source import AppIndex
from undrift.sources.target import Loaded

if TYPE_CHECKING:
    from undrift.sources.watching import SourceWatcher, WatchContext
    from undrift.sources.workspace import Uneditable, Workspaces

APPLICATION = "application"


class ArgoCDSource:
    """The `Source` of Argo CD's Applications."""

    types = (APPLICATION,)
    flags = (
        Flag("name", "--app [NS/]NAME", "apps", "An Argo CD Application, or a glob."),
        Flag("choose", "--appset [NS/]NAME", "appsets", "The Applications of this ApplicationSet."),
        Flag("choose", "--recursive", "recursive", "Also the Applications that these generate."),
        Flag("choose", "--all-apps", "all_apps", "Every Application."),
        Flag("choose", "--project NAME", "projects", "Only Applications of this project."),
        Flag("choose", "-l/--selector LABELS", "selector", "Only Applications with these labels."),
        Flag("setting", "--argocd-namespace NS", "argocd_namespace", "Where Argo CD runs."),
        Flag(
            "setting",
            "--argocd-server URL",
            "argocd_server",
            "Take desired state from Argo CD's API.",
        ),
        Flag("setting", "--revision REV", "revision", "Compare this commit, not the synced one."),
    )
    shared_flags = ("revision", "checkout", "shard", "exclude_apps")
    names_own_cluster = True

    def is_named(self, sources: Sources) -> bool:
        return sources.names_applications

    def check(self, sources: Sources) -> None:
        if sources.checkout and sources.argocd_server:
            raise InputError(
                "Argo CD's API cannot render a local clone: drop --checkout or --argocd-server"
            )
        given = {"--argocd-server": sources.argocd_server, "--recursive": sources.recursive}
        for flag, value in given.items():
            if value and not self.is_named(sources):
                raise InputError(f"{flag} applies to Applications: pass --app NAME or --all-apps")

    def owner(self, live: Object) -> None:
        return None

    def home_namespace(self, sources: Sources) -> str:
        return sources.argocd_namespace

    def load(self, session: Session) -> Loaded:
        from undrift.sources.argocd.loading import load_applications

        return load_applications(session)

    def watch(self, session: Session, context: "WatchContext") -> "SourceWatcher":
        from undrift.sources.argocd.watcher import ApplicationWatcher

        return ApplicationWatcher(session, context)

    def index(self, session: Session, home: Cluster) -> AppIndex:
        from undrift.sources.argocd.index import ApplicationIndex

        return ApplicationIndex(session, home)

    def workspaces(self, session: Session) -> "Workspaces | Uneditable":
        from undrift.sources.argocd.workspace import ApplicationWorkspaces
        from undrift.sources.workspace import Uneditable

        if session.sources.argocd_server:
            return Uneditable(
                "Argo CD's API gives no file to edit: pass --checkout in place of --argocd-server"
            )
        if not session.sources.checkout:
            raise InputError(
                "adopt edits an Application's files in a clone of its repository: "
                "pass --checkout DIR"
            )
        return ApplicationWorkspaces(session)
