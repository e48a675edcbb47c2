import io
import os
from pathlib import Path

import pytest

from undrift.model.errors import InputError
from undrift.model.manifest_files import locate, read_files
from undrift.model.objects import Origin


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def manifest(name):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n"


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def files_read(*paths):
    return [desired.origin.file for desired in read_files(paths)[0]]


def test_folders_are_read_in_order_and_each_file_once():
    for name in ["d/b.yml", "d/a/z.yaml", "d/c.YAML", "d/.git/x.yaml", "d/x.txt", "d/._b.yml"]:
        write(name, manifest("a"))
    Path("d/a/loop").symlink_to("..")
    Path("d/self").symlink_to("self")
    Path("d/link.yaml").symlink_to("b.yml")
    assert files_read("d/", "d/b.yml", "d/a") == ["d/a/z.yaml", "d/b.yml", "d/c.YAML"]


def test_standard_input_and_pipes(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(manifest("a").encode())))
    reading, writing = os.pipe()
    with os.fdopen(reading), os.fdopen(writing, "w") as sink:
        sink.write(manifest("b"))
        sink.close()
        pipe = f"/dev/fd/{reading}"
        assert files_read("-", pipe, "-") == ["<stdin>", pipe]
        assert locate(Origin(pipe, 1), ("kind",)) == Origin(pipe, 1)


NO_MANIFESTS = {
    "values.yaml": "kind: DaemonSet\nimage: {tag: 1}",
    "values-prod.yaml": "host: {{ .host }}\nextra:\n- apiVersion: v1",
    "Chart.yaml": "apiVersion: v2\nname: web",
    "kustomization.yaml": "resources: [a.yaml]",
    "component.yaml": "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component",
    "skaffold.yaml": "apiVersion: skaffold/v4\nkind: Config",
    ".undrift.yaml": "ignoreDifferences:\n- kind: Secret",
    "package.json": '{"name": "web"}',
    "tsconfig.json": '{\n// comment: a: b\n"a": 1}',
    ".gitlab-ci.yml": "build:\n  script: !reference [.a, b]",
    "patch.yaml": "- {op: remove, path: /spec}",
    "empty.yaml": "# nothing yet",
}


@pytest.mark.parametrize("name", NO_MANIFESTS)
def test_what_is_no_manifest_is_skipped_in_a_folder_but_refused_by_name(name):
    write("a.yaml", manifest("a"))
    write(name, NO_MANIFESTS[name])
    objects, [note] = read_files(["."])
    assert len(objects) == 1
    assert note.startswith(f"skipped {name}: ")
    with pytest.raises(InputError, match=name):
        read_files([name])


@pytest.mark.parametrize(
    "content",
    [
        manifest("a").replace("  ", "\t"),
        manifest("a").replace("apiVersion: v1\n", ""),
        manifest("a").replace("apiVersion", "apiversion").replace("kind", "Kind"),
        manifest("a").replace(": ", ":").replace("metadata:", ""),
        manifest("a").replace(": ", ":\xa0"),
        manifest("{{ .Release.Name }}"),
        manifest("ü").encode("latin-1"),
        manifest("a").encode("utf-16-be"),
        manifest("a") + "---\nreplicas: 3",
        "metadata: {name: a}\nspec: {}",
        "apiVersion: apps/v1",
        '{"apiVersion": "v1", "kind": "ConfigMap", "meta',
        '[{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}]',
        "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
    ],
)
def test_a_broken_manifest_is_never_skipped(content):
    write("a.yaml", manifest("a"))
    write("b.yaml", content)
    with pytest.raises(InputError, match=r"^b\.yaml:\d+: "):
        read_files(["."])


def test_what_cannot_be_read_is_an_error():
    write("a.yaml", manifest("a"))
    with pytest.raises(InputError, match=r"cannot read b\.yaml: no such file"):
        read_files(["b.yaml"])
    Path("b.yaml").symlink_to("gone")
    with pytest.raises(InputError, match=r"cannot read b\.yaml: no such file"):
        read_files(["."])
    Path("b.yaml").unlink()
    os.mkfifo("b.yaml")
    with pytest.raises(InputError, match=r"b\.yaml: it is not a regular file"):
        read_files(["."])


def test_an_empty_argument_is_not_the_current_folder():
    write("a.yaml", manifest("a"))
    with pytest.raises(InputError, match="empty name"):
        read_files([""])


def test_nothing_to_compare():
    with pytest.raises(InputError, match="nothing to compare"):
        read_files(["."])


def test_an_empty_file_beside_others_is_noted():
    write("a.yaml", manifest("a"))
    write("b.yaml", "")
    assert read_files(["a.yaml", "b.yaml"])[1] == ["skipped b.yaml: it holds no object"]


def test_locate_follows_the_file_and_gives_up_quietly():
    origin, path = Origin("a.yaml", 1), ("metadata", "name")
    assert locate(origin, path) == origin
    write("a.yaml", manifest("a").encode("utf-16"))
    assert locate(origin, path) == Origin("a.yaml", 4)
    write("a.yaml", "a: 1\n" + manifest("a"))
    assert locate(origin, path) == Origin("a.yaml", 5)
    for elsewhere in (Origin("a.yaml"), Origin("a.yaml", 1, "abc123")):
        assert locate(elsewhere, path) == elsewhere
