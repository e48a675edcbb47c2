"""The pure parts of a build. The histories prove the same code by real Flux's digest."""

import pytest

from tests.support.repos import write_files
from undrift.fetch.checkout import Checkout
from undrift.fetch.credentials import FixedKeyring
from undrift.fetch.fetcher import Fetcher, Remote
from undrift.fetch.store import Store
from undrift.model.errors import RenderError
from undrift.model.policy import ArgoCD
from undrift.model.yaml.reader import read_one
from undrift.sources.flux.building.artifact import checkout_from, inside
from undrift.sources.flux.building.envsubst import substitute
from undrift.sources.flux.building.generator import with_overrides
from undrift.sources.flux.building.ignore import IgnoreRules
from undrift.sources.flux.building.variables import Variables
from undrift.sources.flux.objects import Overrides
from undrift.sources.flux.repositories import Artifact

VARIABLES = {"a": "north", "empty": "", "path": "a/b/c.tar.gz", "n": "2"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$a ${a} $${a} $$${a} $$ $", "$a north ${a} $north $ $"),
        ("${x:=1} ${x:-2} ${x=3} ${empty:=4} ${a:=5} ${x:=}", "1 2 3 4 north "),
        ("${a:+other} ${x:?unset}", "north unset"),
        ("${x:=${a}-${y:=${n}}.}", "north-2."),
        ("${a^} ${a^^} ${a,} ${#a}", "North NORTH north 5"),
        ("${a:1} ${a:1:2} ${a:9} ${a:${n}:9} ${a:one}", "orth or  rth north"),
        ("${path#*/} ${path##*/} ${path%.*} ${path%%.*}", "b/c.tar.gz c.tar.gz a/b/c.tar a/b/c"),
        (r"${path/\//-} ${path//\//-} ${path//a/}", "a-b/c.tar.gz a-b-c.tar.gz /b/c.tr.gz"),
        ("${a/#no/N} ${a/%th/T} ${a/#th/T} ${a#[^a-m]}", "Nrth norT north orth"),
    ],
)
def test_variables_are_substituted_as_flux_does(text, expected):
    assert substitute(text, VARIABLES) == (expected, set())


@pytest.mark.parametrize("text", ["${a", "${}", "${a.b}", "${a-b}", "${a/b}", "${x:=" * 999])
def test_a_malformed_variable_fails_the_build(text):
    with pytest.raises(RenderError):
        substitute(text, VARIABLES)


def test_an_unset_variable_is_empty_and_is_reported():
    assert substitute("a${x}b${y^^}${z:=c}", VARIABLES) == ("abc", {"x", "y"})


def test_the_places_of_variables_are_known_and_an_error_quotes_none():
    text = "kind: A\nmetadata: {}\nspec:\n  keys:\n    ${a}: x\n  list:\n  - $${a}\n  - ${s}\n"
    variables = Variables({"a": "1", "s": "true"}, frozenset("s"), always=False)
    done = variables.apply(text, read_one(text, ""))
    assert done.manifest["spec"] == {"keys": {"1": "x"}, "list": ["${a}", True]}
    assert done.variables == (("spec", "keys"), ("spec", "list", 1))
    assert done.sensitive == (("spec", "list", 1),)
    assert Variables({}, frozenset(), always=False).apply(text, read_one(text, "")).text == text
    with pytest.raises(RenderError, match="no longer YAML") as failure:
        Variables({"a": "1", "s": "{canary"}, frozenset("s"), False).apply(text, read_one(text, ""))
    assert "canary" not in str(failure.value)


@pytest.mark.parametrize(
    ("files", "extra", "kept", "dropped"),
    [
        ({}, "", "a.yaml b/c.txt", "a/b.png .github/ci.yaml x/.sops.yaml .gitignore"),
        ({}, "*.md", "a/b.png .github/ci.yaml", "x/y.md .gitignore"),
        ({}, "/*\n!/deploy\n/deploy/**/*.md", "deploy/a/b.yaml", "a.yaml deploy/a/b.md"),
        ({}, "tmp/\n# a.yaml\na/*.yaml", "tmp a.yaml b/a/x.yaml", "x/tmp/y a/x.yaml"),
        ({(): "*.yaml", ("a",): "!b.yaml\n/c"}, "", "a/x/b.yaml c a/x/c", "b.yaml a/c"),
        ({("a",): "!b.yaml"}, "b.yaml", "c.yaml", "a/b.yaml"),
    ],
)
def test_ignore_rules(files, extra, kept, dropped):
    rules, names = IgnoreRules(files, extra), f"{kept} {dropped}".split()
    assert [name for name in names if rules.ignores(tuple(name.split("/")))] == dropped.split()


def test_an_artifact_has_no_symlink_and_only_the_sparse_folders(tmp_path):
    files = {"apps/a.yaml": "a", "apps/link.yaml": tmp_path / "b.yaml", "b.yaml": "b"}
    write_files(tmp_path, files)
    artifact = Artifact(remote=Remote("git", "https://example.com/a"), sparse=("./apps",))
    store = Store(ArgoCD())
    with Fetcher(store, FixedKeyring()) as fetcher:
        made = checkout_from(Checkout(tmp_path), artifact, fetcher)
        assert [made.name(file) for file in made.files(made.root)] == ["apps/a.yaml"]
    store.close()
    assert [inside(path) for path in ("", "./", "/a/", "../../a")] == [".", ".", "a", "a"]


def test_overrides_replace_append_or_merge(tmp_path):
    write_files(tmp_path, {"kustomization.yaml": "{}"})
    own = {
        "resources": ["a.yaml"],
        "namePrefix": "own-",
        "nameSuffix": "-own",
        "patches": [{"path": "p.yaml"}],
        "images": [{"name": "a", "newName": "m/a", "digest": "sha256:1"}],
    }
    images = ({"name": "a", "newTag": "2"}, {"name": "b", "newName": "m/b"})
    given = Overrides(name_prefix="eu-", patches=({"patch": "x"},), images=images)
    assert with_overrides(own, tmp_path, given) == {
        "resources": ["a.yaml"],
        "nameprefix": "eu-",
        "namesuffix": "-own",
        "patches": [{"path": "p.yaml"}, {"patch": "x"}],
        "images": [{"name": "a", "newName": "m/a", "newTag": "2"}, images[1]],
    }
