"""Rewrites schema.json and defaults.json in src/undrift/compare/data."""

import json

import msgspec

from scripts.derive_tables.decoder import decoder
from scripts.derive_tables.facts import derive_facts
from scripts.derive_tables.served import served_schema
from tests.support.plane import control_plane
from tests.support.tools import KUBERNETES, put_tools_on_path
from undrift.compare.defaults import FACTS_FILE
from undrift.compare.schema import BUILTIN_VERSION, SCHEMA_FILE


def layout(value, depth):
    """JSON with one entry a line down to `depth`, so that a new release gives a readable diff."""
    if not depth:
        return json.dumps(value, separators=(",", ":"))
    if isinstance(value, list):
        return "[\n" + ",\n".join(layout(item, 0) for item in value) + "\n]"
    lines = (f"{json.dumps(key)}:{layout(value[key], depth - 1)}" for key in sorted(value))
    return "{\n" + ",\n".join(lines) + "\n}"


def main():
    if KUBERNETES != BUILTIN_VERSION:
        raise SystemExit(f"the server is {KUBERNETES}, but BUILTIN_VERSION is {BUILTIN_VERSION}")
    put_tools_on_path()
    with control_plane(controllers=False) as plane, decoder(plane) as server:
        schema = served_schema(server.api)
        SCHEMA_FILE.write_text(layout(schema, 2) + "\n")
        facts, unsettled = derive_facts(server, schema)
    if unsettled:
        raise SystemExit(f"these defaults depend on their place, and need a rule: {unsettled}")
    FACTS_FILE.write_text(layout(msgspec.to_builtins(facts), 1) + "\n")
    print(f"{len(schema['resources'])} kinds, {len(schema['types'])} types")


main()
