"""`adopt --into DIR`: writes objects that are in no Git to new files."""

import contextlib
import re
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path

from undrift.adopt.files import Draft, Files, checkout_of
from undrift.adopt.kustomize.overlay import Overlay
from undrift.adopt.manifest import LiveObject
from undrift.adopt.plan import Item, Plan, Refused
from undrift.adopt.refusal import Refusal
from undrift.adopt.scratch import LocalBuilder
from undrift.cluster.base import Cluster
from undrift.cluster.connect import Clusters
from undrift.compare.findings import finding_id
from undrift.compare.masking import masked
from undrift.compare.ownership import Ownership
from undrift.compare.severity import object_severity
from undrift.model.errors import ClusterError, InputError, UndriftError
from undrift.model.manifest_files import read_files
from undrift.model.objects import Desired, Object, Ref
from undrift.model.paths import with_value
from undrift.model.report import Finding
from undrift.model.yaml.writer import dump
from undrift.render.kustomize import build, kustomization_in
from undrift.scan.progress import Progress, quiet
from undrift.scan.request import Request
from undrift.scan.unmanaged.apps import Apps, Listed, Unanswered
from undrift.scan.unmanaged.makers import Makers
from undrift.scan.unmanaged.search import declared_by
from undrift.sources import registry
from undrift.sources.load import check_flags, load
from undrift.sources.session import Session

_SELECTOR = re.compile(r"([^/]+)/(?:([^/]+)/)?([^/]+)")
_SECRET = "a Secret's values are never written to Git: seal or encrypt it with your own tool"
_CREDENTIAL = "it holds a credential, which is never written to Git: move that to a Secret first"


class WholeAdoption:
    """Plans new files for any choice of the named objects. It writes nothing."""

    def __init__(self, session: Session, request: Request, folder: Path) -> None:
        self._cluster, self._folder = session.clusters.current(), folder.resolve()
        self._root, self._makers = checkout_of(folder), Makers(request.policy)
        self._apps = Apps(registry.indexes(session, self._cluster).values())
        self._declared = _declared_by_sources(session)
        self._has_kustomization = kustomization_in(self._folder) is not None
        self._in_folder = self._read_folder()
        named = (_read(self._cluster, text, session) for text in request.selection.only)
        self._objects = list({obj.ref: obj for obj in named}.values())

    def plan(self, ids: Collection[str] | None = None, progress: Progress = quiet) -> Plan:
        """Plans the files for the objects with these `ids`, or for all."""
        files, adopted, refused, warnings = Files(), [], [], list[str]()
        draft: Draft = {}
        for obj in self._objects:
            item = self._item(obj)
            if ids is not None and item.finding.id not in ids:
                continue
            progress(f"writing a manifest for {obj.ref}")
            try:
                self._check(obj, warnings)
                draft = self._add(obj, files, draft, warnings)
                adopted.append(item)
            except Refusal as refusal:
                refused.append(Refused(str(obj.ref), str(refusal)))
        return Plan(
            edits=files.edits(draft),
            adopted=tuple(adopted),
            refused=tuple(refused),
            warnings=tuple(warnings),
        )

    def _check(self, obj: LiveObject, warnings: list[str]) -> None:
        """Raises Refusal if the object must not be put in Git, or is there already."""
        ref, body = obj.ref, obj.live.body()
        if ref.is_secret:
            raise Refusal(_SECRET)
        if ref in self._declared or _among(ref, self._in_folder):
            raise Refusal("Git has it already: drop --into, to adopt its changes")
        if "deletionTimestamp" in body["metadata"]:
            raise Refusal("it is being deleted")
        for owner in body["metadata"].get("ownerReferences") or ():
            raise Refusal(f"{owner.get('kind')}/{owner.get('name')} owns it: adopt that instead")
        claim = self._apps.claim(self._cluster, ref, body)
        if isinstance(claim, Listed):
            raise Refusal(f"{claim.app.title} has it already")
        if isinstance(claim, Unanswered):
            warnings.append(f"{ref}: {claim.reason}")

    def _add(self, obj: LiveObject, files: Files, draft: Draft, warnings: list[str]) -> Draft:
        manifest = obj.manifest()
        if masked(manifest) != manifest:
            raise Refusal(_CREDENTIAL)
        if not obj.matches(manifest):
            raise Refusal("no manifest was found that the object matches")
        file = files.new(self._free_path(obj.ref, draft), self._root)
        if not self._has_kustomization:
            return {**draft, file.path: dump(manifest)}
        overlay = Overlay(files, self._root, self._folder, draft, ("", ""))
        manifest = with_value(manifest, ("metadata", "name"), overlay.inner_name(manifest))
        draft = {**overlay.with_entry("resources", None, file.path.name), file.path: dump(manifest)}
        if not obj.matches(self._built(obj.ref, files, draft)):
            warnings.append(f"the kustomization changes {obj.ref}: check it with `undrift diff`")
        return draft

    def _built(self, ref: Ref, files: Files, draft: Draft) -> Object:
        """The object as the kustomization builds it with this draft. Raises Refusal."""
        with tempfile.TemporaryDirectory(prefix="undrift-") as temporary:
            try:
                built = LocalBuilder(files, self._folder, Path(temporary)).render(draft)
            except UndriftError as error:
                raise Refusal(f"the kustomization would not build with it: {error}") from None
        for desired in built:
            if Ref.of(desired.manifest) == ref:
                return desired.manifest
        raise Refusal(
            "the kustomization would give it another name or namespace, and so make a copy: "
            "choose another folder"
        )

    def _free_path(self, ref: Ref, draft: Draft) -> Path:
        for parts in ((ref.kind, ref.name), (ref.kind, ref.namespace or ref.group, ref.name)):
            stem = re.sub(r"[^a-z0-9.]+", "-", "-".join(parts).lower())[:200]
            path = self._folder / f"{stem}.yaml"
            if path not in draft and not (path.exists() or path.is_symlink()):
                return path
        raise Refusal(f"{path} exists already: rename it, or choose another folder")

    def _read_folder(self) -> set[Ref]:
        objects: list[Desired] = []
        if self._has_kustomization:
            objects = build(self._folder)
        else:
            # A folder that holds no manifest, or one that is a template, is no obstacle.
            with contextlib.suppress(InputError):
                objects = read_files((str(self._folder),))[0]
        return {Ref.of(desired.manifest) for desired in objects}

    def _item(self, obj: LiveObject) -> Item:
        creation = self._makers.creation(Ownership(obj.live.managed_fields()))
        managers = (creation.manager,) if creation else ()
        finding = Finding(
            id=finding_id(self._cluster.name, obj.ref, ""),
            type="added",
            severity=object_severity(obj.ref),
            path="the whole object",
            manager=next(iter(managers), None),
            managers=managers,
            time=obj.live.body()["metadata"].get("creationTimestamp"),
        )
        return Item(obj.ref, None, finding)


def _among(ref: Ref, declared: set[Ref]) -> bool:
    """Whether the object is declared. A manifest with no namespace counts for any namespace."""
    return ref in declared or Ref(ref.group, ref.kind, "", ref.name) in declared


def _declared_by_sources(session: Session) -> set[Ref]:
    sources, home = session.sources, session.clusters.current()
    if not registry.named(sources):
        check_flags(sources)
        return set()
    loaded = load(sources, session.clusters, session.policy, editing=True)
    return declared_by([target for target in loaded.targets if target.cluster is home])


def _read(cluster: Cluster, selector: str, session: Session) -> LiveObject:
    parts = _SELECTOR.fullmatch(selector)
    if parts is None or "*" in selector:
        raise InputError(f'--into takes whole objects, as --only KIND/NAME, and not "{selector}"')
    resource = cluster.discovery().resolve(parts[1])
    if resource is None:
        raise InputError(f'--only "{selector}": the cluster has no kind {parts[1]}')
    name = ((parts[2] or cluster.namespace) if resource.namespaced else "", parts[3])
    reading = cluster.read(resource, [name])
    for reason in reading.failures.values():
        raise ClusterError(reason)
    if name not in reading.objects:
        where = f' in "{name[0]}"' if name[0] else ""
        raise InputError(f'there is no {resource.kind} "{name[1]}"{where}: check --only and -n')
    return LiveObject(cluster, resource, reading.objects[name], session)


@contextlib.contextmanager
def adopting_whole(request: Request, folder: str) -> Iterator[WholeAdoption]:
    """Reads the objects that `--only` names from the current cluster. Raises UndriftError."""
    if not request.selection.only:
        raise InputError(
            "--into needs the objects: pass --only KIND/NAME, from `undrift unmanaged`"
        )
    if request.selection.exclude or request.selection.has_filters:
        raise InputError(
            "--into writes just the objects that --only names: "
            "drop --exclude, --manager, --actor, --severity and --since"
        )
    if Path(folder).exists() and not Path(folder).is_dir():
        raise InputError(f"{folder} is no folder: --into takes a folder of manifests")
    with Clusters(request.cluster) as clusters:
        session = Session(request.sources, clusters, request.policy)
        yield WholeAdoption(session, request, Path(folder))
