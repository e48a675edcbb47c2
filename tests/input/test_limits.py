"""Past a limit, input is refused in a process that has little memory to spare."""

import subprocess
import sys

import pytest

from undrift.model.errors import InputError
from undrift.model.limits import MAX_FILE_BYTES, MAX_NESTING
from undrift.model.yaml.reader import read_one
from undrift.model.yaml.writer import dump

CAPPED = """
import resource, sys
from undrift.model.errors import InputError
from undrift.model.manifest_files import read_files
resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20))
try:
    print(len(read_files(sys.argv[1:])[0]), "read")
except InputError as error:
    print(error)
"""
HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: x}\n"


def read_capped(path):
    done = subprocess.run([sys.executable, "-c", CAPPED, path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def doubling(seed, steps=40):
    rows = (f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, steps))
    return f"a0: &a0 {seed}\n{''.join(rows)}"


TOO_MUCH = {
    "aliases": (doubling("[x, x]"), "aliases expand"),
    "aliases of long text": (doubling("x" * 100_000), "aliases expand"),
    "aliases over many documents": (f"---\n{HEAD}".join([doubling("x", 15)] * 40), "aliases"),
    "brackets": ("v: " + "[" * 500_000, "nested"),
    "braces": ("v: " + "{a: " * 200_000, "nested"),
    "dashes": ("v:\n" + "- " * 200_000 + "a", "nested"),
    "explicit keys": ("v:\n " + "? " * 200_000 + "a", "used as a key"),
    "indentation": ("".join(f"{' ' * i}a:\n" for i in range(3000)), "nested"),
    "merges": ("v: " + "{<<: " * 5000, "nested"),
    "depth from aliases": (f"v: &a {'[' * 150}{']' * 150}\nw: {'[' * 150}*a{']' * 150}", "nested"),
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_refused(case, tmp_path):
    body, cause = TOO_MUCH[case]
    (tmp_path / "in.yaml").write_text(HEAD + body)
    assert cause in read_capped(tmp_path / "in.yaml")


def test_a_file_that_is_too_large_is_not_read(tmp_path):
    with (tmp_path / "in.yaml").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    assert "which is the limit" in read_capped(tmp_path / "in.yaml")


def test_large_objects_are_read(tmp_path):
    env = [{"name": f"V{i}", "value": str(i)} for i in range(5000)]
    body = dump({"data": {"line": "x" * 2**20, "digits": "1" * 2**20, "text": "a: 1\n" * 200_000}})
    (tmp_path / "in.yaml").write_text(f"{HEAD}{body}---\n{HEAD}{dump({'env': env})}")
    assert read_capped(tmp_path / "in.yaml") == "2 read\n"


@pytest.mark.parametrize("opening", ['{"a":', "{a: "])
def test_nesting_up_to_the_limit(opening):
    def nested(depth):
        return opening * depth + "1" + "}" * depth

    value = read_one(nested(MAX_NESTING), "in")
    assert read_one(dump(value), "in") == value
    for depth in (MAX_NESTING + 1, 100_000):
        with pytest.raises(InputError, match="nested more than"):
            read_one(nested(depth), "in")
