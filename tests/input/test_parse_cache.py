"""A large tree of manifests reads the same from the cache, and from a second process, as anew."""

import io
import json
import os
import random
import sys
from functools import partial
from pathlib import Path

import pytest
import ryaml

import undrift
from tests.input.generators import yaml_map
from undrift.model import memo
from undrift.model.errors import InputError
from undrift.model.folders import cache_dir
from undrift.model.manifest_files import read_files
from undrift.model.manifests import read_manifests
from undrift.model.yaml.reader import read_documents, read_one
from undrift.sources.files import parse_cache, parse_worker

FILES = 100
PADDING = "#" * 8_000 + "\n"


def manifest(name, body="data: {colour: blue}\n", kind="ConfigMap"):
    return f"{PADDING}apiVersion: v1\nkind: {kind}\nmetadata:\n  name: {name}\n{body}"


@pytest.fixture
def tree(tmp_path):
    for n in range(FILES):
        (tmp_path / f"{n:03}.yaml").write_text(manifest(f"map-{n}"))
    return tmp_path


@pytest.fixture
def parsed(monkeypatch):
    """The names of the files that this process has parsed."""
    names = []

    def spy(data, name):
        names.append(Path(name).name)
        return read_documents(data, name)

    monkeypatch.setattr(parse_cache, "read_documents", spy)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    return names


def exactly(objects):
    """`repr` tells 1 from 1.0 and from True, and shows the order of keys."""
    return repr(objects)


def read(*paths):
    names = list(map(str, paths))
    return exactly(read_files(names, partial(parse_cache.ParseCache, names))[0])


def read_without_cache(tree):
    files = sorted(tree.glob("*.yaml"))
    return exactly([obj for file in files for obj in read_manifests(file.read_bytes(), str(file))])


def cached_bytes():
    return b"".join(path.read_bytes() for path in cache_dir().rglob("*") if path.is_file())


def test_any_yaml_reads_alike_from_the_worker_and_from_the_cache(tmp_path, parsed):
    rng, count = random.Random(19), 0
    while count < FILES:
        text = manifest(f"map-{count}", "spec:\n" + yaml_map(rng, indent="  ") + "\n")
        try:
            read_manifests(text, "")
        except InputError:
            continue
        (tmp_path / f"{count:03}.yaml").write_text(text)
        count += 1
    expected = read_without_cache(tmp_path)

    assert read(tmp_path) == expected
    first, parsed[:] = len(parsed), []
    assert read(tmp_path) == expected
    assert len(parsed) < first < FILES


def test_a_changed_file_is_read_again_whatever_its_size_and_time(tree, parsed):
    read(tree)
    file = tree / "090.yaml"
    before = file.stat()
    file.write_text(file.read_text().replace("blue", "pink"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    parsed.clear()

    assert read(tree) == read_without_cache(tree)
    assert "090.yaml" in parsed
    assert "091.yaml" not in parsed


def test_a_key_written_twice_is_warned_of_in_every_run(tree):
    (tree / "095.yaml").write_text(manifest("twice", "data:\n  a: b\n  a: c\n"))
    for _ in range(2):
        assert "data.a is written twice" in read(tree)


def test_a_fault_among_the_workers_files_is_reported_as_usual(tree, parsed):
    (tree / "098.yaml").write_text(manifest("broken", "data: [\n"))
    with pytest.raises(InputError, match=r"098\.yaml:\d+: "):
        read(tree)


def test_a_worker_that_fails_costs_only_time(tree, parsed, monkeypatch):
    monkeypatch.setattr(parse_worker, "_COMMAND", (sys.executable, "-c", "print('nonsense')"))
    assert read(tree) == read_without_cache(tree)
    assert len(parsed) == FILES


@pytest.mark.parametrize("number", [20, 99], ids=["parsed here", "parsed by the worker"])
@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("Secret", "stringData: {key: hunter2-hunter2}\n"),
        ("SecretList", "items: [{metadata: {name: a}, stringData: {key: hunter2-hunter2}}]\n"),
        ("Bundle", "spec: {object: {kind: Secret, stringData: {key: hunter2-hunter2}}}\n"),
        ("secret", "data: {key: hunter2-hunter2}\n"),
        ("SopsSecret", "spec: {secretTemplates: [{stringData: {key: hunter2-hunter2}}]}\n"),
        ("ConfigMap", 'data: {a.yaml: "kind: Secret\\ndata: {key: hunter2-hunter2}"}\n'),
        ("ConfigMap", """data: {a.json: '{"kind": "Secret", "data": {"key": "hunter2"}}'}\n"""),
        ("ConfigMap", "data: {tls.key: '-----BEGIN EC PRIVATE KEY----- hunter2'}\n"),
    ],
)
def test_no_secret_is_copied_into_the_cache(tree, number, kind, body):
    (tree / f"{number:03}.yaml").write_text(manifest("db", body, kind))
    assert "hunter2" in read(tree)
    assert b"map-50" in cached_bytes()
    assert b"hunter2" not in cached_bytes()


@pytest.mark.parametrize("number", [20, 99], ids=["parsed here", "parsed by the worker"])
@pytest.mark.parametrize(
    "text",
    [
        "postgresql: {auth: {postgres: hunter2}}\n",
        '{"type": "service_account", "client_secret": "hunter2"}\n',
        "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nmetadata: {name: a}\n"
        "secretGenerator: [{name: db, literals: [key=hunter2]}]\n",
    ],
    ids=["Helm values", "a cloud key", "a kustomization"],
)
def test_a_file_that_is_skipped_is_not_copied_into_the_cache(tree, number, text):
    (tree / f"{number:03}.yaml").write_text(text)
    assert "hunter2" not in read(tree)
    assert b"map-50" in cached_bytes()
    assert b"hunter2" not in cached_bytes()


def test_standard_input_is_not_kept(tree, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(manifest("decrypted").encode())))
    assert "decrypted" in read(tree, "-")
    assert b"map-50" in cached_bytes()
    assert b"decrypted" not in cached_bytes()


def test_a_small_run_leaves_nothing_on_disk(tree):
    read(tree / "000.yaml")
    assert not cache_dir().exists()


def test_a_damaged_cache_is_passed_over(tree):
    expected = read(tree)
    [file] = (cache_dir() / "memos").iterdir()
    file.write_bytes(file.read_bytes().replace(b"blue", b"pink"))
    assert read(tree) == expected


def test_a_cache_that_cannot_be_written_is_no_error(tree, monkeypatch):
    monkeypatch.setenv("UNDRIFT_CACHE_DIR", str(tree / "000.yaml" / "cache"))
    assert read(tree) == read_without_cache(tree)


def test_results_of_other_code_are_dropped(monkeypatch):
    kept = memo.Memo("name")
    kept.put(b"key", b"result")
    kept.save()
    assert memo.Memo("name").get(b"key") == b"result"
    monkeypatch.setattr(memo, "_code_digest", lambda: b"an upgrade")
    assert memo.Memo("name").get(b"key") is None


def test_the_cache_keeps_only_what_the_last_run_used_and_only_so_many_files():
    for key in (b"old", b"new"):
        kept = memo.Memo("name")
        kept.put(key, b"")
        kept.save()
    assert (memo.Memo("name").get(b"old"), memo.Memo("name").get(b"new")) == (None, b"")
    for n in range(70):
        kept = memo.Memo(n)
        kept.put(b"key", b"")
        kept.save()
    assert len(list((cache_dir() / "memos").iterdir())) == 64


def test_each_shipped_table_reads_the_same_without_the_checks_for_users_yaml():
    root = Path(undrift.__file__).parent
    tables = [path for package in ("compare", "scan") for path in (root / package).rglob("*.yaml")]
    assert len(tables) >= 9
    for path in tables:
        checked, quick = read_one(path.read_bytes(), path.name), ryaml.loads(path.read_text())
        assert json.dumps(quick) == json.dumps(checked), path
