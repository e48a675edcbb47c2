"""Whatever the server accepts has the same canonical form as what the server makes of it."""

import random
import re
from pathlib import Path

import yaml

from tests.canonical.generate import Generator
from tests.canonical.oracle import differences, disagreements, unallocated
from tests.support.api import prefix
from undrift.compare.canonical import canonical, without_defaults
from undrift.compare.schema import UNKNOWN_KIND, Schema
from undrift.compare.validation import problems
from undrift.model.paths import with_value

SEED = 1
VALID = yaml.safe_load(Path(__file__).with_name("valid.yaml").read_text())["objects"]
# Defaults that the server fills after decoding, or that hold whether or not it stores them.
FILLED_LATER = re.compile(
    r"Namespace spec|StatefulSet spec.updateStrategy|.*spec.dataSource|.*\.image\.pullPolicy"
    r"|HorizontalPodAutoscaler spec.(targetCPU|behavior.*policies)"
)
# A rolling-update block under OnDelete is invalid, so what the server fills into it is moot.
STRATEGY = re.compile(r"StatefulSet .*rollingUpdate.partition: <Absent")
UNSTORED = {
    "Container.resizePolicy",
    "Container.restartPolicy",
    "Container.restartPolicyRules",
    "Endpoint.deprecatedTopology",
    "LeaseSpec.preferredHolder",
    "NodeSpec.configSource",
    "Volume.image",
    "VolumeMount.recursiveReadOnly",
    "VolumeProjection.clusterTrustBundle",
    "VolumeProjection.podCertificate",
    # Stored, but admission then adds a volume.
    "PodSpec.automountServiceAccountToken",
}


def generators(server, kinds, skip):
    documents = {}
    for name, kind in kinds.items():
        version = kind.api_version
        if version not in documents:
            documents[version] = server.api.get(f"/openapi/v3{prefix(version)}")
        generator = Generator(documents[version], random.Random(f"{SEED} {name}"), skip)
        yield name, kind, generator, generator.root(kind.kind)


def start(name, kind):
    identity = {"apiVersion": kind.api_version, "kind": kind.kind, "metadata": {"name": "a"}}
    return identity | VALID.get(name, {})


def stamped(name, schema):
    """The server sets these from the clock, or from who is asking."""
    return name in ("Device.taints", "CertificateSigningRequestSpec.extra")


def gated(name, schema):
    """The server discards a field whose feature gate is off, which no table can know."""
    described = re.search(r"(?i)feature.?(gate|flag)|\balpha\b", schema.get("description", ""))
    return described or name in UNSTORED


def edits(generator, obj, root, count):
    for _ in range(count):
        obj = generator.edit(obj, root)
        if not isinstance(obj.get("metadata"), dict):
            obj = obj | {"metadata": {}}
        obj = with_value(obj, ("metadata", "name"), obj["metadata"].get("name", "a"))
    return obj


def test_any_well_typed_object_agrees_with_the_servers_decoding(server, served, kinds):
    stable = {name: kind for name, kind in kinds.items() if "beta" not in kind.api_version}
    schema, found = Schema(served), []
    for name, kind, generator, root in generators(server, stable, stamped):
        shape = schema.shape(kind.api_version, kind.kind)
        objects = [edits(generator, start(name, kind), root, 15) for _ in range(20)]
        for sent, decoded in zip(objects, server.decode(kind, objects), strict=True):
            assert decoded, server.api.dry_run(kind, sent).data
            assert problems(sent, shape) == []
            decoded["metadata"].pop("namespace", None)
            # Storage, which a rejected object never reaches, turns null bytes into empty ones.
            for field in ("data", "binaryData") if kind.api_version == "v1" else ():
                decoded[field] = {k: v or "" for k, v in decoded.get(field, {}).items()} or None
            lines = disagreements(sent, decoded, shape)
            # A default that the server lacks would be filled on both sides, and go unnoticed.
            extra = differences(
                canonical(decoded, shape, defaults=False), canonical(decoded, shape)
            )
            found += [line for line in lines if not STRATEGY.match(line)]
            lines = (f"{kind.kind} {line} is invented" for line in extra)
            found += [line for line in lines if not FILLED_LATER.match(line)]
    assert not found, "\n".join(sorted(set(found)))


def test_any_valid_object_agrees_with_what_the_server_would_store(server, served, kinds):
    schema, found = Schema(served), []
    for name, kind, generator, root in generators(server, {k: kinds[k] for k in VALID}, gated):
        shape, accepted = schema.shape(kind.api_version, kind.kind), []
        sent = start(name, kind)
        for _ in range(150 if "containers" in str(sent) else 40):
            response = server.api.dry_run(kind, sent)
            assert accepted or response.status == 201, response.data
            if response.status == 201:
                wrong = disagreements(unallocated(sent), unallocated(response.json()), shape)
                found += wrong
                accepted += [] if wrong and accepted else [sent]
            sent = edits(generator, accepted[-1], root, 1)
        assert len(accepted) > 3, name
    assert not found, "\n".join(sorted(set(found)))


def test_ill_typed_objects_never_raise_and_keep_their_problems(server, served, kinds):
    schema, rng = Schema(served), random.Random(SEED)
    junk = [None, 0, 1.5, True, "", "x", [], [None], [[1]], ["x"], {}, {"x": None}, {"name": []}]
    rejected = 0
    for name in VALID:
        kind = kinds[name]
        shape, whole = schema.shape(kind.api_version, kind.kind), start(name, kind)
        paths = [p for p in _paths(canonical(whole, shape)) if p[0] not in ("apiVersion", "kind")]
        objects = [with_value(whole, rng.choice(paths), rng.choice(junk)) for _ in range(25)]
        for sent, decoded in zip(objects, server.decode(kind, objects), strict=True):
            for any_shape in (shape, UNKNOWN_KIND):
                without_defaults(canonical(sent, any_shape), any_shape)
            ill_typed = any(problem.type == "wrong-type" for problem in problems(sent, shape))
            assert ill_typed == (decoded is None), sent
            rejected += ill_typed
    assert rejected > 100


def _paths(node, path=()):
    steps = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for step in steps:
        yield (*path, step)
        yield from _paths(node[step], (*path, step))
