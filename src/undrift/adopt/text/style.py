"""Writes new values in the manner of the text around them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from undrift.adopt.text.lines import column, margin, opens_line
from undrift.adopt.text.tree import Node
from undrift.model.yaml.writer import dump

_FLOW_SIGNS = re.compile(r"[,\[\]{}?:]")


class Style(Struct, frozen=True, kw_only=True):
    """How one document is laid out."""

    newline: str = "\n"
    json: bool = False
    # One level of indentation. It is empty in JSON that is all on one line.
    step: str = "  "
    # How far a list's dashes stand in from their key.
    dash: int = 0
    # After a comma or colon within brackets.
    gap: str = " "
    # Whether text of several lines may be written as a block.
    blocks: bool = True

    def scalar(self, value: Any, quote: str = "", *, flow: bool = False) -> str:
        """Writes a value on one line. A string keeps `quote` if that can hold it."""
        if self.json:
            return json.dumps(value, ensure_ascii=False)
        if not isinstance(value, str):
            return dump(value).rstrip("\n")
        if quote == "'" and value.isprintable():
            return "'" + value.replace("'", "''") + "'"
        if (
            quote != '"'
            and dump(value) == f"{value}\n"
            and not (flow and _FLOW_SIGNS.search(value))
        ):
            return value
        quoted = json.dumps(value, ensure_ascii=False)
        return "".join(c if c.isprintable() else _escaped(c) for c in quoted)

    def flow(self, value: Any, indent: str | None = None) -> str:
        """Writes a value in brackets. With its first line's `indent`, JSON spans lines."""
        if self.json and self.step and indent is not None:
            spread = json.dumps(value, ensure_ascii=False, indent=self.step)
            return spread.replace("\n", self.newline + indent)
        if isinstance(value, dict):
            return "{" + f",{self.gap}".join(self.pair(*pair) for pair in value.items()) + "}"
        if isinstance(value, list):
            return "[" + f",{self.gap}".join(map(self.flow, value)) + "]"
        return self.scalar(value, flow=True)

    def pair(self, key: str, value: Any, indent: str | None = None) -> str:
        return f"{self.scalar(key, flow=True)}:{self.gap}{self.flow(value, indent)}"

    def entry(self, step: str | int, value: Any) -> list[str]:
        """The lines of a block map's entry or, for an index, of a block list's item."""
        first, *rest = self.after_mark(step, value)
        return [("-" if isinstance(step, int) else f"{self.scalar(step)}:") + first, *rest]

    def after_mark(self, step: str | int, value: Any) -> list[str]:
        """What follows the colon or dash. Later lines count from the column of the entry."""
        if isinstance(value, (dict, list)) and value:
            children = value.items() if isinstance(value, dict) else enumerate(value)
            lines = [line for child in children for line in self.entry(*child)]
            if isinstance(step, int):
                return [f" {lines[0]}", *indented(lines[1:], "  ")]
            return ["", *indented(lines, self.step if isinstance(value, dict) else " " * self.dash)]
        if self.blocks and isinstance(value, str) and dump(value).startswith("|"):
            header, *lines = block_scalar(value)
            return [f" {header}", *indented(lines, self.step)]
        return [f" {self.scalar(value)}"]


def _escaped(character: str) -> str:
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def block_scalar(value: str, indicator: str = "|") -> list[str]:
    """The header, and then the lines without their indentation."""
    chomping = "+" if value.endswith("\n\n") else "" if value.endswith("\n") else "-"
    return [indicator + chomping, *value.removesuffix("\n").split("\n")]


def indented(lines: list[str], indent: str) -> list[str]:
    return [line and indent + line for line in lines]


def style_of(text: str, root: Node, *, is_json: bool) -> Style:
    newline = "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"
    if is_json:
        first = root.entries[0] if root.entries else None
        spread = first and opens_line(text, first.start)
        step = margin(text, first.start)[len(margin(text, root.start)) :] if first else ""
        gap = "" if first and first.mark == first.node.start else " "
        return Style(newline=newline, json=True, step=step if spread else "", gap=gap)
    width = next(_insets(text, root, "map"), 2)
    return Style(newline=newline, step=" " * width, dash=next(_insets(text, root, "list"), 0))


def _insets(text: str, root: Node, kind: str) -> Iterator[int]:
    """How far each block of that kind stands in from its key."""
    for node in root.walk():
        if node.kind == "map":
            for entry in node.entries:
                if entry.node.kind == kind and entry.node.is_block:
                    yield column(text, entry.node.entries[0].start) - column(text, entry.start)
