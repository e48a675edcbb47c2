"""Finds the Helm release that an object belongs to, whether or not the user named it."""

from collections.abc import Sequence

from undrift.cluster.base import Cluster
from undrift.model.objects import Desired, Object, Ref, annotations_of
from undrift.model.once import Once
from undrift.sources.helm.app import latest_revision, unfinished
from undrift.sources.helm_records import PENDING, ReleaseKey, Revision, read_revisions, release_ref
from undrift.sources.helm_tracking import RELEASE_NAME, RELEASE_NAMESPACE
from undrift.sources.source import Claimant
from undrift.sources.write_policy import AppWide, WritePolicy


class ReleaseIndex:
    """The `AppIndex` of Helm. It reads only the release that an object's marks name."""

    def __init__(self) -> None:
        self._revisions = Once[list[Revision]]()

    def marked(self, ref: Ref, live: Object) -> str | None:
        key = _marked(live)
        return key and f'the Helm release "{"/".join(key)}"'

    def tracking(self, cluster: Cluster, ref: Ref, live: Object) -> Claimant | None:
        key = _marked(live)
        return _claimant(cluster, key) if key and self._current(cluster, key) else None

    def listing(self, cluster: Cluster, ref: Ref, live: Object) -> Sequence[Claimant]:
        key = _marked(live)
        if key and any(revision.declares(ref) for revision in self._current(cluster, key)):
            return [_claimant(cluster, key)]
        return []

    def undo_policy(self, cluster: Cluster, app: str) -> WritePolicy:
        namespace, _, name = app.rpartition("/")
        latest = latest_revision(cluster, (namespace or cluster.namespace, name))
        return AppWide((unfinished(latest),) if latest and latest.status in PENDING else ())

    def with_secrets_marked(self, objects: Sequence[Desired], values: Object) -> Sequence[Desired]:
        return objects

    def connect(self, server: str) -> None:
        return None

    def _current(self, cluster: Cluster, key: ReleaseKey) -> list[Revision]:
        """The deployed revision and any that were tried after it."""

        def read() -> list[Revision]:
            history = read_revisions(cluster, *key).get(key, [])
            deployed = max((r.number for r in history if r.status == "deployed"), default=0)
            return [revision for revision in history if revision.number >= deployed]

        return self._revisions.get((cluster.name, key), read)


def _marked(live: Object) -> ReleaseKey | None:
    annotations = annotations_of(live)
    namespace, name = annotations.get(RELEASE_NAMESPACE), annotations.get(RELEASE_NAME)
    return (namespace, name) if namespace and name else None


def _claimant(cluster: Cluster, key: ReleaseKey) -> Claimant:
    ref = release_ref(cluster, key)
    return Claimant(ref=ref, title=f'the Helm release "{ref.name}"')
