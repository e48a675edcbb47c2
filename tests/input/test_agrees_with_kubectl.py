"""The real kubectl is the oracle for reading and writing."""

import json
import random
import subprocess

import pytest

from tests.input.generators import (
    ODD_KEYS,
    QUOTED,
    SCALARS,
    TAGGED,
    json_value,
    number_like,
    yaml_map,
)
from undrift.model.errors import InputError
from undrift.model.manifests import read_manifests
from undrift.model.objects import identical
from undrift.model.yaml.reader import read_one
from undrift.model.yaml.writer import dump

HEAD = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\n"
JSON_HEAD = '{"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": "a"}'


def run_kubectl(data):
    command = ["kubectl", "patch", "--local", "--type=merge", "-p={}", "-f=-", "-o=json"]
    return subprocess.run(command, input=data, capture_output=True, check=False)


def kubectl_reads(data):
    done = run_kubectl(data)
    assert done.returncode == 0, done.stderr
    # kubectl holds an integer past 64 bits as a float, but prints it without an exponent.
    decoder = json.JSONDecoder(
        parse_int=lambda s: int(s) if -(2**63) <= int(s) < 2**63 else float(s)
    )
    text, objects = done.stdout.decode(), []
    while text := text.lstrip():
        value, end = decoder.raw_decode(text)
        objects.append(value)
        text = text[end:]
    return objects


def assert_bodies_agree(bodies):
    data = "---\n".join(HEAD + body for body in bodies).encode()
    ours = [desired.manifest for desired in read_manifests(data, "in")]
    for body, mine, theirs in zip(bodies, ours, kubectl_reads(data), strict=True):
        assert identical(mine, theirs), (body, mine, theirs)


def test_scalars():
    assert_bodies_agree([f"v: {scalar}\n" for scalar in SCALARS + QUOTED + TAGGED])


def test_keys():
    floats = ["1.0", "0.1234567891", ".inf", "-.inf", ".nan", "1e-7", "100000.0", "1e6", "1e40"]
    assert_bodies_agree([f"v:\n  {key}: a\n" for key in ODD_KEYS + floats + TAGGED + QUOTED])


def test_merges_aliases_duplicates_and_escapes():
    assert_bodies_agree(
        [
            "x: &x {p: 1, q: 1}\nv: {p: 2, <<: *x, q: 3}\n",
            "v: {<<: [{a: 1}, {a: 2, b: 2}]}\n",
            'v: {"<<": {a: 1}, ! <<: {b: 1}, c: <<}\n',
            "v: &a 1\nw: &a 2\nx: *a\n",
            "v: &a [&a 1, 2]\nw: *a\n",
            "v: &k 1e7\nw: {*k : a}\n",
            "v: {a: 1}\nv: {b: 2}\n",
            "v: !!set {a, b}\n",
            "v: !!binary 4oL/\n",
            "v: 2001-12-14 21:59:43.10 -5\n",
            "v: 9223372036854775808\n",
            "v: \"é\\'s \\\\\\'\"\nw: 'a\\'\nx: \"\\'\"\n",
            "v: |\n  a\n  ---\n  b\n",
            "? v\n: 1\n? w\n",
            "v: 1\n...\n",
        ]
    )


def test_generated_numbers():
    rng = random.Random(1)
    words = {number_like(rng) for _ in range(2500)}
    assert_bodies_agree([f"v: {w}\n" for w in sorted(words) if w != "-" and w[-1] != ":"])


def test_generated_documents():
    rng = random.Random(2)
    assert_bodies_agree([yaml_map(rng, rng.choice([0.05, 0.5])) for _ in range(600)])


FILE = f"{HEAD}v: |\n  Zürich\n"
FILES = {
    "bom": FILE.encode("utf-8-sig"),
    "utf-16": FILE.encode("utf-16"),
    "utf-16-be": ("\ufeff" + FILE).encode("utf-16-be"),
    "crlf": f"{FILE}---\n{FILE}".replace("\n", "\r\n").encode(),
    "no final newline": FILE.rstrip().encode(),
    "empty documents": f"# a\n---\n---\n{FILE}--- # b\nnull\n---  \n\n---\n{FILE}---".encode(),
    "joined files with boms": f"\ufeff{FILE}---\n\ufeff{FILE}".encode(),
    "json": f'{JSON_HEAD}, "v": [1.0, 1e3, 0.5, 12345678901234567890, "\\/", "yes"]}}'.encode(),
    "json surrogates": f'{JSON_HEAD}, "v": ["\\ud83d\\ude00", "\\ud83d"]}}'.encode(),
    "json duplicates": f'{JSON_HEAD}, "v": 1, "v": 2}}'.encode(),
    "json stream": f"{JSON_HEAD}}}{JSON_HEAD}}}\n\t{JSON_HEAD}}}".encode(),
    "list": f"apiVersion: v1\nitems:\n- {JSON_HEAD}}}\n- {JSON_HEAD}}}\nkind: List\n".encode(),
    "typed list": b"apiVersion: v1\nkind: ThingList\nitems:\n- metadata:\n    name: a\n",
}


@pytest.mark.parametrize("form", FILES)
def test_whole_files(form):
    ours = [desired.manifest for desired in read_manifests(FILES[form], "in")]
    assert ours
    assert identical(ours, kubectl_reads(FILES[form]))


def test_a_file_that_opens_with_a_brace_may_be_yaml():
    """kubectl 1.30 takes it for JSON unless a comment comes first; 1.34 reads it either way."""
    data = b"{apiVersion: v1, kind: Thing, metadata: {name: a}, v: 0644}"
    ours = [desired.manifest for desired in read_manifests(data, "in")]
    assert identical(ours, kubectl_reads(b"# YAML\n" + data))


@pytest.mark.parametrize(
    "body",
    [
        "v: .inf",
        "v: .nan",
        "~: a",
        "[a]: b",
        "9223372036854775808: a",
        "v: !!int a",
        "v: !!binary a",
        "v: &a [*a]",
        "v: *a",
        "<<: 1",
        "v: 1\n--- {a: 1}",
        "v: 1\n----",
    ],
)
def test_both_refuse(body):
    data = (HEAD + body).encode()
    assert run_kubectl(data).returncode != 0
    with pytest.raises(InputError, match=r"^in:[45]: "):
        read_manifests(data, "in")


def test_what_is_written_reads_back_the_same():
    rng = random.Random(3)
    values = [json_value(rng) for _ in range(1200)] + [{"k" * 1100: {"a": 1}, "é" * 600: "a\nb"}]
    texts = [HEAD + dump({"v": [value]}) for value in values]
    theirs = kubectl_reads("---\n".join(texts).encode())
    for value, text, read in zip(values, texts, theirs, strict=True):
        assert identical(read["v"], [value]), text
        assert identical(read_one(text, "in")["v"], [value]), text
        assert identical(read_one(dump(value), "in"), value), text
