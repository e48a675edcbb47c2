"""Turns the Applications of one Argo CD into targets."""

from collections.abc import Iterable, Sequence
from typing import Self

from msgspec.structs import replace

from undrift.fetch.cache import key_of
from undrift.fetch.clone import Clone
from undrift.fetch.fetcher import Fetcher
from undrift.fetch.store import Store
from undrift.model.errors import RenderError, UndriftError
from undrift.model.objects import LAST_APPLIED, Object, annotations_of
from undrift.model.paths import value_at
from undrift.model.report import AppReport
from undrift.render.result import Rendered
from undrift.sources.argocd import selection
from undrift.sources.argocd.app import ArgoApp
from undrift.sources.argocd.application import Application, Declared
from undrift.sources.argocd.assembly import assemble
from undrift.sources.argocd.desired import find_desired
from undrift.sources.argocd.destinations import Destinations
from undrift.sources.argocd.keyring import ProjectKeyring
from undrift.sources.argocd.names import instance_of, label_of
from undrift.sources.argocd.notes import notes_on
from undrift.sources.argocd.own_spec import own_spec_target
from undrift.sources.argocd.plan import Planner, Step
from undrift.sources.argocd.releases import Releases
from undrift.sources.argocd.renderer import Renderer, Subject
from undrift.sources.argocd.repo_server.job import Identity
from undrift.sources.argocd.repo_server.source import NEEDS_SERVER
from undrift.sources.argocd.reuse import GENERATE_PATHS
from undrift.sources.argocd.secrets import Secrets
from undrift.sources.argocd.server import Server
from undrift.sources.argocd.settings import read_settings
from undrift.sources.argocd.version import Version, parse_version
from undrift.sources.parallel import render_pool
from undrift.sources.session import Session
from undrift.sources.target import Loaded, Target


class ApplicationLoader:
    """Loads Applications. It is thread-safe, and keeps what it has read until `refresh`.

    It keeps failures too, so that a dead server is tried only once.
    """

    def __init__(self, session: Session) -> None:
        self._session, self._sources = session, session.sources
        self._store = Store(session.policy.argocd)
        checkout = self._sources.checkout
        clone = Clone(checkout, self._store.limits) if checkout else None
        self.planner = Planner(self._sources.revision, clone)
        self.home = session.clusters.current()
        self.refresh()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    def refresh(self) -> None:
        """Reads Argo CD's settings again, and forgets branches, Secrets and unreachable clusters.

        If it raises UndriftError, all stays as it was.
        """
        namespace, address = self._sources.argocd_namespace, self._sources.argocd_server
        policy, clusters = self._session.policy.argocd, self._session.clusters
        server = Server(address, self._store.limits) if address else None

        def version_from_api() -> Version | None:
            return parse_version(server.version()) if server else None

        settings = read_settings(self.home, namespace, policy, version_from_api)
        self._server, self.settings, self._secrets = server, settings, Secrets(self.home, namespace)
        self._destinations = Destinations(clusters, self._secrets, settings, policy)
        self._store.refresh()
        self.renderer = Renderer(self._store, settings.tools, policy)

    def select(self) -> tuple[list[Object], list[str]]:
        """Lists the Applications that match, in every shard, with notes on what it could not."""
        return selection.list_applications(self.home, self._sources, self.settings)

    def selects(self, raw: Object) -> bool:
        """Whether it matches, and is this shard's to check. A watch must apply `-l` itself."""
        name = label_of(raw, self._sources.argocd_namespace)
        matches = selection.matches(raw, self._sources, self.settings)
        return matches and selection.is_taken(name, self._sources)

    def load(self, applications: Sequence[Object]) -> Loaded:
        """Renders them in parallel. One that fails is in `errors`, and has no target."""
        return Loaded.of([Loaded(notes=self.settings.notes), *self.load_each(applications)])

    def load_each(self, applications: Sequence[Object]) -> list[Loaded]:
        """Like `load`, with one result for each Application."""
        return [part for _, part in self.load_batches([applications])]

    def load_batches(self, batches: Iterable[Sequence[Object]]) -> list[tuple[Object, Loaded]]:
        """Like `load_each`, but it starts on each batch without waiting for the next."""
        pending = []
        with render_pool() as pool:
            for batch in batches:
                # Apps at one commit then run together, and share its checkout.
                order = sorted(enumerate(batch), key=lambda each: _commit_hint(each[1]))
                started = {index: pool.submit(self._load, raw) for index, raw in order}
                pending += [(raw, started[index]) for index, raw in enumerate(batch)]
            parts = [(raw, future.result()) for raw, future in pending]
        self._store.cache.trim()
        return parts

    def target(self, raw: Object, *, fresh: bool = False) -> Target:
        """Renders one Application, with `fresh` without any cache. Raises UndriftError."""
        return self._target(raw, Declared.of(raw), fresh=fresh)

    def _target(self, raw: Object, declared: Declared, *, fresh: bool = False) -> Target:
        place = self._destinations.find(declared.spec.destination)
        # This raises if the cluster does not answer, before anything is fetched for it.
        self._destinations.capabilities(place)
        with self.fetcher(raw, fresh=fresh) as fetcher:

            def render(steps: tuple[Step, ...]) -> list[Rendered]:
                subject = self.subject(raw, declared, steps, fetcher)
                return [self.renderer.render(subject, step) for step in steps]

            releases = Releases(raw, declared, place, fetcher, render, self._server)
            state = find_desired(declared, place, releases, self.planner)
        release = state.main.release
        application = Application(
            raw=raw,
            declared=declared,
            project=selection.project_of(raw),
            destination=place.destination,
            basis=state.basis,
            sources=release.sources,
            revisions=release.revisions,
            argocd_namespace=self._sources.argocd_namespace,
            home=self.home,
        )
        revision = ",".join(filter(None, release.revisions)) or None
        report = replace(self._report(raw), cluster=place.cluster.name, revision=revision)
        return assemble(self._session, application, report, state, place, self.settings)

    def render_key(self, raw: Object) -> str:
        """A value that changes when the Application needs a new `load`, and not just `restate`."""
        try:
            declared = Declared.of(raw)
        except UndriftError as error:
            return key_of(str(error))
        deployed, status = declared.deployed, declared.status
        home = ("", declared.spec.destination.namespace)
        if deployed.is_one_release and all(item.namespace in home for item in status.resources):
            # Then no verdict of Argo CD's bears on which manifests are desired.
            deployed = replace(deployed, basis="history", verdicts={}, unrecorded_since=None)
        last, verdicts = status.operation_state, sorted(deployed.verdicts.items())
        return key_of(
            raw.get("spec"),
            [annotations_of(raw).get(key) for key in (GENERATE_PATHS, LAST_APPLIED)],
            repr(replace(deployed, verdicts={}, partial=None)),
            verdicts,
            sorted(status.wanted),
            last and (last.phase, str(last.finished_at), sorted(last.objects("Synced"))),
            declared.is_syncing,
            declared.uses_plugin,
        )

    def restate(self, target: Target, raw: Object) -> Target:
        """Updates a target for an Application that has changed, but has the same `render_key`."""
        app, declared = target.app, Declared.of(raw)
        assert isinstance(app, ArgoApp)
        assert target.report
        basis = "override" if app.desired.basis == "override" else declared.deployed.basis
        application = replace(app.application, raw=raw, declared=declared, basis=basis)
        report = replace(
            self._report(raw), cluster=target.report.cluster, revision=target.report.revision
        )
        desired = replace(app.desired, basis=basis)
        app = ArgoApp.of(self._session, application, app.cluster, desired, app.tracking)
        return replace(target, app=app, report=report)

    def subject(
        self, raw: Object, declared: Declared, steps: tuple[Step, ...], fetcher: Fetcher
    ) -> Subject:
        """What the renderer needs to know of the Application and its cluster."""
        if declared.uses_plugin or any(step.source.plugin is not None for step in steps):
            raise RenderError(NEEDS_SERVER)
        place = self._destinations.find(declared.spec.destination)
        identity = Identity(
            raw["metadata"]["name"],
            instance_of(raw, self._sources.argocd_namespace),
            selection.project_of(raw),
            place.destination.namespace,
        )
        return Subject(identity, steps, self._destinations.capabilities(place), fetcher)

    def fetcher(self, raw: Object, *, fresh: bool = False) -> Fetcher:
        """A fetcher with the credentials of the Application's project. The caller closes it."""
        project = selection.project_of(raw)
        keyring = ProjectKeyring(self._secrets.repositories, self.settings.trust, project)
        return Fetcher(self._store, keyring, fresh=fresh)

    def _load(self, raw: Object) -> Loaded:
        report = self._report(raw)
        try:
            declared = Declared.of(raw)
            place = self._destinations.find(declared.spec.destination)
            report = replace(report, cluster=place.cluster.name)
            target = self._target(raw, declared)
            app = target.app
            assert isinstance(app, ArgoApp)
            assert target.report
            own_spec = own_spec_target(self._session, app.application, target.report)
        except Exception as error:  # Whatever one app holds, the others must still be checked.
            return Loaded.failed(report, error)
        remarks = list(notes_on(app.application.declared, app.desired))
        if self.planner.revision and app.desired.basis != "override":
            remarks.append("--revision is for none of its sources, so what was synced is compared")
        return Loaded(
            targets=(target, own_spec) if own_spec else (target,),
            apps=(target.report,),
            notes=tuple(f"{report.name}: {remark}" for remark in remarks),
        )

    def _report(self, raw: Object) -> AppReport:
        """Describes the app from its raw object, so that a malformed one is reported too."""
        status = value_at(raw, ("status", "sync", "status"))
        return AppReport(
            name=label_of(raw, self._sources.argocd_namespace),
            type="application",
            project=selection.project_of(raw),
            argocd_status=status if isinstance(status, str) else None,
            self_heal=selection.self_heals(raw),
        )


def _commit_hint(raw: Object) -> str:
    return str(value_at(raw, ("status", "sync", "revision")))
