"""Whatever the input, a parser gives a value or an InputError."""

import json
import random
import re

from tests.input.generators import json_value, mutated, text_value, yaml_map
from undrift.model.errors import InputError
from undrift.model.manifests import read_manifests
from undrift.model.paths import Key, format_path, parse_path
from undrift.model.policy_file import parse_policy
from undrift.model.yaml.locate import line_of

POLICY = """\
ignoreDifferences:
- {group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}
managers:
  people: [my-tool]
controllers:
- name: a
  managers: [b]
  kinds: [c]
  paths: [spec.d]
  writes: any
  verified: false
"""


def refusal(parse, *arguments):
    try:
        parse(*arguments)
    except InputError as error:
        return str(error)
    return None


def test_damaged_manifests_are_refused_by_line_and_never_quoted():
    rng, refused = random.Random(1), 0
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "v": "canary"}
    head = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\nv: canary\n"
    for _ in range(4000):
        as_json = json.dumps({"kind": "List", "items": [secret | {"w": json_value(rng)}]}, indent=1)
        text = mutated(rng, rng.choice([as_json, head + yaml_map(rng, depth=2)]))
        data = bytearray(text.encode(rng.choice(["utf-8", "utf-8", "utf-16"])))
        if rng.random() < 0.1:
            data[rng.randrange(len(data))] = rng.randrange(256)
        if message := refusal(read_manifests, bytes(data), "in"):
            refused += 1
            assert re.match(r"in:[1-9][0-9]*: \S", message), text
            assert "canary" not in message
        assert line_of(text, 1, ("a", Key((("b", "80"),)), 0)) >= 1
    assert 1000 < refused < 4000


def test_damaged_policies():
    rng = random.Random(2)
    messages = [refusal(parse_policy, mutated(rng, POLICY), "in") for _ in range(1500)]
    assert None in messages
    assert all(re.match(r"in:[1-9][0-9]*: \S", message) for message in messages if message)


def random_step(rng):
    fields = rng.sample(["name", "port", "protocol"], rng.randint(1, 2))
    key = Key(tuple((field, text_value(rng)) for field in fields))
    return rng.choice([text_value(rng), "spec", rng.randrange(50), key])


def test_a_path_survives_being_written_and_read():
    rng = random.Random(3)
    for _ in range(4000):
        path = tuple(random_step(rng) for _ in range(rng.randint(1, 4)))
        assert parse_path(format_path(path)) == path


def test_damaged_paths():
    rng = random.Random(4)
    for _ in range(4000):
        text = mutated(rng, format_path(tuple(random_step(rng) for _ in range(3))))
        if not refusal(parse_path, text):
            assert parse_path(format_path(parse_path(text))) == parse_path(text)
