"""After any adopted edit of plain YAML, diff is clean and the untouched lines are unchanged."""

import codecs
import copy
import json
import random

import pytest

from tests.adopt.styles import Writer
from tests.adopt.support import (
    adopted,
    config_map,
    deployment,
    findings,
    pod_of,
    request_for,
    variables,
)
from undrift.model.paths import ABSENT, value_at, with_value

TEXTS = [
    "yes",
    "0644",
    "1e3",
    "null",
    "a: b",
    "x # y",
    "it's",
    "é😀",
    " pad ",
    "a\nb\n",
    "[1, 2]",
    "plain",
    "~",
]
POD = ("spec", "template", "spec")
APP = (*POD, "containers", 0)
ENCODINGS = [(b"", "utf-8")] * 4 + [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")]


def workload():
    web = deployment(
        args=["--level=info", "serve", "now"],
        env=variables(A="one", B="line\nline two\n", C="three"),
        ports=[{"containerPort": 80}, {"containerPort": 53, "protocol": "UDP"}],
        resources={"limits": {"cpu": 0.5, "memory": "1Gi"}},
        imagePullPolicy="Always",
    )
    web["metadata"]["annotations"] = {"team": "shop", "note": "x"}
    pod_of(web)["tolerations"] = [{"key": "a", "operator": "Exists"}]
    return web


def edits(rng):
    """Each is a path and its new value, or a list's path and a function of that list."""
    text = rng.choice(TEXTS)
    at = rng.randrange(4)
    return [
        (("spec", "replicas"), rng.choice([0, 1, 7])),
        (("spec", "paused"), True),
        (("metadata", "annotations", rng.choice(["team", "a.b/c"])), text),
        (("metadata", "annotations", "note"), ABSENT),
        (("metadata", "labels", "tier"), rng.choice(["on", "1", "db"])),
        ((*APP, "image"), rng.choice(["web:2.0", "web:latest"])),
        ((*APP, "imagePullPolicy"), "IfNotPresent"),
        ((*APP, "args"), lambda items: [*items[:at], text, *items[at + rng.randrange(2) :]]),
        ((*APP, "env"), lambda items: [*items[:at], *variables(NEW=text), *items[at:]]),
        ((*APP, "env"), lambda items: items[:at] + items[at + 1 :]),
        ((*APP, "env"), lambda items: items[::-1]),
        ((*APP, "env", at % 3, "value"), text),
        ((*APP, "ports", 0, "name"), "http"),
        ((*APP, "ports"), lambda items: [*items, {"containerPort": 81, "protocol": "TCP"}]),
        ((*APP, "resources"), ABSENT),
        ((*APP, "resources", "requests"), {"cpu": "100m"}),
        ((*POD, "tolerations"), rng.choice([ABSENT, lambda items: [*items, {"key": text}]])),
        ((*POD, "containers"), lambda items: [*items, {"name": "side", "image": "side:1"}]),
    ]


def may_change(line_path, paths):
    """A line may if it holds an edited node, lies in one, or opens one that is gone or emptied."""
    if line_path is None:
        return False
    if line_path[-1] == "":
        return any(line_path[: len(path)] == path for path in paths)
    return any(line_path[: len(p)] == p or p[: len(line_path)] == line_path for p in paths)


def is_subsequence(few, many):
    rest = iter(many)
    return all(line in rest for line in few)


def edited(rng, web):
    live, paths = copy.deepcopy(web), []
    for path, change in rng.sample(edits(rng), rng.randint(1, 3)):
        if not any(path[: len(p)] == p or p[: len(path)] == path for p in paths):
            value = change(value_at(live, path)) if callable(change) else change
            live = with_value(live, path, value)
            paths.append(path)
    return live, paths


@pytest.mark.parametrize("seed", range(200))
def test_yaml_in_any_style(seed, tmp_path):
    rng = random.Random(seed)
    web, other = workload(), config_map(text="a\nb\n", mode="yes")
    live, paths = edited(rng, web)
    documents = [
        Writer(rng).document(web),
        [(line, None) for line, _ in Writer(rng).document(other)],
    ]
    rng.shuffle(documents)
    lines = [*documents[0], ("---", None), *documents[1]]
    newline, (mark, encoding) = rng.choice(["\n", "\n", "\r\n"]), rng.choice(ENCODINGS)
    ending = rng.choice([newline, newline, ""])
    file = tmp_path / "git.yaml"
    file.write_bytes(mark + (newline.join(line for line, _ in lines) + ending).encode(encoding))
    request = request_for(tmp_path, [live, other], files=(str(file),))

    assert adopted(request).refused == ()

    assert findings(request) == []
    data = file.read_bytes()
    text = data.removeprefix(mark).decode(encoding)
    assert data.startswith(mark)
    assert text.endswith("\n") == bool(ending)
    # A comment or blank line within a removed block goes with it.
    removed = [p for p in paths if value_at(live, p) is ABSENT or p[-1] == "env"]
    kept = []
    for n, (line, path) in enumerate(lines):
        below = next((p for _, p in lines[n:] if p), ())
        inside = path is None and any(below[: len(p)] == p for p in removed)
        kept += [] if inside or may_change(path, paths) else [line]
    assert is_subsequence(kept, text.split(newline))
    assert "terminationMessagePath" not in text
    assert "TCP" not in text


@pytest.mark.parametrize("seed", range(40))
def test_json_stays_json_with_its_indentation(seed, tmp_path):
    rng = random.Random(seed)
    live, _ = edited(rng, workload())
    layout = rng.choice([{"indent": 2}, {"indent": "\t"}, {}, {"separators": (",", ":")}])
    file = tmp_path / "git.json"
    file.write_text(json.dumps(workload(), ensure_ascii=False, **layout))
    request = request_for(tmp_path, [live], files=(str(file),))

    assert adopted(request).refused == ()

    assert findings(request) == []
    text = file.read_text()
    assert text == json.dumps(json.loads(text), ensure_ascii=False, **layout)
