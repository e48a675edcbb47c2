"""An object's history of writes, with the managedFields that a server would record for it.

Lists of a custom kind are atomic, as they are without `x-kubernetes-list-type`.
"""

import json

from undrift.compare.canonical import canonical
from undrift.compare.difference import differences
from undrift.compare.engine import compare
from undrift.compare.schema import UNKNOWN_KIND, builtin_shape
from undrift.compare.sides import Context
from undrift.model.objects import Desired, Origin
from undrift.model.paths import ABSENT, Key, parse_path, with_value
from undrift.scan.jq_paths import select_paths


def manifest(type_, name="web", annotations=None, **fields):
    """`type_` is like `apps/v1/Deployment`."""
    api_version, _, kind = type_.rpartition("/")
    metadata = {
        "name": name,
        "namespace": "shop",
        **({"annotations": annotations} if annotations else {}),
    }
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


class History:
    def __init__(self, git, deployer="argocd-controller"):
        self.git = git
        self.shape = builtin_shape(git["apiVersion"], git["kind"]) or UNKNOWN_KIND
        self.live = canonical(git, self.shape, defaults=False)
        self._owned = {deployer: set(_members(self.live, self.shape, ()))}
        self._applier = deployer
        self._status = []

    def write(self, manager, changes):
        """`changes` maps paths to values, or to ABSENT."""
        before = self.live
        for path, value in changes.items():
            self.live = with_value(self.live, parse_path(path), value)
        for found in differences(before, self.live, self.shape):
            path = found.unit or found.path
            for members in self._owned.values():
                members -= {member for member in members if member[: len(path)] == path}
            if found.unit or found.live is not ABSENT:
                taken = [path] if found.unit else _members(found.live, found.shape, path)
                self._owned.setdefault(manager, set()).update(taken)
        return self

    def writes_status(self, manager):
        self._status.append({**self._entry(manager, {("status",)}), "subresource": "status"})
        return self

    def managed_fields(self):
        return [self._entry(*owned) for owned in self._owned.items() if owned[1]] + self._status

    def compare(self, volatile=(), grant=None, **context):
        source = Desired(self.git, Origin("git.yaml"), volatile=volatile, grant=grant)
        context = Context(cluster="c", select=select_paths, explain=True, **context)
        return compare(source, self.live, self.managed_fields, self.shape, context)

    def found(self, **context):
        return {drift.finding.path for drift in self.compare(**context).drifts}

    def _entry(self, manager, members):
        fields = {}
        for member in members:
            node = fields
            for step in member:
                node = node.setdefault(_name(step), {})
        version = self.git["apiVersion"]
        return {
            "manager": manager,
            "operation": "Apply" if manager == self._applier else "Update",
            "apiVersion": version,
            "fieldsV1": fields,
        }


def _name(step):
    if not isinstance(step, Key):
        return f"f:{step}"
    pairs = dict(step.pairs)
    return f"v:{json.dumps(pairs[''])}" if "" in pairs else f"k:{json.dumps(pairs)}"


def _members(node, shape, path):
    if isinstance(node, dict) and node and not shape.atomic:
        for name, child in node.items():
            yield from _members(child, shape.field(name), (*path, name))
    elif isinstance(node, list) and shape.keys:
        for item in node:
            yield from _members(item, shape.item, (*path, Key.of(item, shape.keys)))
    else:
        yield path
