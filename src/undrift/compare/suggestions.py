"""Offers the catalogue entry that would explain what an unknown controller wrote."""

import json
from collections.abc import Iterable, Iterator

from undrift.compare.attribution import is_named_like_controller
from undrift.compare.difference import Difference
from undrift.compare.findings import Drift
from undrift.compare.sides import Sides
from undrift.compare.writers import Writer, signs_in
from undrift.model.objects import Notice
from undrift.model.paths import Key, format_path

_MOST_PATHS = 20


def suggestions(sides: Sides, drifts: Iterable[Drift]) -> Iterator[Notice]:
    """One notice for each manager of a finding that looks like a controller."""
    by_manager: dict[str, list[Difference]] = {}
    for drift in drifts:
        by_machine = drift.writer in (Writer.MACHINE_ADDED, Writer.MACHINE_CHANGED)
        if by_machine and drift.finding.manager and drift.finding.actor != "person":
            by_manager.setdefault(drift.finding.manager, []).extend(drift.parts)
    for manager, parts in by_manager.items():
        signs = signs_in(sides.attribution.ownership, sides.context.policy)
        if manager in signs or is_named_like_controller(manager, sides.context.policy):
            yield Notice(
                "controller",
                f"{manager} looks like a controller. If this is its job, add to `controllers` "
                f"in .undrift.yaml: - {_entry(sides, manager, parts)}",
            )


def _entry(sides: Sides, manager: str, parts: list[Difference]) -> str:
    """Writes the entry as JSON, which is valid YAML on one line whatever the names hold."""
    ref = sides.ref
    entry = {
        "name": manager,
        "managers": [_literal(manager)],
        "kinds": [f"{ref.group}/{ref.kind}"],
        "names": [_literal(ref.name)],
        "paths": list(dict.fromkeys(map(_pattern, parts)))[:_MOST_PATHS],
        "writes": "any" if any(map(sides.declares, parts)) else "add",
        "whenWiped": False,
    }
    return json.dumps(entry)


def _pattern(part: Difference) -> str:
    """Writes a part's path as a pattern. List items are picked by name, as indexes may move."""
    steps = list(part.path)
    for at, item in enumerate(part.trail):
        if isinstance(item, dict) and isinstance(steps[at], int):
            steps[at] = Key.of(item, ("name",)) if "name" in item else Key((("*", "*"),))
    return format_path(tuple(steps)).replace("[*=*]", "[*]")


def _literal(name: str) -> str:
    return "".join(f"[{letter}]" if letter in "*?[" else letter for letter in name)
