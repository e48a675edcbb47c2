"""A HelmRelease as a target and an `App`. Desired state is the record that Flux last made."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.base import Cluster
from undrift.model.errors import RenderError
from undrift.model.objects import Desired, Object, Ref
from undrift.model.report import AppReport
from undrift.sources.app import AppStatus, Method, ObjectOptions
from undrift.sources.flux import marks
from undrift.sources.flux.app import home_of, read_again, state_objections, user_of
from undrift.sources.flux.charts import render_from_clone
from undrift.sources.flux.kinds import HELM_RELEASE
from undrift.sources.flux.objects import HelmRelease, Release
from undrift.sources.flux.reader import Reader
from undrift.sources.flux.renderer import Renderer, rendering
from undrift.sources.flux.secrets import release_secrets, with_secrets_marked
from undrift.sources.flux.unreleased import require_released_values
from undrift.sources.flux.upcoming import require_same_chart, require_same_inputs
from undrift.sources.helm_records import (
    PENDING,
    Content,
    ReleaseKey,
    Revision,
    read_revisions,
    release_ref,
)
from undrift.sources.helm_tracking import MANAGED_BY, HelmTracking
from undrift.sources.helm_volatile import volatile_objects
from undrift.sources.marking import helm_keep_mark, with_labels_overwritten
from undrift.sources.plain import PlainApp
from undrift.sources.target import Deployer, Loaded, Marks, Target
from undrift.sources.write_policy import AppWide, Objection, WritePolicy

_RECONCILE = "run `flux reconcile helmrelease`"


class ReleaseTracking(Struct, frozen=True):
    """The `Tracking` of a HelmRelease. It goes by Helm's marks, which a manual upgrade sets too."""

    helm: HelmTracking
    exempt: frozenset[Ref]

    def marks(self, ref: Ref) -> Marks:
        return self.helm.marks(ref)

    def claims(self, ref: Ref, live: Object) -> bool:
        return ref not in self.exempt and self.helm.claims(ref, live)

    def covers(self, group: str, kind: str) -> bool:
        return self.helm.covers(group, kind)


class ReleaseApp(PlainApp, frozen=True, kw_only=True, dict=True):
    """A HelmRelease as it was compared."""

    release: HelmRelease
    cluster: Cluster
    made: Release
    content: Content
    method: Method

    @property
    def key(self) -> ReleaseKey:
        return self.release.storage_namespace, self.made.name

    def object_options(self, obj: Object) -> ObjectOptions:
        paused = marks.mark_on(obj, marks.NOT_CORRECTED) or marks.suspension_of(obj)
        return ObjectOptions(method=self.method, keep=helm_keep_mark(obj), paused=paused)

    def write_policy(self, *, automatic: bool) -> WritePolicy:
        now = read_again(self.release, Reader(self.session.clusters.current()))
        if isinstance(now, Objection):
            return AppWide((now,))
        found = list(state_objections(self.release, now, automatic=automatic))
        if automatic and not now.reverts:
            message = "the HelmRelease does not have driftDetection enabled"
            found.append(Objection("not-opted-in", message))
        if automatic and self.status.basis != "deployed":
            message = "it was compared with values that Flux has not released"
            found.append(Objection("not-deployed", message))
        if deployed_by_flux(now) != self.made:
            message = "Flux has made another release since it was compared: heal again"
            found.append(Objection("app-changed", message))
        return AppWide((*found, *activity_objections(now, self.cluster)))

    def upcoming(self) -> Sequence[Desired]:
        """Always empty. It raises if a newer commit would change the release, in any way."""
        if self.status.basis == "deployed":
            config = self.content.config or {}
            with rendering(self.session) as renderer:
                require_released_values(self.release, self.made, config, renderer.reader)
                require_same_inputs(self.release, renderer)
                require_same_chart(self.release, renderer)
        return ()

    def deployed_once(self, ref: Ref, live: Object) -> bool:
        return any(revision.declares(ref) for revision in reversed(self._history))

    @cached_property
    def _history(self) -> list[Revision]:
        return read_revisions(self.cluster, *self.key, superseded=True).get(self.key, [])


def deployed_by_flux(app: HelmRelease) -> Release | None:
    """The last of Flux's own revisions that was deployed whole."""
    whole = (each for each in app.status.history if each.status in ("deployed", "superseded"))
    return max(whole, key=lambda each: each.version, default=None)


def activity_objections(app: HelmRelease, cluster: Cluster) -> Iterator[Objection]:
    """Objects to any write while a later revision of Flux's is under way, or has failed."""
    made = deployed_by_flux(app)
    if made is None:
        return
    key = (app.storage_namespace, made.name)
    for later in read_revisions(cluster, *key, metadata_only=True).get(key, []):
        if later.number <= made.version and later.status != "uninstalling":
            continue
        if later.status in (*PENDING, "uninstalling"):
            yield Objection("deploying", f"the release's {later}: wait for it to end")
        elif not _is_by_hand(later):
            message = f"the release's {later}, and some objects may be of it: {_RECONCILE}"
            yield Objection("not-deployed", message)


def load_release(app: HelmRelease, cluster: Cluster, renderer: Renderer) -> Loaded:
    """Reads a HelmRelease's record into a target. Raises UndriftError if it cannot."""
    made, name = deployed_by_flux(app), app.ref.name
    if made is None:
        raise RenderError("Flux has not released it yet: see its Ready condition")
    record, later = read_record(app, made, cluster)
    content = record.content()
    chosen = render_from_clone(app, content, cluster, renderer) if renderer.clone else None
    rendered = chosen or volatile_objects(content, renderer.session.policy)
    if not chosen and not all(HELM_RELEASE.owner(each.manifest) for each in rendered.objects):
        raise RenderError(f"revision {made.version} was made anew by hand: {_RECONCILE}")
    secrets = release_secrets(app, content.config or {}, renderer.public)
    covered = marks.covered(
        with_secrets_marked(_as_deployed(rendered.objects, made), secrets),
        app.spec.drift_detection.ignore,
        marks.NOT_CORRECTED,
        cluster.discovery(),
        content.namespace,
    )
    method = Method(HELM_RELEASE.manager, server_side=content.apply_method == "ssa")
    remarks = [_describe(revision) for revision in later[-1:]]
    status = AppStatus(
        basis="chosen" if chosen else "deployed",
        deploying=any(revision.status in PENDING for revision in later),
        reverts=app.reverts,
        self_heal=app.reverts,
        cautions=tuple(remarks),
        acts_as=user_of(app, renderer.reader),
        aliases=(release_ref(cluster, (content.namespace, made.name)),),
    )
    report = AppReport(
        name=name,
        type="flux-release",
        cluster=cluster.name,
        revision=str(made.version),
        self_heal=app.reverts,
    )
    target = Target(
        app=ReleaseApp(
            session=renderer.session,
            ref=app.ref,
            status=status,
            home=home_of(app, renderer.reader),
            release=app,
            cluster=cluster,
            made=made,
            content=content,
            method=method,
        ),
        cluster=cluster,
        namespace=content.namespace,
        objects=covered.objects,
        ignore=covered.ignore,
        report=report,
        tracking=ReleaseTracking(HelmTracking(content.namespace, made.name), covered.exempt),
        deployer=Deployer(method.manager, method.server_side),
    )
    remarks += ["it is suspended, so Flux reverts nothing"] if app.spec.suspend else []
    notes = tuple(f"{name}: {remark}" for remark in (*remarks, *rendered.notes))
    return Loaded(targets=(target,), apps=(report,), notes=notes)


def read_record(
    app: HelmRelease, made: Release, cluster: Cluster
) -> tuple[Revision, list[Revision]]:
    """What Flux deployed, and the revisions after it. Raises UndriftError."""
    key = (app.storage_namespace, made.name)
    # Old revisions are many and large, so they are read only if Flux's has become one.
    for superseded in (False, True):
        history = read_revisions(cluster, *key, superseded=superseded).get(key, [])
        if own := next((each for each in history if each.number == made.version), None):
            return own, [each for each in history if each.number > made.version]
    raise RenderError(
        f'the record of revision {made.version} is gone from the namespace "{key[0]}", '
        f"as after `helm uninstall`: {_RECONCILE}"
    )


def _is_by_hand(revision: Revision) -> bool:
    managers = {entry.get("manager") for entry in revision.live.managed_fields()}
    return bool(managers) and HELM_RELEASE.manager not in managers


def _describe(later: Revision) -> str:
    if _is_by_hand(later):
        return f"revision {later.number} was made by hand, and Flux will upgrade over it"
    return f"it is compared with the last revision that Flux deployed, but {later}"


def _as_deployed(objects: Sequence[Desired], made: Release) -> Iterator[Desired]:
    for desired in objects:
        origin = replace(desired.origin, revision=str(made.version))
        yield with_labels_overwritten(replace(desired, origin=origin), MANAGED_BY)
