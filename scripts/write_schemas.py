"""Writes the JSON Schemas in `schemas/`. Run `python -m scripts.write_schemas`."""

import json
from datetime import timedelta
from pathlib import Path
from typing import Any

import msgspec

from undrift.model.policy import Policy
from undrift.report.outcome import ReportWithBaseline

FOLDER = Path(__file__).resolve().parents[1] / "schemas"
_UNITS = (("d", 86400), ("h", 3600), ("m", 60), ("s", 1))


def schemas() -> dict[str, str]:
    """The text of each file, by its name."""
    report = _schema(ReportWithBaseline, "The output of undrift diff -o json")
    # These have defaults in the code, but no report is without them.
    report["required"] = ["version", "errors", "resources"]
    report["properties"]["version"] = {"const": 1}
    policy = _schema(Policy, "The policy of undrift, .undrift.yaml")
    _accept_what_the_reader_does(policy)
    return {
        f"{name}.schema.json": json.dumps(schema, indent=2) + "\n"
        for name, schema in (("report", report), ("policy", policy))
    }


def _schema(struct: type, title: str) -> dict[str, Any]:
    definitions = msgspec.json.schema(struct)["$defs"]
    _spell_defaults(definitions)
    top = definitions.pop(struct.__name__)
    top.pop("description", None)
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **top, "title": title, "$defs": definitions}


def _spell_defaults(definitions: dict[str, Any]) -> None:
    """msgspec spells durations in ISO 8601, which the policy refuses, in a section's too."""
    for definition in definitions.values():
        for field in definition.get("properties", {}).values():
            durations = [f for f in (field, *field.get("anyOf", ())) if "pattern" in f]
            if "$ref" in field:
                field.pop("default", None)
            elif field.get("default") and any(f.get("format") == "go-duration" for f in durations):
                field["default"] = _spelt(msgspec.convert(field["default"], timedelta))


def _spelt(span: timedelta) -> str:
    seconds = span.total_seconds()
    whole = (f"{int(seconds // size)}{unit}" for unit, size in _UNITS if not seconds % size)
    return next(whole, f"{seconds:g}s") if seconds else "0"


def _accept_what_the_reader_does(policy: dict[str, Any]) -> None:
    """An empty file or an optional key with no value means the default, and 0 is a duration."""
    policy["type"] = ["object", "null"]
    for section in (policy, *policy["$defs"].values()):
        for name, field in section.get("properties", {}).items():
            if field.get("format") == "go-duration":
                field.update(type=["string", "integer"], minimum=0, maximum=0)
            if name not in section.get("required", ()) and "anyOf" not in field:
                default = {"default": field.pop("default")} if "default" in field else {}
                section["properties"][name] = {"anyOf": [field, {"type": "null"}], **default}


if __name__ == "__main__":
    for file_name, text in schemas().items():
        (FOLDER / file_name).write_text(text, encoding="utf-8")
