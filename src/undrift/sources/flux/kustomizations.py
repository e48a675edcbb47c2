"""A Kustomization as a target and an `App`."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from undrift.cluster.base import Cluster
from undrift.fetch.cache import key_of
from undrift.model.errors import RenderError
from undrift.model.objects import Desired, Object, Ref, labels_of
from undrift.model.paths import ABSENT, value_at
from undrift.model.report import AppReport
from undrift.model.times import parse_time
from undrift.sources.app import AppStatus, Basis, Method, ObjectOptions, Record, Verdict
from undrift.sources.flux import marks
from undrift.sources.flux.app import home_of, read_again, state_objections, user_of
from undrift.sources.flux.applied import Applied, applied_by, has_newer_spec
from undrift.sources.flux.building.builder import Build
from undrift.sources.flux.building.variables import newer_holder, read_variables
from undrift.sources.flux.kinds import KUSTOMIZATION
from undrift.sources.flux.objects import Kustomization
from undrift.sources.flux.reader import Reader
from undrift.sources.flux.renderer import Renderer, rendering
from undrift.sources.flux.repositories import GIT, read_source, version_in
from undrift.sources.flux.upcoming import newer_build, require_same_inputs
from undrift.sources.marking import is_copy, is_event
from undrift.sources.namespacing import placed
from undrift.sources.plain import PlainApp
from undrift.sources.target import Deployer, Loaded, Marks, Target
from undrift.sources.write_policy import AppWide, Objection, WritePolicy

_METHOD = Method(KUSTOMIZATION.manager, server_side=True)
_RECONCILE = "run `flux reconcile kustomization`"
_OTHER_DIGEST = (
    "its build is not the one that Flux applied: a variable, an include or a remote base has "
    f"changed since, or Flux has another version of kustomize: {_RECONCILE}"
)
_GOES_BACK = "Flux will go back to its own revision at its next reconcile"
_RESTORED = "velero.io/restore-name"

# How the digest of a build compares with the one that Flux recorded.
_Proof = Literal["same", "different", "none"]


class KustomizationTracking(Struct, frozen=True):
    """The `Tracking` of a Kustomization. It goes by labels, since orphans leave the inventory."""

    namespace: str
    name: str
    exempt: frozenset[Ref]

    def marks(self, ref: Ref) -> Marks:
        return Marks(KUSTOMIZATION.labels(self.namespace, self.name), {})

    def claims(self, ref: Ref, live: Object) -> bool:
        return (
            KUSTOMIZATION.owner(live) == (self.namespace, self.name)
            and ref not in self.exempt
            and not is_copy(ref, live, KUSTOMIZATION.manager)
        )

    def covers(self, group: str, kind: str) -> bool:
        return not is_event(group, kind)


class KustomizationApp(PlainApp, frozen=True, kw_only=True):
    """A Kustomization as it was built."""

    kustomization: Kustomization
    cluster: Cluster
    # What was built, as Flux spells it. Empty for a working tree.
    revision: str
    # Stands for what went into the build besides the revision and the spec.
    inputs: str
    # Why the build is not what Flux applied, if there is a sign of that.
    doubt: str | None

    def object_options(self, obj: Object) -> ObjectOptions:
        return ObjectOptions(
            method=_METHOD,
            keep=marks.mark_on(obj, (marks.NO_PRUNE, *marks.NOT_APPLIED)),
            paused=marks.mark_on(obj, marks.NOT_APPLIED) or marks.suspension_of(obj),
        )

    def write_policy(self, *, automatic: bool) -> WritePolicy:
        reader = Reader(self.session.clusters.current())
        now = read_again(self.kustomization, reader)
        if isinstance(now, Objection):
            return AppWide((now,))
        found = list(state_objections(self.kustomization, now, automatic=automatic))
        return AppWide(tuple(found or self._objections(now, reader, automatic)))

    def _objections(
        self, now: Kustomization, reader: Reader, automatic: bool
    ) -> Iterator[Objection]:
        applied = applied_by(now)
        yield from activity_objections(applied)
        old, again = applied_by(self.kustomization), "since it was compared: heal again"
        if (applied.revision, applied.digest) != (old.revision, old.digest):
            yield Objection("app-changed", f"Flux has applied another build {again}")
        if _inputs_of(now, reader) != self.inputs:
            yield Objection("app-changed", f"its variables or its includes have changed {again}")
        if self.doubt:
            yield Objection("not-deployed", self.doubt)
        if automatic and self.status.basis != "deployed":
            message = "it was compared with a revision that Flux has not applied"
            yield Objection("not-deployed", message)

    def upcoming(self) -> Sequence[Desired]:
        if self.status.basis != "deployed":
            return ()
        app = self.kustomization
        with rendering(self.session) as renderer:
            require_same_inputs(app, renderer)
            build = newer_build(app, self.revision, renderer)
        return _covered(app, build, self.cluster).objects if build else ()

    def render_afresh(self) -> Sequence[Desired] | None:
        if not self.revision:
            return None
        with rendering(self.session, fresh=True) as renderer:
            build = renderer.build(self.kustomization, self.revision)
        return _covered(self.kustomization, build, self.cluster).objects

    def deployed_once(self, ref: Ref, live: Object) -> bool:
        """Whether Flux itself wrote its label on this object, since it keeps no past inventory.

        A copy from a backup has that managedFields entry too, but one that is older than the object
        itself.
        """
        app, metadata = self.kustomization, live["metadata"]
        if ref in {placed(each, self.cluster.discovery()) for each in app.status.listed()}:
            return True
        home = app.spec.target_namespace or ref.namespace
        if ref.namespace not in ("", home) or _RESTORED in labels_of(live):
            return False
        created = parse_time(metadata.get("creationTimestamp"))
        label = ("fieldsV1", "f:metadata", "f:labels", f"f:{KUSTOMIZATION.group}/name")
        times = (
            parse_time(entry.get("time"))
            for entry in metadata.get("managedFields") or ()
            if entry.get("manager") == _METHOD.manager and value_at(entry, label) is not ABSENT
        )
        # The server notes an entry's time a moment before the object's.
        return any(time and created and (created - time).total_seconds() <= 1 for time in times)


def activity_objections(applied: Applied) -> Iterator[Objection]:
    """Objects to any write while the cluster is between two builds."""
    if applied.state == "applying":
        message = f"Flux is applying {applied.revision}, or awaits its health checks: wait for it"
        yield Objection("deploying", message)


def load_kustomization(app: Kustomization, cluster: Cluster, renderer: Renderer) -> Loaded:
    """Builds a Kustomization into a target. Raises UndriftError if it cannot."""
    applied, reader, name = applied_by(app), renderer.reader, app.ref.name
    basis, revision = _choose_revision(app, applied, renderer)
    build = renderer.build(app, revision) if revision else renderer.build_files(app)
    covered = _covered(app, build, cluster)
    is_settled = basis == "deployed" and applied.state != "applying"
    proof = _proof(applied, build, renderer) if is_settled else "none"
    if build.unset and (proof == "different" or basis == "undeployed"):
        raise RenderError(build.unset)
    doubt = next(_doubts(app, applied, proof, reader), None) if is_settled else None
    # Only the digest can show that Flux, too, took the variable as empty.
    doubt = doubt or (None if proof == "same" else build.unset)
    # A later attempt may have applied objects, and have been cut short before it was recorded.
    is_proven = proof == "same" and not doubt and app.status.last_attempted_revision == revision
    status = AppStatus(
        basis=basis,
        deploying=applied.state == "applying",
        reverts=app.reverts,
        prune=app.spec.prune,
        cautions=(_GOES_BACK,) if basis == "chosen" and app.reverts else (),
        acts_as=user_of(app, renderer.reader),
    )
    report = AppReport(
        name=name,
        type="kustomization",
        cluster=cluster.name,
        revision=version_in(revision) or None,
        self_heal=app.reverts,
    )
    target = Target(
        app=KustomizationApp(
            session=renderer.session,
            ref=app.ref,
            status=status,
            record=_record(app, covered, cluster, doubt) if is_settled and not is_proven else None,
            home=home_of(app, reader),
            kustomization=app,
            cluster=cluster,
            revision=revision,
            inputs=_inputs_of(app, reader),
            doubt=doubt,
        ),
        cluster=cluster,
        namespace="",
        objects=covered.objects,
        ignore=covered.ignore,
        report=report,
        tracking=KustomizationTracking(app.metadata.namespace, app.metadata.name, covered.exempt),
        deployer=Deployer(_METHOD.manager, server_side=True),
    )
    remarks = [
        doubt,
        app.spec.suspend and "it is suspended, so Flux reverts nothing",
        status.deploying and f"Flux is applying {applied.revision}, or awaits its health checks",
        basis == "undeployed" and "Flux has not applied it yet: see its Ready condition",
        not build.objects and "it builds no object: check its path, and the source's ignore rules",
    ]
    notes = tuple(f"{name}: {remark}" for remark in remarks if remark)
    return Loaded(targets=(target,), apps=(report,), notes=notes)


def _choose_revision(app: Kustomization, applied: Applied, renderer: Renderer) -> tuple[Basis, str]:
    """Picks the revision to build. It is empty for the working tree of `--checkout`."""
    repository, wanted = renderer.source_of(app), renderer.session.sources.revision
    if wanted and repository.kind == GIT and (renderer.is_local(repository) or not renderer.clone):
        return "chosen", renderer.commit_for(repository, wanted)
    if renderer.is_local(repository):
        return "chosen", ""
    if applied.revision:
        return "deployed", applied.revision
    if not repository.status.artifact.revision:
        raise RenderError(f"Flux has not fetched {repository} yet: see its Ready condition")
    return "undeployed", repository.status.artifact.revision


def _covered(app: Kustomization, build: Build, cluster: Cluster) -> marks.Covered:
    return marks.covered(build.objects, app.spec.ignore, marks.NOT_APPLIED, cluster.discovery(), "")


def _proof(applied: Applied, build: Build, renderer: Renderer) -> _Proof:
    """Compares the build with Flux's digest.

    Flux takes the digest after it has decrypted, so it proves no build with SOPS in it.
    """
    if not applied.digest or build.is_encrypted:
        return "none"
    return "same" if renderer.has_digest(build, applied.digest) else "different"


def _doubts(app: Kustomization, applied: Applied, proof: _Proof, reader: Reader) -> Iterator[str]:
    if applied.state == "partial":
        yield "Flux's last apply failed, so some objects may be newer: see its Ready condition"
    # To suspend it is a change of the spec too.
    if has_newer_spec(app) and not app.spec.suspend:
        yield f"its spec has changed since Flux last applied it: {_RECONCILE}"
    if proof == "different":
        yield _OTHER_DIGEST
    elif proof == "none" and (holder := newer_holder(reader, app)):
        yield f"{holder}, which holds its variables, has changed since its last build: {_RECONCILE}"


def _record(
    app: Kustomization, covered: marks.Covered, cluster: Cluster, doubt: str | None
) -> Record | None:
    if app.status.inventory is None:
        return None
    discovery = cluster.discovery()
    listed = {placed(ref, discovery) for ref in app.status.listed()} - covered.exempt
    verdicts: dict[Ref, Verdict] = dict.fromkeys(listed, "synced")
    # Flux keeps in the inventory what it failed to prune.
    if app.status.condition("Ready").reason == "PruneFailed":
        built = {placed(Ref.of(each.manifest), discovery) for each in covered.objects}
        verdicts |= dict.fromkeys(listed - built, "extra")
    return Record(synced=True, objects=verdicts, caveats=(doubt,) if doubt else ())


def _inputs_of(app: Kustomization, reader: Reader) -> str:
    source = read_source(reader, app.spec.source_ref, app.metadata.namespace)
    return key_of(read_variables(reader, app).values, source.status.included_artifacts)
