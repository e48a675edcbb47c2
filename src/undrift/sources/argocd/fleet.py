"""The Applications of one Argo CD, each turned into a target."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from msgspec.structs import replace

from undrift.cluster.connect import Clusters
from undrift.fetch.cache import key_of
from undrift.fetch.clone import Clone
from undrift.fetch.fetcher import Fetcher
from undrift.fetch.store import Store
from undrift.model.errors import RenderError, UndriftError
from undrift.model.objects import Object
from undrift.model.paths import value_at
from undrift.model.policy import Policy
from undrift.model.report import AppReport, Failure
from undrift.render.result import Rendered
from undrift.sources.argocd import selection
from undrift.sources.argocd.app import ArgoApp
from undrift.sources.argocd.application import Application, Basis, Declared, Destination, label_of
from undrift.sources.argocd.assembly import assemble
from undrift.sources.argocd.destinations import Destinations, Place
from undrift.sources.argocd.keyring import ProjectKeyring
from undrift.sources.argocd.plan import Planner
from undrift.sources.argocd.renderer import Renderer, Subject
from undrift.sources.argocd.repo_server.job import Identity
from undrift.sources.argocd.repo_server.source import Source
from undrift.sources.argocd.repo_server.tools import NEEDS_SERVER
from undrift.sources.argocd.secrets import Secrets
from undrift.sources.argocd.server import Server
from undrift.sources.argocd.settings import read_settings
from undrift.sources.options import Sources
from undrift.sources.session import Session
from undrift.sources.target import Loaded, Target
from undrift.tools import process

# Enough to keep the cores busy while some apps wait for the network.
_WORKERS = min(16, (os.cpu_count() or 1) + 4)


class Fleet:
    """Long-lived and thread-safe. What it learns, failures too, holds until `refresh`."""

    def __init__(self, sources: Sources, clusters: Clusters, policy: Policy) -> None:
        self._sources, self._clusters, self._policy = sources, clusters, policy.argocd
        self._session = Session(sources, clusters, policy)
        self._store = Store(self._policy)
        limits = self._store.limits
        clone = Clone(sources.checkout, limits) if sources.checkout else None
        self.planner = Planner(sources.revision, clone)
        self.home = clusters.current()
        self.refresh()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    def refresh(self) -> None:
        """Reads Argo CD's settings again, and forgets branches, Secrets and dead clusters.

        If it raises UndriftError, all stays as it was.
        """
        namespace, address = self._sources.argocd_namespace, self._sources.argocd_server
        settings, secrets = read_settings(self.home, namespace), Secrets(self.home, namespace)
        self._server = Server(address, self._store.limits) if address else None
        self.settings, self._secrets = settings, secrets
        self._destinations = Destinations(self._clusters, secrets, settings, self._policy)
        self._store.refresh()
        self.renderer = Renderer(self._store, settings.tools, self._policy)

    def select(self) -> tuple[list[Object], list[str]]:
        """The Applications that match, in every shard, and notes on where it could not look."""
        return selection.list_applications(self.home, self._sources, self.settings)

    def selects(self, raw: Object) -> bool:
        """Whether it matches and is in this shard. A watch must apply the label selector."""
        sources = self._sources
        return selection.matches(raw, sources, self.settings) and selection.is_in_shard(
            raw, sources
        )

    def load(self, applications: Sequence[Object]) -> Loaded:
        """Renders them in parallel. One that fails is in `errors`, and has no target."""
        pool = ThreadPoolExecutor(_WORKERS, "undrift-render")
        try:
            # Apps at one commit then run together, and share its checkout.
            order = sorted(range(len(applications)), key=lambda i: _commit_hint(applications[i]))
            started = {i: pool.submit(self._load, applications[i]) for i in order}
            parts = [started[i].result() for i in sorted(started)]
        except (KeyboardInterrupt, SystemExit):
            pool.shutdown(wait=False, cancel_futures=True)
            process.stop_all()
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        self._store.cache.trim()
        return Loaded.of([Loaded(notes=self.settings.notes), *parts])

    def render_key(self, raw: Object) -> str:
        """Changes when the Application needs a new `load`. Otherwise `restate` is enough."""
        try:
            declared = Declared.of(raw)
        except UndriftError as error:
            return key_of(str(error))
        spec, (_, sources, revisions) = declared.spec, declared.deployed()
        settings = (spec.destination, spec.project, spec.ignore_differences)
        overridden = self._sources.revision or self._sources.checkout or self._server
        current = spec.current_sources if overridden else ()
        options = spec.sync_policy.sync_options
        return key_of(sources, revisions, current, settings, options, declared.uses_plugin)

    def restate(self, target: Target, raw: Object) -> Target:
        """The target of an Application that changed, but has the same `render_key`."""
        old, declared = target.application, Declared.of(raw)
        assert old
        assert target.report
        basis = old.basis if old.basis == "override" else declared.deployed()[0]
        new = self._application(raw, declared, old.destination, basis, old.sources, old.revisions)
        report = replace(
            self._report(raw), cluster=target.report.cluster, revision=target.report.revision
        )
        app = ArgoApp.of(self._session, new, target.cluster, target.objects)
        return replace(target, app=app, application=new, report=report)

    def subject(self, raw: Object, planner: Planner, fetcher: Fetcher) -> tuple[Basis, Subject]:
        """The Application with its revisions resolved, and what a chart may ask of its cluster."""
        declared = Declared.of(raw)
        if declared.uses_plugin or any(s.plugin is not None for s in declared.deployed()[1]):
            raise RenderError(NEEDS_SERVER)
        place = self._destinations.find(declared.spec.destination)
        capabilities = self._destinations.capabilities(place.cluster)
        plan = planner.plan(declared, fetcher)
        project, namespace = selection.project_of(raw), place.destination.namespace
        identity = Identity(raw["metadata"]["name"], self._instance(raw), project, namespace)
        return plan.basis, Subject(identity, plan.steps, capabilities, fetcher)

    def fetcher(self, raw: Object, *, fresh: bool = False) -> Fetcher:
        """With the credentials of the Application's project. The caller closes it."""
        project = selection.project_of(raw)
        keyring = ProjectKeyring(self._secrets.repositories, self.settings.trust, project)
        return Fetcher(self._store, keyring, fresh=fresh)

    def _load(self, raw: Object) -> Loaded:
        report = self._report(raw)
        try:
            declared = Declared.of(raw)
            place = self._destinations.find(declared.spec.destination)
            report = replace(report, cluster=place.cluster.name)
            self._destinations.capabilities(place.cluster)
            application, renders = (self._ask if self._server else self._render)(
                raw, declared, place
            )
            report = replace(report, revision=",".join(filter(None, application.revisions)) or None)
            target = assemble(
                self._session, application, report, declared, renders, place, self.settings
            )
        except Exception as error:  # Whatever one app holds, the others must still be checked.
            message = f"{report.name}: {_explain(error)}"
            failure = Failure(message=message, app=report.name, cluster=report.cluster)
            return Loaded(errors=(failure,), apps=(report,))
        remarks = [*self._notes(application, declared, renders), target.incomplete]
        notes = [f"{report.name}: {remark}" for remark in remarks if remark]
        return Loaded(targets=(target,), apps=(report,), notes=tuple(notes))

    def _render(
        self, raw: Object, declared: Declared, place: Place
    ) -> tuple[Application, list[Rendered]]:
        with self.fetcher(raw) as fetcher:
            basis, subject = self.subject(raw, self.planner, fetcher)
            renders = [self.renderer.render(subject, step) for step in subject.steps]
        sources = tuple(step.source for step in subject.steps)
        revisions = tuple(step.pin.version for step in subject.steps)
        return self._application(
            raw, declared, place.destination, basis, sources, revisions
        ), renders

    def _ask(
        self, raw: Object, declared: Declared, place: Place
    ) -> tuple[Application, list[Rendered]]:
        assert self._server
        basis, deployed, known = declared.deployed()
        sources = declared.spec.current_sources
        revisions = dict(enumerate(known)) if len(deployed) == len(sources) else {}
        if revised := self.planner.revised(sources):
            basis = "override"
            revisions |= dict.fromkeys(revised, self.planner.revision or "")
        # After a failed comparison, Argo CD lists every object as gone from Git.
        if basis in ("synced", "target") and not declared.comparison_failed:
            objects = self._server.last_compared(raw)
        else:
            objects = self._server.at(raw, revisions)
        used = tuple(revisions.get(i, source.target_revision) for i, source in enumerate(sources))
        application = self._application(raw, declared, place.destination, basis, sources, used)
        return application, [Rendered(tuple(objects))]

    def _notes(
        self, application: Application, declared: Declared, renders: list[Rendered]
    ) -> list[str]:
        notes = [
            f"a {ref.kind} gets a new name in each render, so it is not checked, "
            "and no orphan of that kind is reported"
            for rendered in renders
            for ref in rendered.unnamed
        ]
        if not any(rendered.objects or rendered.unnamed for rendered in renders):
            notes.append("it renders no object: check its path, and directory.recurse")
        if self.planner.revision and application.basis != "override":
            notes.append("--revision is for none of its sources, so what was synced is compared")
        if application.basis == "history" and application.sources != declared.deployed()[1]:
            notes.append(
                "its source has changed since the last sync, and Argo CD renders the new one"
            )
        return notes

    def _instance(self, raw: Object) -> str:
        return label_of(raw, self._sources.argocd_namespace).replace("/", "_")

    def _report(self, raw: Object) -> AppReport:
        status = value_at(raw, ("status", "sync", "status"))
        automated = value_at(raw, ("spec", "syncPolicy", "automated"))
        heals = value_at(automated, ("selfHeal",)) is True
        return AppReport(
            name=label_of(raw, self._sources.argocd_namespace),
            type="application",
            project=selection.project_of(raw),
            argocd_status=status if isinstance(status, str) else None,
            self_heal=heals and value_at(automated, ("enabled",)) is not False,
        )

    def _application(
        self,
        raw: Object,
        declared: Declared,
        destination: Destination,
        basis: Basis,
        sources: tuple[Source, ...],
        revisions: tuple[str, ...],
    ) -> Application:
        metadata, policy = raw["metadata"], declared.spec.sync_policy
        automated = policy.automated if policy.automated and policy.automated.enabled else None
        return Application(
            name=metadata["name"],
            namespace=metadata.get("namespace", ""),
            uid=metadata.get("uid", ""),
            instance=self._instance(raw),
            project=selection.project_of(raw),
            basis=basis,
            sources=sources,
            revisions=revisions,
            destination=destination,
            sync_options=policy.sync_options,
            automated=automated is not None,
            self_heal=automated is not None and automated.self_heal,
            prune=automated is not None and automated.prune,
            raw=raw,
            argocd_namespace=self._sources.argocd_namespace,
            home=self.home,
        )


def _explain(error: Exception) -> str:
    if isinstance(error, (UndriftError, OSError)):
        return str(error)
    # Its text could quote a Secret.
    return f"undrift cannot render it ({type(error).__name__}): please report this"


def _commit_hint(raw: Object) -> str:
    return str(value_at(raw, ("status", "sync", "revision")))
