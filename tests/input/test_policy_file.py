import re
from datetime import timedelta
from pathlib import Path

import jsonschema
import msgspec
import pytest

from undrift.adopt.policy import add_ignore_rules
from undrift.model import policy_file
from undrift.model.errors import InputError
from undrift.model.policy import Duration, IgnoreRule, Policy, Section
from undrift.model.policy_file import load_policy, parse_policy

RULE = "ignoreDifferences:\n- kind: Deployment\n"


def test_a_rule_from_argo_cd_works_unchanged():
    text = """
    ignoreDifferences:
      - group: "*"
        kind: Deployment
        name: web
        namespace:
        jsonPointers: [/metadata/labels/a~1b]
        jqPathExpressions:
          - .spec.template.spec.initContainers[]? | select(.name == "injected")
        managedFieldsManagers: [kube-controller-manager]
    """
    assert parse_policy(text, "in").ignore_differences == (
        IgnoreRule(
            group="*",
            kind="Deployment",
            name="web",
            json_pointers=("/metadata/labels/a~1b",),
            jq_path_expressions=(
                '.spec.template.spec.initContainers[]? | select(.name == "injected")',
            ),
            managed_fields_managers=("kube-controller-manager",),
        ),
    )


@pytest.mark.parametrize("text", ["", "# a\n---\n", "ignoreDifferences:\nmanagers:\n  people:\n"])
def test_empty_sections_are_the_default(text):
    assert parse_policy(text, "in") == Policy()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nignore_difference: []", 'in:2: unknown key "ignore_difference": did you mean "ignoreD'),
        (
            f"{RULE}  jsonPointer: []",
            'in:3: unknown key "jsonPointer" in ignoreDifferences[0]: did',
        ),
        ("managers:\n  xyz: 1", 'in:2: unknown key "xyz" in managers: use one of people, deploy'),
        (f"{RULE}- group: apps", "in:3: ignoreDifferences[1].kind is missing"),
        (f"{RULE}  name: 12", "in:3: ignoreDifferences[0].name must be a string, not a number"),
        (f"{RULE}  jsonPointers: /a", "in:3: ignoreDifferences[0].jsonPointers must be a list"),
        (
            f"{RULE}  jsonPointers:\n  - /a\n  - b",
            "in:5: ignoreDifferences[0].jsonPointers[1] must",
        ),
        (f"{RULE}  jqPathExpressions:\n  - .a[", "in:4: ignoreDifferences[0].jqPathExpressions[0]"),
        ("controllers:\n- {name: a, managers: [], kinds: [], paths: [], writes: all}", "in:2: con"),
        (
            "argocd:\n  cacheMegabytes: -1",
            "in:2: argocd.cacheMegabytes: expected a whole number >=",
        ),
        ("holds: {}\nholds: {}", "in:2: holds is written twice"),
        ("holds: {}\n" + RULE + RULE + "holds: {}", "in:6: holds is written twice"),
        (RULE + RULE + "  nmae: a", 'in:5: unknown key "nmae"'),
        (f"{RULE}---\nholds: {{}}", "in:4: a second document"),
        ("- kind: A", "in:1: the policy must be a map, not a list"),
    ],
)
def test_a_mistake_names_its_key_and_line(text, message):
    with pytest.raises(InputError, match=f"^{re.escape(message)}"):
        parse_policy(text.encode("utf-16"), "in")


class Timed(Section, frozen=True):
    every: Duration = timedelta(seconds=5)
    by_kind: dict[str, Duration] | None = None


def test_durations_in_any_section(monkeypatch):
    monkeypatch.setattr(policy_file, "Policy", Timed)
    timed = parse_policy("every: 1h30m\nbyKind: {a: 7d}", "in")
    assert timed == Timed(timedelta(minutes=90), {"a": timedelta(days=7)})
    with pytest.raises(InputError, match='in:2: every: "5" is not a duration'):
        parse_policy("\nevery: 5", "in")
    editor = jsonschema.Draft202012Validator(msgspec.json.schema(Timed))
    assert editor.is_valid({"every": "1h30m"})
    assert not editor.is_valid({"every": "soon"})


def test_which_file_is_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("undrift.yaml").write_text("apiVersion: v1\nkind: Namespace")
    assert load_policy(None) == Policy()
    with pytest.raises(InputError, match=r"cannot read other\.yaml: no such file"):
        load_policy("other.yaml")
    for near_miss in ("undrift.yaml", ".undrift.yml"):
        Path(near_miss).write_text(RULE)
        with pytest.raises(InputError, match=f"^{near_miss} is not read as the policy: rename"):
            load_policy(None)
    Path(".undrift.yaml").write_text(RULE)
    assert load_policy(None) == load_policy(".undrift.yml") != Policy()


@pytest.mark.parametrize(
    ("before", "kinds"),
    [
        ("", []),
        ("{}\n", []),
        ("---\nignoreDifferences: []\n", []),
        ('# JSON\n{\n "ignoreDifferences": [{"kind": "A"}]\n}\n', ["A"]),
        ("ignoreDifferences:\r\n    - kind: A\r\nholds: {maxDuration: 1h}\r\n", ["A"]),
        ("reveal: {managers: [&a A]}\nignoreDifferences:\n- kind: *a\n", ["A"]),
    ],
)
def test_rules_can_be_pasted_or_added_at_the_end_of_any_policy(before, kinds, tmp_path):
    file = tmp_path / "policy.yaml"
    file.write_text(before + "ignoreDifferences:\n- kind: B\nignoreDifferences:\n- kind: C\n")
    policy = add_ignore_rules(str(file), [{"kind": "D"}])
    assert [rule.kind for rule in policy.ignore_differences] == [*kinds, "B", "C", "D"]
    assert policy == load_policy(str(file))
    assert policy.holds == parse_policy(before, "in").holds
