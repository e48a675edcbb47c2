"""Probes every place in every kind where a struct is used.

A fact is recorded for a type only if it holds in all those places. A default that holds in some of
them needs a rule in `undrift.compare.conditional`, and the derivation stops until it has one.
"""

import json
from collections import defaultdict

import msgspec

from undrift.compare.conditional import ILL_TYPED, RULES
from undrift.compare.defaults import ZEROS, Facts
from undrift.compare.distil import OBJECT_META
from undrift.compare.schema import BuiltinKind, Schema
from undrift.model.objects import identical
from undrift.model.paths import ABSENT, format_path, value_at, with_value

_NOT_DECLARED = ("apiVersion", "kind", "status")


def derive_facts(server, distilled):
    """The facts of each type that has any, and the types whose defaults lack a rule."""
    schema, seen, probed = Schema(distilled), defaultdict(dict), {}
    for kind in msgspec.convert(distilled["resources"], list[BuiltinKind]):
        root = schema.shape(kind.api_version, kind.kind)
        found = list(places(root))
        echoes = server.decode(kind, [with_value({}, path, {}) for path, _ in found])
        for (path, shape), echo in zip(found, echoes, strict=True):
            bare = _struct_at(echo, path, shape)
            if bare is ABSENT:
                continue
            ruled = _ruled_fields(echo, root, path)
            # A type that is defaulted alike in two places of one API group is probed once.
            context = (shape.name, kind.api_version, json.dumps(bare), *sorted(ruled))
            if context not in probed:
                probed[context] = _probe(server, kind, path, shape, bare, ruled)
            seen[shape.name][f"{kind.kind} {format_path(path)}"] = probed[context]
    facts = {name: _common(*by_place.values()) for name, by_place in seen.items()}
    unsettled = {
        name: {place: found.defaults for place, found in by_place.items()}
        for name, by_place in seen.items()
        if any(found.defaults != facts[name].defaults for found in by_place.values())
    }
    return {name: found for name, found in facts.items() if found != Facts()}, unsettled


def places(shape, path=(), within=()):
    """The path and shape of each struct. A recursive type is entered once."""
    if shape.type == "array":
        yield from places(shape.item, (*path, 0), within)
    elif shape.is_map:
        yield from places(shape.value, (*path, "key"), within)
    elif shape.fields and shape.name not in within:
        yield path, shape
        for name in shape.fields:
            if (shape.name, name) != (OBJECT_META, "managedFields"):
                yield from places(shape.field(name), (*path, name), (*within, shape.name))


def _struct_at(echo, path, shape):
    """Without its times: the server defaults some to the clock."""
    struct = value_at(echo, path)
    if struct is ABSENT:
        return ABSENT
    return {name: value for name, value in struct.items() if shape.field(name).type != "time"}


def _ruled_fields(echo, root, path):
    """The fields of the struct at `path` that its own rule, or an ancestor's, fills."""
    target, shape, ruled = value_at(echo, path), root, set()
    for depth in range(len(path) + 1):
        if depth:
            step = path[depth - 1]
            shape = shape.item if step == 0 else shape.field(step)
        try:
            for holder, field, _ in RULES.get(shape.name, lambda _: ())(
                value_at(echo, path[:depth])
            ):
                if holder is target:
                    ruled.add(field)
        except ILL_TYPED:
            continue
    return ruled


def _probe(server, kind, path, shape, bare, ruled):
    def echoed(values):
        probes = [with_value({}, (*path, name), value) for name, value in values.items()]
        echoes = server.decode(kind, probes)
        return {
            name: _struct_at(echo, path, shape) for name, echo in zip(values, echoes, strict=True)
        }

    fields = {name: shape.field(name) for name in shape.fields}
    if "metadata" in fields and "apiVersion" in fields:
        fields = {name: field for name, field in fields.items() if name not in _NOT_DECLARED}
    zeros = {
        name: ZEROS[field.type]
        for name, field in fields.items()
        if field.type in ZEROS and field.type != "array" and not field.is_map
    }
    same = {name for name, echo in echoed(zeros).items() if identical(echo, bare)}
    structs = {name for name in same if fields[name].type == "object"}
    # A DaemonSet's metadata gains an annotation, which is server-set rather than a default.
    settled = set() if shape.name == OBJECT_META else fields.keys() - ruled - structs
    defaults = {k: v for k, v in bare.items() if k in settled and v is not None}
    # A zero that is also the default stays: it is what the manifest declares.
    omitted = structs | {name for name in same if not identical(bare.get(name), zeros[name])}
    omitted -= {name for name in structs & ruled if not _is_value(shape, name)}
    amounts = {n: {"cpu": "1n"} for n, field in fields.items() if field.value.type == "quantity"}
    milli = [n for n, echo in echoed(amounts).items() if value_at(echo, (n, "cpu")) == "1m"]
    return Facts(defaults, tuple(omitted), tuple(milli))


def _is_value(shape, name):
    """Whether a struct that a rule creates is there anyway, as the spec of every kind is."""
    return name == "spec" and "metadata" in shape.fields


def _common(first, *others):
    return Facts(
        dict(sorted(first.defaults.items())),
        tuple(sorted(set(first.omitted).intersection(*(other.omitted for other in others)))),
        tuple(sorted(set(first.milli).intersection(*(other.milli for other in others)))),
    )
