"""Finds what a person has changed in an Application that a tool declares.

An override made with `argocd app set` changes what Argo CD deploys, so the app's objects all
read as in sync, though the change is in no Git.
"""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from undrift.compare.attribution import UNDRIFT, actor_named
from undrift.compare.ownership import Entry, Ownership
from undrift.model.errors import ClusterError
from undrift.model.objects import LAST_APPLIED, Desired, Object, Origin, annotations_of
from undrift.model.paths import ABSENT, Path, value_at
from undrift.model.policy import IgnoreRule, Policy
from undrift.model.report import AppReport
from undrift.sources.app import AppRef, AppStatus, ObjectOptions
from undrift.sources.argocd.app import home_of
from undrift.sources.argocd.application import Application
from undrift.sources.argocd.kinds import APPLICATIONS
from undrift.sources.argocd.live import (
    CONTROLLER,
    SYNC_MANAGERS,
    last_applied,
    ownership_of,
    read_live,
)
from undrift.sources.argocd.selection import appsets_of
from undrift.sources.argocd.source import APPLICATION
from undrift.sources.argocd.tracking import TRACKING_ID
from undrift.sources.plain import PlainApp
from undrift.sources.session import Session
from undrift.sources.target import Target
from undrift.sources.write_policy import AppWide, Objection, WritePolicy

_SECTIONS = (
    "project",
    "source",
    "sources",
    "sourceHydrator",
    "destination",
    "ignoreDifferences",
    "syncPolicy",
)
_APPLIERS = ("kubectl", "kubectl-client-side-apply")
# For these keys `{}`, `false` or `0` is not the same as none. Argo CD drops it from all others.
_MEANINGFUL_ZEROS = ("automated", "enabled", "plugin", "valuesObject", "managedNamespaceMetadata")
_ONLY_THE_SPEC = IgnoreRule(group="*", kind="*", json_pointers=("/metadata", "/operation"))
_LAST_WAVE = 2**31


class _Declaration(Struct, frozen=True):
    """The tool that declares an Application, and as much of its spec as is on record."""

    manager: str
    spec: Any = ABSENT
    # The record is the whole spec, and not a template.
    is_exact: bool = False


class OwnSpecApp(PlainApp, frozen=True, kw_only=True):
    """The `App` whose one object is an Application."""

    application: Application
    declaration: _Declaration

    def object_options(self, obj: Object) -> ObjectOptions:
        """Puts the Application last, since a change to it ends the heal of its objects."""
        return ObjectOptions(wave=_LAST_WAVE)

    def write_policy(self, *, automatic: bool) -> WritePolicy:
        return AppWide(tuple(self._objections(automatic)))

    def _objections(self, automatic: bool) -> Iterator[Objection]:
        from undrift.sources.argocd.write_policy import activity_objections

        application = self.application
        if automatic:
            yield Objection("not-opted-in", "the daemon never changes an Application's own spec")
        if not self.declaration.is_exact:
            manager = self.declaration.manager
            message = f"what {manager} declares is not on record: undo the edit, or run that tool"
            yield Objection("not-deployed", message)
        raw = read_live(application.home, [application.ref]).get(application.ref)
        if raw is None:
            yield Objection("app-changed", "the Application has been deleted since it was compared")
        else:
            yield from activity_objections(raw)


def own_spec_name(label: str) -> str:
    """The name in the `AppRef` of an Application's own spec. No Application can have it."""
    return f"{label}#spec"


def own_spec_target(session: Session, application: Application, report: AppReport) -> Target | None:
    """A target whose one object is the Application as declared. None if nobody changed it."""
    raw, ownership = application.raw, ownership_of(application.raw)
    declaration = _declaration(raw, ownership, session.policy)
    if declaration is None:
        return None
    spec = _Restorer(ownership, declaration, session.policy).spec(raw["spec"])
    if spec != raw["spec"] and (template := _template(application)) is not ABSENT:
        declaration = _Declaration(declaration.manager, template)
        spec = _Restorer(ownership, declaration, session.policy).spec(raw["spec"])
    if spec == raw["spec"]:
        return None
    ref = application.ref
    manifest = {
        "apiVersion": APPLICATIONS.api_version,
        "kind": ref.kind,
        "metadata": {"name": ref.name, "namespace": ref.namespace},
        "spec": spec,
    }
    app = OwnSpecApp(
        session=session,
        ref=AppRef(APPLICATION, own_spec_name(application.label)),
        status=AppStatus(basis="deployed", self_heal=False),
        home=home_of(application),
        application=application,
        declaration=declaration,
    )
    return Target(
        app=app,
        cluster=application.home,
        namespace=ref.namespace,
        objects=(Desired(manifest, Origin(f"what {declaration.manager} applied")),),
        ignore=(_ONLY_THE_SPEC,),
        report=report,
    )


def _declaration(raw: Object, ownership: Ownership, policy: Policy) -> _Declaration | None:
    """Finds the tool that declares the Application.

    Returns None for one that was made in Argo CD, and for one that a parent app compares.
    """
    annotations, writers = annotations_of(raw), ownership.owners(("spec",))
    in_project = ownership.owners(("spec", "project"))
    if TRACKING_ID in annotations or any(entry.manager == CONTROLLER for entry in in_project):
        return None
    appliers = ownership.owners(("metadata", "annotations", LAST_APPLIED))
    if appliers and (applied := last_applied(raw)):
        return _Declaration(appliers[0].manager, applied.get("spec"), is_exact=True)
    # An update takes no field that it leaves as it is, so it declares only what it has created.
    for entry in writers:
        has_created = "." in (ownership.find(entry, ("spec",)) or {})
        is_tool = entry.manager in _APPLIERS or actor_named(entry.manager, policy) == "deployer"
        is_other = entry.manager not in (*SYNC_MANAGERS, UNDRIFT)
        if is_tool and is_other and (has_created or entry.operation == "Apply"):
            return _Declaration(entry.manager)
    return None


def _template(application: Application) -> Any:
    """The spec in the template of the ApplicationSet that owns the Application, if any."""
    try:
        found = read_live(application.home, appsets_of(application.raw)).values()
    except ClusterError:
        return ABSENT
    return next((value_at(each, ("spec", "template", "spec")) for each in found), ABSENT)


class _Restorer(Struct, frozen=True):
    """Puts back, in a copy of the live spec, what is declared wherever a person has written."""

    ownership: Ownership
    declaration: _Declaration
    policy: Policy

    def spec(self, live: Object) -> Object:
        restored = dict(live)
        for key in _SECTIONS:
            declared = value_at(self.declaration.spec, (key,))
            restored[key] = self._value(("spec", key), live.get(key, ABSENT), declared)
        return {key: value for key, value in restored.items() if value is not ABSENT}

    def _value(self, path: Path, live: Any, declared: Any) -> Any:
        if _as_stored(path[-1], live) == _as_stored(path[-1], declared):
            return live
        if live is ABSENT:
            return declared if self.declaration.is_exact and self._is_by_hand(path) else ABSENT
        owners = self.ownership.owners(path) or self.ownership.owners(path, maybe_atomic=True)
        by_hand = bool(owners) and all(map(self._is_person, owners))
        if isinstance(live, dict) and (isinstance(declared, dict) or not by_hand):
            keys = dict.fromkeys([*live, *(declared if isinstance(declared, dict) else ())])
            values = {
                key: self._value((*path, key), live.get(key, ABSENT), value_at(declared, (key,)))
                for key in keys
            }
            return {key: value for key, value in values.items() if value is not ABSENT}
        return declared if by_hand else live

    def _is_by_hand(self, removed: Path) -> bool:
        """Whether a person removed this field.

        A removed field has no owner, so it counts as a person's unless a machine has written beside
        it.
        """
        beside = self.ownership.owners(removed[:-1]) if len(removed) > 2 else []
        return all(self._is_person(e) or e.manager == self.declaration.manager for e in beside)

    def _is_person(self, entry: Entry) -> bool:
        is_declarer = entry.manager in (self.declaration.manager, *_APPLIERS)
        return not is_declarer and actor_named(entry.manager, self.policy) == "person"


def _as_stored(key: object, value: Any) -> Any:
    """Drops the empty parts of a value, as Argo CD does when it writes an Application."""
    if key == "valuesObject":
        return value
    if isinstance(value, dict):
        parts = {name: _as_stored(name, item) for name, item in value.items()}
        value = {name: item for name, item in parts.items() if item is not ABSENT}
    elif isinstance(value, list):
        value = [_as_stored(None, item) for item in value]
    return value if value or (key in _MEANINGFUL_ZEROS and value is not None) else ABSENT
