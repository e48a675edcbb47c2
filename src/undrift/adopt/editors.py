"""Finds the editor of each object, from where its desired state came."""

import contextlib
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from undrift.adopt.application import AppSource, Bench
from undrift.adopt.editor import Editor
from undrift.adopt.files import Files, checkout_of
from undrift.adopt.helm.editor import HelmEditor
from undrift.adopt.kustomize.editor import KustomizeEditor
from undrift.adopt.plain import PlainEditor
from undrift.adopt.refusal import Refusal
from undrift.adopt.scratch import LocalBuilder
from undrift.cluster.connect import Clusters
from undrift.model.manifest_files import STDIN
from undrift.model.objects import Desired, Object, Origin, Ref
from undrift.scan.checker import Checked
from undrift.scan.run import Request
from undrift.sources.argocd.application import Application
from undrift.sources.argocd.fleet import Fleet
from undrift.sources.argocd.workbench import Workbench
from undrift.sources.options import Sources
from undrift.sources.target import Target


class Editors:
    """Their scratch copies last until `stack` is closed."""

    def __init__(
        self,
        request: Request,
        clusters: Clusters,
        values_file: str | None,
        stack: contextlib.ExitStack,
    ) -> None:
        self._request, self._clusters, self._stack = request, clusters, stack
        self._values_file = values_file
        self.files = Files()
        self._made: dict[object, Editor] = {}
        self._sources: dict[str, list[AppSource]] = {}

    def candidates(self, item: Checked) -> Iterator[Editor]:
        """Those that may make the object, the one with the last word first. Raises UndriftError."""
        assert item.expected
        origin, application = item.expected.source.origin, item.target.application
        if application:
            yield from self._of_application(application, origin)
        elif item.target.report:
            raise Refusal("a Helm release has no file to edit: change its values, and upgrade it")
        elif origin.file == STDIN:
            raise Refusal("it came from standard input, so there is no file to edit")
        elif twin := _twin(item.target, item.expected.source):
            raise Refusal(f"it is also declared at {twin}: keep one of them")
        else:
            if origin.file not in self._made:
                self._made[origin.file] = self._local(origin)
            yield self._made[origin.file]

    def shared_with(self, item: Checked) -> list[str]:
        """The other apps that render the same folder of plain files, or the same overlay."""
        application = item.target.application
        sources = self._sources.get(application.instance, []) if application else []
        layouts = [(s, s.layout) for s in sources if s.layout and s.layout.local]
        return [
            name
            for source, layout in layouts
            if layout.tool != "helm"
            for name in source.bench.sharing("", layout.folder)
        ]

    def _local(self, origin: Origin) -> Editor:
        path, named = Path(origin.file), self._request.sources.checkout
        root = Path(named).resolve() if named else checkout_of(path)
        if origin.line is not None:
            return PlainEditor(self.files.open(path, root))
        temporary = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="undrift-")))
        folder = path.resolve()
        return KustomizeEditor(
            self.files, root, folder, LocalBuilder(self.files, folder, temporary)
        )

    @cached_property
    def _fleet(self) -> Fleet:
        given = self._request.sources
        every = Sources(all_apps=True, argocd_namespace=given.argocd_namespace)
        fleet = Fleet(replace(every, checkout=given.checkout), self._clusters, self._request.policy)
        return self._stack.enter_context(fleet)

    def _of_application(self, application: Application, origin: Origin) -> Iterator[Editor]:
        if self._request.sources.argocd_server:
            raise Refusal(
                "Argo CD's API gives no file to edit: pass --checkout in place of --argocd-server"
            )
        if application.instance not in self._sources:
            fleet, clone = self._fleet, self._fleet.planner.clone
            assert clone
            workbench = self._stack.enter_context(Workbench(fleet, application.raw, clone))
            bench = Bench(fleet, application.raw, clone, self.files, workbench)
            count = len(application.sources)
            self._sources[application.instance] = [AppSource(bench, n) for n in range(count)]
        for source in reversed(self._sources[application.instance]):
            layout = source.layout
            if layout is None or not (layout.local or layout.tool == "helm"):
                continue
            is_plain = layout.tool == "directory"
            if is_plain and origin.file.endswith(".jsonnet"):
                raise Refusal(f"{origin.file} is Jsonnet, a program that adopt cannot edit")
            if is_plain and not (
                origin.line and (source.bench.root / origin.file).is_relative_to(source.folder())
            ):
                continue
            key = (source, origin.file if is_plain else "")
            if key not in self._made:
                self._made[key] = self._of_source(source, origin)
            yield self._made[key]

    def _of_source(self, source: AppSource, origin: Origin) -> Editor:
        assert source.layout
        if source.layout.tool == "helm":
            return HelmEditor(source, self._values_file)
        if source.layout.tool == "kustomize":
            return KustomizeEditor(self.files, source.bench.root, source.folder(), source)
        return PlainEditor(source.bench.open(origin.file))


def _twin(target: Target, source: Desired) -> Origin | None:
    """A copy in another file. An edit of just one would leave the two at odds."""

    def identity(manifest: Object) -> Ref:
        ref = Ref.of(manifest)
        return replace(ref, namespace=ref.namespace or target.namespace)

    own = identity(source.manifest)
    elsewhere = (other for other in target.objects if other.origin.file != source.origin.file)
    return next((other.origin for other in elsewhere if identity(other.manifest) == own), None)
