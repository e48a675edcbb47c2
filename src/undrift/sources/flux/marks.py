"""What Flux's labels, annotations and ignore rules say about one object."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.resources import Discovery
from undrift.cluster.selectors import selector
from undrift.model.errors import RenderError
from undrift.model.objects import (
    DeployerGrant,
    Desired,
    Object,
    Ref,
    annotations_of,
    group_of,
    labels_of,
)
from undrift.model.paths import value_at
from undrift.model.policy import IgnoreRule
from undrift.sources.flux.kinds import HELM_RELEASE, KUSTOMIZATION
from undrift.sources.flux.objects import Ignore, Selector
from undrift.sources.namespacing import placed


class Mark(Struct, frozen=True):
    """A label or an annotation. Flux takes either, and ignores the case of the value."""

    key: str
    value: str

    def is_on(self, obj: Object) -> bool:
        given = (labels_of(obj).get(self.key), annotations_of(obj).get(self.key))
        return any(str(value).lower() == self.value.lower() for value in given)

    def __str__(self) -> str:
        return f"the mark {self.key}: {self.value}"


MERGE = Mark(f"{KUSTOMIZATION.group}/ssa", "Merge")
CREATE_ONLY = Mark(f"{KUSTOMIZATION.group}/ssa", "IfNotPresent")
NO_PRUNE = Mark(f"{KUSTOMIZATION.group}/prune", "disabled")
# With one of these, Flux leaves an object alone.
NOT_APPLIED = (
    Mark(f"{KUSTOMIZATION.group}/reconcile", "disabled"),
    Mark(f"{KUSTOMIZATION.group}/ssa", "Ignore"),
)
NOT_CORRECTED = (Mark(f"{HELM_RELEASE.group}/driftDetection", "disabled"),)


def mark_on(obj: Object, marks: Iterable[Mark]) -> str | None:
    """The first of `marks` that the object has, in words."""
    return next((str(mark) for mark in marks if mark.is_on(obj)), None)


def suspension_of(obj: Object) -> str | None:
    """Names the mark if `obj` is a suspended Flux object, which a heal would resume."""
    is_fluxs = group_of(str(obj.get("apiVersion"))).endswith(".toolkit.fluxcd.io")
    is_suspended = is_fluxs and value_at(obj, ("spec", "suspend")) is True
    return "spec.suspend: true" if is_suspended else None


def grant_of(manifest: Object) -> DeployerGrant | None:
    """What a mark in Git leaves to others."""
    if CREATE_ONLY.is_on(manifest):
        return DeployerGrant("everything", str(CREATE_ONLY))
    return DeployerGrant("additions", str(MERGE)) if MERGE.is_on(manifest) else None


class Covered(Struct, frozen=True):
    """An app's objects, sorted by what Flux does with them."""

    objects: tuple[Desired, ...]
    ignore: tuple[IgnoreRule, ...]
    # Those that Git declares and Flux leaves alone. They are not compared, and are no orphans.
    exempt: frozenset[Ref]


def covered(
    objects: Sequence[Desired],
    rules: Sequence[Ignore],
    exemptions: Sequence[Mark],
    discovery: Discovery,
    namespace: str,
) -> Covered:
    """Applies the marks in Git, and the ignore rules. Raises UndriftError for a bad rule."""
    kept, ignore, exempt = [], [], set()
    for desired in objects:
        manifest = desired.manifest
        ref = placed(Ref.of(manifest), discovery, namespace)
        paths = [p for rule in rules if _selects(rule.target, ref, manifest) for p in rule.paths]
        if "" in paths or mark_on(manifest, exemptions):
            exempt.add(ref)
            continue
        kept.append(desired)
        if paths:
            rule = IgnoreRule(group=ref.group, kind=ref.kind, json_pointers=tuple(paths))
            ignore.append(replace(rule, namespace=ref.namespace, name=ref.name))
    return Covered(tuple(kept), tuple(ignore), frozenset(exempt))


def _selects(target: Selector, ref: Ref, manifest: Object) -> bool:
    parts = (
        (target.group, ref.group),
        (target.version, manifest["apiVersion"].rpartition("/")[2]),
        (target.kind, ref.kind),
        (target.namespace, ref.namespace),
        (target.name, ref.name),
    )
    try:
        if not all(re.fullmatch(pattern, text) for pattern, text in parts if pattern):
            return False
    except re.error as error:
        message = f'an ignore rule has "{error.pattern!s}", which is no regular expression'
        raise RenderError(message) from None
    annotations = {"metadata": {"labels": annotations_of(manifest)}}
    has_labels = selector(target.label_selector, "")(manifest)
    return has_labels and selector(target.annotation_selector, "")(annotations)
