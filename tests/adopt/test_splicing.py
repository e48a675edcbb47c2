import pytest

from undrift.adopt.refusal import Refusal
from undrift.adopt.text.splice import rewrite
from undrift.model.yaml.reader import read_one

# Each text before and after. The new value is read from the second.
EDITS = [
    ("a: 1   # why\nb: 2\n", "a: 5   # why\nb: 2\n"),
    ("é: '😀'\nb: 'x'\n", "é: '😀'\nb: 'it''s'\n"),
    ('a: "x"\n', 'a: "y"\n'),
    ("a: 'x'\n", 'a: "one\\ntwo"\n'),
    ("a: x\n", 'a: "yes"\n'),
    ("a: x\n", 'a: x\nb: "0644"\n'),
    ("a: 1\r\nb:\r\n  c: 1\r\n", "a: 1\r\nb:\r\n  c: 1\r\n  d:\r\n  - 2\r\n"),
    ("a: 1", "a: 1\nb: 2"),
    ("a: 1\nb: 2", "a: 1"),
    ("a:\n    b:\n      - 1\n", "a:\n    b:\n      - 1\nc:\n    d:\n      - 2\n"),
    ("a:\n- x\n# about z\n- z\n", "a:\n- x\n- w\n# about z\n- z\n"),
    ("a:\n# about x\n- x\n", "a:\n- w\n# about x\n- x\n"),
    ("a:\n# one\n- x  # gone\n# two\n- z\n", "a:\n# one\n# two\n- z\n"),
    ("a:\n- k: 1\n  l: 2\n", "a:\n- l: 2\n"),
    ("a:\n- k: 1\n  # note\n  l: 2\n", "a:\n-\n  # note\n  l: 2\n"),
    ("a:  # note\n  b: 1\nc: 1\n", "a: {}  # note\nc: 1\n"),
    ("a: {}  # note\nc: 1\n", "a:  # note\n  b: 1\nc: 1\n"),
    ("a:\nc: 1\n", "a: 2\nc: 1\n"),
    ("a: {b: 1, c: [x, z]}\n", 'a: {b: 1, c: [x, "p,q", z], d: {e: 1}}\n'),
    ("a: {b: 1, c: 2, d: 3}\n", "a: {c: 2}\n"),
    ("a: [\n  x,  # one\n  z  # two\n]\n", "a: [\n  x,  # one\n  z,  # two\n  w\n]\n"),
    ("a: [\n  x,  # one\n  z  # two\n]\n", "a: [\n  x  # one\n]\n"),
    ("a: |  # note\n    one\n    two\n\nb: 1\n", "a: |  # note\n    one\n    three \n\nb: 1\n"),
    ("a: >-\n  one\nb: 1\n", "a: >-\n  two\nb: 1\n"),
    ("a: |\n  one\n\n# next\n", "a: |\n  one\nb: 1\n\n# next\n"),
    ("a: x\n", "a: |\n  one\n  two\n"),
    ("a: &x {k: 1}\nb: *x\n", "a: &x {k: 1}\nb:\n  k: 2\n"),
    ("a: &x {k: 1}\nb:\n  <<: *x\n", "a: &x {k: 1}\nb:\n  <<: *x\n  k: 2\n"),
    ("a: &x 1\nb: *x\n", "a: &x 2\nb: *x\n"),
    ('{"a":1,"b":[1]}', '{"a":1,"b":[1,2],"c":{"d":"yes"}}'),
    ('{\n\t"a": "\\ud83d\\ude00"\n}\n', '{\n\t"a": "\\ud83d\\ude00",\n\t"b": [\n\t\t1\n\t]\n}\n'),
    ('{\n  "a": 1,\n  "b": 2\n}\n', '{\n  "a": 1\n}\n'),
    ("# Nothing yet.\n", "# Nothing yet.\na:\n  b: 1\n"),
    ("{}\n", "a: 1\n"),
]


@pytest.mark.parametrize(("before", "after"), EDITS)
def test_only_the_changed_part_is_written(before, after):
    assert rewrite(before, read_one(after, "after")) == after


def test_other_documents_stay():
    text = "# head\n---\na:   1\n--- # two\n\n---\na:   1\n---\na:   1\n"
    assert (
        rewrite(text, {"a": 2}, 1) == "# head\n---\na:   1\n--- # two\n\n---\na:   2\n---\na:   1\n"
    )


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a: &x {k: 1}\nb: *x\n", {"a": {"k": 2}, "b": {"k": 1}}),
        ("a: &x {k: 1}\nb: {<<: *x}\n", {"a": {"k": 1, "l": 2}, "b": {"k": 1}}),
        ("a: &x {k: 1}\nb: {<<: *x, l: 1}\n", {"a": {"k": 1}, "b": {"l": 1}}),
        ("a: &x 1\nb: *x\n", {"b": 1}),
    ],
)
def test_an_anchor_that_would_carry_the_edit_is_refused(text, value):
    with pytest.raises(Refusal, match="anchor"):
        rewrite(text, value)
