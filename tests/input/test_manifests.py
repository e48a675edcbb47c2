import json

import pytest

from undrift.model.errors import InputError
from undrift.model.manifests import read_manifests
from undrift.model.paths import parse_path
from undrift.model.yaml.locate import line_of
from undrift.model.yaml.reader import read_one
from undrift.model.yaml.writer import dump

TYPE = "apiVersion: v1\nkind: Secret\n"
HEAD = f"{TYPE}metadata:\n  name: a\n"


def thing(name, **rest):
    return {"apiVersion": "v1", "kind": "Thing", "metadata": {"name": name}, **rest}


def test_each_object_has_the_line_of_its_first_key():
    found = read_manifests(f"# a\n\n{HEAD}---\n---\n# b\n{HEAD}v: 1e3\n", "in")
    assert [str(desired.origin) for desired in found] == ["in:3", "in:10"]


LIST = {"apiVersion": "v1", "items": [thing("a", v="😀"), thing("b", v="x")], "kind": "List"}


@pytest.mark.parametrize(
    ("text", "lines", "last_value"),
    [
        (dump(LIST), [3, 8], 12),
        (
            dump(LIST).replace("\n-", "\n  -").replace("\n  ", "\n    ").replace("    -", "  -"),
            [3, 8],
            12,
        ),
        (json.dumps(LIST, indent="\t"), [4, 12], 18),
    ],
)
def test_each_item_of_a_list_has_its_own_line(text, lines, last_value):
    assert [desired.origin.line for desired in read_manifests(text, "in")] == lines
    assert line_of(text, lines[1], ("v",)) == last_value


def test_a_custom_kind_is_no_list_for_its_name_or_its_items():
    objects = [thing("a", kind="AllowList", items=["x"]), thing("b", items=[thing("c")])]
    found = read_manifests("---\n".join(map(dump, objects)), "in")
    assert [desired.manifest for desired in found] == objects


def test_a_duplicate_key_warns_on_its_own_object():
    text = dump(LIST).replace("v: x", "v: canary\n  v: x")
    first, second = read_manifests(text, "in")
    assert first.warnings == ()
    assert [(w.type, w.message) for w in second.warnings] == [
        ("duplicate-key", "in:8: v is written twice; the last one wins")
    ]


def test_aliases_share_nothing():
    value = read_one("a: &x {b: [1]}\nc: *x\nd: {<<: *x}", "in")
    value["a"]["b"].append(2)
    assert value["c"] == value["d"] == {"b": [1]}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (f"{HEAD}---\n{TYPE}", "in:6: metadata.name is missing"),
        ("kind: Secret", "in:1: apiVersion is missing"),
        ("apiVersion: v1\nkind: [canary]", "in:1: kind must be a string, not a list"),
        ("apiVersion: a/b/c\nkind: A", "in:1: apiVersion must look like"),
        (f"{TYPE}metadata: canary", "in:1: metadata must be a map, not a string"),
        (f"{TYPE}metadata: {{name: 12}}", "name must be a string, not a number: put it in quotes"),
        (f"{HEAD}  namespace: no", "metadata.namespace must be a string, not a boolean"),
        (f"{TYPE}metadata: {{generateName: a-}}", "only generateName"),
        (f"{TYPE}metadata:\n  name: {{{{ .Values.canary }}}}", "in:4: {{ }} marks a template"),
        (f"{{{{- if .canary }}}}\n{HEAD}{{{{- end }}}}", "in:1: {{ }} marks a template"),
        (f'{TYPE}metadata:\n  name: "{{{{ .canary }}}}"', "template that is not rendered"),
        (f"{HEAD}sops: {{mac: canary}}", "encrypted with SOPS"),
        (f"{HEAD}<<<<<<< HEAD\na: canary\n=======\na: b\n>>>>>>> x", "in:5: a merge conflict"),
        (f"{TYPE}metadata:\n\tname: canary", "in:4: invalid YAML: a tab is used to indent"),
        (f'{HEAD}a: "canary\n\n', "in:5: invalid YAML"),
        (f"{HEAD}a: *canary", "in:5: an alias has no anchor"),
        (f"{HEAD}é: canary\x01", "in:5: a control character"),
        (f"{HEAD}...\na: canary", "in:6: kubectl would ignore everything from here"),
        (f"{HEAD}a: canaryü".encode("latin-1"), "in:5: not valid UTF-8"),
        (HEAD.encode("utf-16-le"), "UTF-16 without a byte order mark"),
        ('{"a": "canary"\n "b": 1}', "in:2: invalid JSON"),
        ('{\n// canary\n"a": 1, "b": 2}', "in:2: // and /* */ comments"),
        (f"```yaml\n{HEAD}```", "in:1: a Markdown code fence"),
        (HEAD.replace(": ", ":\xa0", 1), "in:1: a no-break space"),
        (f"{HEAD}---\n{HEAD}".replace("\n", "\r"), "in:1: lines end in a lone CR"),
        ("- canary", "in:1: expected a Kubernetes object, but found a list"),
        ("kind: List\nitems:\n- canary", "in:3: expected a Kubernetes object"),
        ("kind: List\nitems: canary", "in:1: items must be a list"),
        (dump(LIST) * 2, "items is written twice"),
        (HEAD + HEAD.replace("name: a", "name: b"), "in:1: two objects run together"),
    ],
)
def test_bad_input_names_its_cause(data, message):
    with pytest.raises(InputError) as caught:
        read_manifests(data, "in")
    assert message in str(caught.value)
    assert "canary" not in str(caught.value)


LOCATED = """\
a: 1
---
# comment
base: &base
  image: x
spec:
  ports:
  - port: 53
  - port: 53
    protocol: UDP
    name: dns
  merged:
    <<: *base
  on: 1
"""


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("spec.ports[port=53,protocol=TCP]", 8),
        ("spec.ports[port=53,protocol=UDP].name", 11),
        ("spec.ports[port=80]", 7),
        ("spec.ports[1].protocol", 10),
        ("spec.merged.image", 5),
        ("spec.true", 14),
        ("spec.absent.ports", 6),
        ("a", 4),
    ],
)
def test_the_line_of_a_path(path, line):
    assert line_of(LOCATED, 4, parse_path(path)) == line
    assert line_of(LOCATED.replace("\n", "\r\n"), 4, parse_path(path)) == line


def test_written_yaml_is_readable():
    value = {"z": ["yes", "1e3", "--flag", {"a": "x\ny\n", "b": {}}], "long": "word " * 30 + "é"}
    assert dump(value) == (
        f'z:\n- "yes"\n- "1e3"\n- --flag\n- a: |\n    x\n    y\n  b: {{}}\nlong: {value["long"]}\n'
    )
