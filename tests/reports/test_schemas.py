import json

import msgspec
import pytest
import yaml
from jsonschema import Draft202012Validator

from scripts.write_schemas import FOLDER, schemas
from tests.reports.scans import outcome
from tests.support.samples import config_map, deployment
from undrift.demo.recording import demo_scan
from undrift.model.errors import InputError
from undrift.model.policy import Policy
from undrift.model.policy_file import parse_policy
from undrift.model.report import AppReport, Failure
from undrift.report.baseline import Baseline


def validator(name):
    schema = json.loads(schemas()[f"{name}.schema.json"])
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_the_published_schemas_are_current():
    published = {file.name: file.read_text() for file in FOLDER.glob("*.json")}
    assert published == schemas(), "run python -m scripts.write_schemas"


def test_real_reports_validate_and_other_json_does_not():
    demo = msgspec.json.encode(demo_scan(explain=True).report)
    troubled = outcome(
        [config_map("lost"), deployment()],
        [config_map()],
        Baseline(demo, "b.json"),
        errors=(Failure(message="no helm"),),
        apps=(AppReport(name="shop", type="application"),),
    )
    check = validator("report")
    check.validate(json.loads(demo))
    check.validate({**json.loads(msgspec.json.encode(troubled.for_json())), "later": 1})
    assert not check.is_valid({})
    assert not check.is_valid(json.loads(demo.replace(b'"Drifted"', b'"Fine"')))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "ignoreDifferences:",
        "ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]",
        "ignoreDifferences: [{group: apps}]",
        "ignoreDiferences: []",
        "controllers: [{name: a, managers: [a], kinds: [A], paths: [spec], writes: any}]",
        "controllers: [{name: a, managers: [a], kinds: [A], paths: [spec], writes: all}]",
        "holds: {maxDuration: 1h30m}",
        "holds: {maxDuration: 0}",
        "holds: {maxDuration: 5}",
        "holds: {maxDuration: P7D}",
        "argocd: {cacheMegabytes: -1}",
    ],
)
def test_the_policy_schema_agrees_with_the_reader(text):
    try:
        readable = bool(parse_policy(text, "policy.yaml"))
    except InputError:
        readable = False
    assert validator("policy").is_valid(yaml.safe_load(text)) == readable


def test_the_defaults_in_the_policy_schema_read_as_the_default_policy():
    schema = validator("policy").schema

    def defaults(section):
        for name, field in section["properties"].items():
            reference = field["anyOf"][0].get("$ref", "").rpartition("/")[2]
            value = (
                dict(defaults(schema["$defs"][reference])) if reference else field.get("default")
            )
            yield name, value

    spelt = dict(defaults(schema))
    assert spelt["holds"]["maxDuration"] == "7d"
    assert parse_policy(json.dumps(spelt), "policy.json") == Policy()
