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
    _allow_empty(policy)
    return {
        f"{name}.schema.json": json.dumps(schema, indent=2) + "\n"
        for name, schema in (("report", report), ("policy", policy))
    }


def _schema(struct: type, title: str) -> dict[str, Any]:
    definitions = msgspec.json.schema(struct)["$defs"]
    _spell_durations(definitions)
    top = definitions.pop(struct.__name__)
    top.pop("description", None)
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **top, "title": title, "$defs": definitions}


def _spell_durations(definitions: dict[str, Any]) -> None:
    """msgspec asks for ISO 8601, and spells defaults so, where the policy has `5s` or a bare 0."""
    for definition in definitions.values():
        for field in definition.get("properties", {}).values():
            if "$ref" in field:
                field.pop("default", None)
            for option in (field, *field.get("anyOf", ())):
                if option.get("format") == "duration":
                    del option["format"]
                    option.update(type=["string", "integer"], minimum=0, maximum=0)
                    if field.get("default"):
                        field["default"] = _spelt(msgspec.convert(field["default"], timedelta))


def _spelt(span: timedelta) -> str:
    seconds = span.total_seconds()
    whole = (f"{int(seconds // size)}{unit}" for unit, size in _UNITS if not seconds % size)
    return next(whole, f"{seconds:g}s") if seconds else "0"


def _allow_empty(policy: dict[str, Any]) -> None:
    """An empty file, or an optional key with no value, means the default."""
    policy["type"] = ["object", "null"]
    for section in (policy, *policy["$defs"].values()):
        for name, field in section.get("properties", {}).items():
            if name not in section.get("required", ()) and "anyOf" not in field:
                default = {"default": field.pop("default")} if "default" in field else {}
                section["properties"][name] = {"anyOf": [field, {"type": "null"}], **default}


if __name__ == "__main__":
    for file_name, text in schemas().items():
        (FOLDER / file_name).write_text(text, encoding="utf-8")
