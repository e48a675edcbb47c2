"""A Helm release as an `App`."""

from functools import cached_property

from undrift.cluster.base import Cluster
from undrift.model.objects import Object, Ref
from undrift.sources.app import Method, ObjectOptions
from undrift.sources.helm_records import PENDING, Content, ReleaseKey, Revision, read_revisions
from undrift.sources.marking import helm_keep_mark, sync_wave
from undrift.sources.plain import PlainApp
from undrift.sources.write_policy import AppWide, Ground, Objection, WritePolicy


class Release(PlainApp, frozen=True, kw_only=True, dict=True):
    """A release as it was compared."""

    cluster: Cluster
    key: ReleaseKey
    revision: int
    content: Content
    method: Method
    # False if `--chart` or `--values` show that it was made from other inputs.
    is_as_in_git: bool

    def object_options(self, obj: Object) -> ObjectOptions:
        return ObjectOptions(method=self.method, wave=sync_wave(obj), keep=helm_keep_mark(obj))

    def write_policy(self, *, automatic: bool) -> WritePolicy:
        latest = latest_revision(self.cluster, self.key)
        if latest and latest.status != "deployed":
            return AppWide((unfinished(latest),))
        if latest is None or latest.number != self.revision:
            message = "the release has changed since it was compared: heal again"
            return AppWide((Objection("app-changed", message),))
        if automatic and not self.is_as_in_git:
            # The files may simply be older than a release that a pipeline has made.
            message = "the release's chart or values are not Git's: heal it by hand, or upgrade it"
            return AppWide((Objection("not-deployed", message),))
        return AppWide()

    def deployed_once(self, ref: Ref, live: Object) -> bool:
        return any(revision.declares(ref) for revision in reversed(self._history))

    @cached_property
    def _history(self) -> list[Revision]:
        return read_revisions(self.cluster, *self.key, superseded=True).get(self.key, [])


def latest_revision(cluster: Cluster, key: ReleaseKey) -> Revision | None:
    history = read_revisions(cluster, *key, metadata_only=True).get(key)
    return history[-1] if history else None


def unfinished(latest: Revision) -> Objection:
    ground: Ground = "deploying" if latest.status in PENDING else "not-deployed"
    return Objection(ground, f"the release's {latest}: finish it, or roll it back with Helm")
