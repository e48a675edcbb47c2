"""The shipped tables say what a real server does."""

import json

import msgspec

from scripts.derive_tables.facts import derive_facts, places
from undrift.compare.conditional import RULES
from undrift.compare.defaults import FACTS_FILE, Facts
from undrift.compare.rewrites import REWRITES
from undrift.compare.schema import (
    ANY,
    BUILTIN_VERSION,
    SCHEMA_FILE,
    UNKNOWN_KIND,
    Schema,
    builtin_kinds,
    builtin_shape,
)

SHIPPED = json.loads(SCHEMA_FILE.read_text())


def release(server):
    version = server.api.get("/version")
    return f"{version['major']}.{version['minor']}"


def effect(facts, field):
    """What becomes of an absent field, and whether its zero value means the same."""
    default = facts.defaults.get(field)
    return default or None, field in facts.omitted or default in ("", 0), field in facts.milli


def test_the_table_of_defaults_is_what_the_server_does(server, served):
    shipped = msgspec.json.decode(FACTS_FILE.read_bytes(), type=dict[str, Facts])
    derived, unsettled = derive_facts(server, served)
    # Another release has other types and fields, and may spell a zero that this one leaves out.
    shared = [
        (name, field)
        for name in (served["types"].keys() & SHIPPED["types"].keys()) - unsettled.keys()
        for field in Schema(served).resolve(name, custom=False).fields
        if field in SHIPPED["types"][name]["fields"]
    ]
    assert len(shared) > 1000
    assert {at: effect(derived.get(at[0], Facts()), at[1]) for at in shared} == {
        at: effect(shipped.get(at[0], Facts()), at[1]) for at in shared
    }
    assert release(server) != BUILTIN_VERSION or (derived, unsettled) == (shipped, {})


def test_the_shipped_schema_is_the_servers(server, served, kinds):
    for kind in kinds.values():
        theirs = Schema(served).shape(kind.api_version, kind.kind)
        assert builtin_shape(kind.api_version, kind.kind) or "beta" in kind.api_version
        assert theirs.field("metadata").field("labels").is_map
    assert release(server) != BUILTIN_VERSION or served == SHIPPED


def test_every_rule_names_a_type_that_some_kind_uses():
    roots = [builtin_shape(kind.api_version, kind.kind) for kind in builtin_kinds()]
    used = {shape.name for root in roots for _, shape in places(root)}
    assert RULES.keys() | REWRITES.keys() <= used


def test_shapes_tell_how_lists_and_maps_are_owned():
    service = builtin_shape("v1", "Service")
    spec = service.field("spec")
    assert spec.field("ports").keys == ("port", "protocol")
    assert spec.field("ports").item.name == "io.k8s.api.core.v1.ServicePort"
    assert (spec.field("selector").atomic, spec.field("selector").is_map) == (True, True)
    assert (spec.field("externalIPs").keys, spec.field("externalIPs").is_set) == ((), False)
    assert service.field("metadata").field("finalizers").is_set
    assert not service.field("metadata").field("labels").atomic
    assert builtin_shape("apps/v1", "Deployment").field("spec").field("selector").atomic
    assert (
        spec.field("nonsense") is spec.item is ANY.field("a") is UNKNOWN_KIND.field("spec") is ANY
    )
    assert builtin_shape("example.com/v1", "Service") is None


def test_builtin_kinds_stand_in_for_discovery():
    scalers = [kind for kind in builtin_kinds() if "hpa" in kind.short_names]
    assert [kind.api_version for kind in scalers] == ["autoscaling/v2", "autoscaling/v1"]
    assert (scalers[0].plural, scalers[0].namespaced) == ("horizontalpodautoscalers", True)
