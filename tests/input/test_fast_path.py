"""Each short cut gives exactly what the builder gives."""

import random

from tests.input.generators import SCALARS, mutated, number_like, yaml_map
from undrift.model.yaml.builder import build
from undrift.model.yaml.document import AliasBudget, ParseError
from undrift.model.yaml.fast import try_fast
from undrift.model.yaml.stream import split, yaml_documents


def outcome(parse):
    """`repr` tells 1 from 1.0 and from true, and shows the order of keys."""
    try:
        return repr([document for document in parse() if document.value is not None])
    except ParseError as error:
        return error.line, error.cause


def assert_as_builder(text):
    expected = outcome(lambda: (build(chunk, line, AliasBudget()) for chunk, line in split(text)))
    assert outcome(lambda: yaml_documents(text)) == expected, text


def test_generated_and_damaged_documents():
    rng, taken = random.Random(1), 0
    for _ in range(6000):
        text = yaml_map(rng, rng.choice([0, 0.1]), depth=rng.choice([1, 3]))
        text = mutated(rng, text) if rng.random() < 0.7 else text
        assert_as_builder(text)
        taken += try_fast(text, 1) is not None
    assert taken > 1000


def test_every_scalar_in_every_place():
    rng = random.Random(2)
    places = ["a: @", "@: a", "- @", "a: [@]", "a: [b,@,c]", 'a: {"b":@}', "a: {@: b}", "a:\n  @ #"]
    for word in SCALARS + [number_like(rng) for _ in range(1000)]:
        for place in places:
            assert_as_builder(place.replace("@", word))


def test_a_duplicate_key_cannot_hide():
    for extra in ["b: {c}", 'b: "\\x3a"', "? b", "b: |\n  # c: d", "# c: d", 'b: ["c":{d}]']:
        [document] = yaml_documents(f"a: 1\na: 2\n{extra}\n")
        assert document.duplicates == (("a",),)


def test_lists_that_are_read_item_by_item():
    rng = random.Random(3)
    for _ in range(2500):
        items = "".join("- " + yaml_map(rng, 0.1, 2, "  ")[2:] for _ in range(rng.randint(1, 3)))
        text = f"apiVersion: v1\nitems:\n{items}kind: List\n"
        assert_as_builder(mutated(rng, text) if rng.random() < 0.8 else text)


def test_ordinary_manifests_take_the_fast_path():
    text = (
        "# Source: web.yaml\napiVersion: v1\nmetadata:\n  creationTimestamp: null\n"
        "  annotations:\n    at: '2026-01-01T10:00:00Z'\n  managedFields:\n  - fieldsV1:\n"
        '      k:{"port":80}:\n        .: {}\nspec:\n  args: [--port=80, a && b]\n  ip: 10.0.0.1\n'
    )
    assert try_fast(text, 1) == build(text, 1, AliasBudget())
