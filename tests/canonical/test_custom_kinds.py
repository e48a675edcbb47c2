import random

import pytest

from tests.canonical.generate import Generator
from tests.canonical.oracle import disagreements
from undrift.compare.canonical import canonical, without_defaults
from undrift.compare.schema import UNKNOWN_KIND, BuiltinKind, Schema, crd_shape, distil
from undrift.compare.validation import problems

KIND = BuiltinKind("example.com/v1", "Gadget", "gadgets", namespaced=False)
HEAD = {"apiVersion": KIND.api_version, "kind": KIND.kind, "metadata": {"name": "a"}}
OPEN = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def struct(extra=(), **properties):
    return {"type": "object", "properties": properties, **dict(extra)}


def typed(kind, **more):
    return {"type": kind, **more}


PORT = struct(
    {"required": ["port"]}, port=typed("integer"), protocol=typed("string", default="TCP")
)
SPEC = struct(
    text=typed("string"),
    size=typed("integer", default=0),
    ratio=typed("number"),
    paused=typed("boolean", default=False),
    maybe=typed("string", nullable=True, default="x"),
    when=typed("string", format="date-time"),
    blob=typed("string", format="byte"),
    target={"x-kubernetes-int-or-string": True},
    tags={**typed("array", items=typed("string", default="t")), "x-kubernetes-list-type": "atomic"},
    ports={
        **typed("array", items=PORT),
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["port", "protocol"],
    },
    tuning=struct({"default": {}}, level=typed("integer", default=3), mode=typed("string")),
    optional=struct({"x-kubernetes-map-type": "atomic"}, level=typed("integer", default=3)),
    names=typed("object", additionalProperties=typed("string")),
    levels=typed("object", additionalProperties=typed("integer", default=1)),
    holes=typed("object", additionalProperties=typed("string", nullable=True)),
    routes=typed("object", additionalProperties=PORT),
    values=OPEN,
    mixed=struct(OPEN, known=typed("string", default="k")),
    anything={"x-kubernetes-preserve-unknown-fields": True},
    embedded={**OPEN, "x-kubernetes-embedded-resource": True},
    resources=struct(
        limits=typed("object", additionalProperties={"x-kubernetes-int-or-string": True}),
        requests=struct(gpus=typed("integer")),
    ),
)
ROOT = struct(spec=SPEC, status=struct({"default": {}}, phase=typed("string", default="New")))
CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "gadgets.example.com"},
    "spec": {
        "group": "example.com",
        "scope": "Cluster",
        "names": {"kind": "Gadget", "plural": "gadgets"},
        "versions": [
            {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": ROOT}}
        ],
    },
}


@pytest.fixture(scope="module")
def document(server):
    server.plane.install_crds([CRD])
    return server.api.get("/openapi/v3/apis/example.com/v1")


@pytest.fixture(params=["published", "definition"])
def shape(request, document):
    if request.param == "published":
        return Schema(distil(document)).shape(KIND.api_version, KIND.kind)
    return crd_shape(CRD, "v1")


def test_any_valid_custom_object_agrees_with_what_the_server_would_store(server, document, shape):
    generator, accepted = Generator(document, random.Random(1)), [HEAD | {"spec": {}}]
    for _ in range(400):
        sent = accepted[-1] | {"spec": generator.edit(accepted[-1]["spec"], SPEC)}
        response = server.api.dry_run(KIND, sent)
        if response.status == 201 and sent["spec"] is not None:
            assert disagreements(sent, response.json(), shape) == []
            assert [p for p in problems(sent, shape) if p.type == "wrong-type"] == []
            accepted.append(sent)
    assert len(accepted) > 200


def test_an_embedded_resource_has_the_metadata_of_any_object(server, shape):
    inner = {"apiVersion": "v1", "kind": "A", "metadata": {"name": "a", "labels": {}}, "b": {}}
    sent = HEAD | {"spec": {"embedded": inner}}
    assert disagreements(sent, server.api.dry_run(KIND, sent).json(), shape) == []
    assert problems(sent, shape) == []


def test_empty_values_and_list_keys_survive_but_defaults_do_not(shape):
    spec = {"text": "", "tags": [], "names": {}, "optional": {}, "ports": [{"port": 1}]}
    declared = spec | {"ports": [{"port": 1, "protocol": "TCP"}]}
    assert canonical(HEAD | {"spec": spec}, shape, defaults=False) == HEAD | {"spec": declared}
    form = canonical(HEAD | {"spec": spec}, shape)
    assert (form["spec"]["tuning"], form["spec"]["paused"]) == ({"level": 3}, False)
    assert without_defaults(form, shape) == HEAD | {"spec": declared}
    assert shape.field("spec").field("optional").atomic


def test_unknown_fields_are_those_that_the_server_prunes(server, shape):
    sent = HEAD | {"spec": {"txet": "a", "values": {"b": 1}, "mixed": {"c": 1}}}
    stored = server.api.dry_run(KIND, sent).json()["spec"]
    assert ("txet" in stored, stored["values"], stored["mixed"]["c"]) == (False, {"b": 1}, 1)
    [problem] = problems(sent, shape)
    assert (problem.type, problem.path) == ("unknown-field", ("spec", "txet"))
    assert 'did you mean "text"?' in problem.message


def test_resources_are_quantities_wherever_they_are(shape):
    def amounts(memory):
        resources = {"resources": {"limits": {"memory": memory, "odd": "lots"}}}
        return HEAD | {"spec": {**resources, "values": {"pods": [resources]}, "mixed": resources}}

    for any_shape in (shape, UNKNOWN_KIND):
        assert canonical(amounts("1024Mi"), any_shape) == canonical(amounts(2**30), any_shape)
        assert canonical(amounts("1000Mi"), any_shape) != canonical(amounts(2**30), any_shape)


def test_a_resource_that_must_be_a_number_stays_one(shape):
    sent = HEAD | {"spec": {"resources": {"requests": {"gpus": 1000}}}}
    assert canonical(sent, shape, defaults=False) == sent


def test_a_kind_with_no_schema_loses_only_its_nulls():
    sent = HEAD | {"spec": {"a": None, "b": {}, "c": [None, 1.0]}, "d": None, "status": {}}
    assert repr(canonical(sent, UNKNOWN_KIND)) == repr(HEAD | {"spec": {"b": {}, "c": [None, 1]}})
    assert problems(sent, UNKNOWN_KIND) == []


@pytest.mark.parametrize("spec", [None, [], {"versions": 1}, {"versions": [{"name": "v1"}, 2]}])
def test_a_definition_with_no_schema_gives_no_shape(spec):
    assert crd_shape({"spec": spec}, "v1") is None
