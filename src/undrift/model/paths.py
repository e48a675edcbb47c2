"""Paths into an object, as values, and their text form: `spec.containers[name=app].image`."""

import enum
import json
import re
from collections.abc import Iterator
from typing import Any, Final

from msgspec import Struct

from undrift.model.errors import InputError
from undrift.model.regex import regex


class Absent(enum.Enum):
    """Marks that a path has no value, which is not the same as null."""

    ABSENT = enum.auto()


ABSENT: Final = Absent.ABSENT


class Key(Struct, frozen=True):
    """Picks an item of a keyed list. Values are held as text, as a path spells them."""

    pairs: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, item: dict[str, Any], fields: tuple[str, ...]) -> "Key":
        return cls(tuple([(name, key_text(item[name])) for name in fields if name in item]))

    @property
    def is_member(self) -> bool:
        """Whether it picks a member of a set, by its value: `[=blue]`."""
        return len(self.pairs) == 1 and not self.pairs[0][0]

    def matches(self, item: object) -> bool:
        if self.is_member:
            return key_text(item) == self.pairs[0][1]
        return isinstance(item, dict) and all(
            name in item and key_text(item[name]) == value for name, value in self.pairs
        )


# Stands for the order of a list's items, and picks none of them: `env[order]`.
ORDER: Final = Key((("[order]", ""),))

Step = str | int | Key
Path = tuple[Step, ...]


def key_text(value: object) -> str:
    return str(value) if type(value) in (str, int) else json.dumps(value, sort_keys=True)


def is_within(path: Path, ancestor: Path) -> bool:
    """Whether `path` is `ancestor` or lies below it."""
    return path[: len(ancestor)] == ancestor


def index_in(node: Any, step: Step) -> str | int | None:
    """The map key or list index that `step` picks in `node`. Of equal list keys, the last wins."""
    if isinstance(step, str):
        return step if isinstance(node, dict) and step in node else None
    if not isinstance(node, list):
        return None
    if isinstance(step, int):
        return step if step < len(node) else None
    return next((i for i in reversed(range(len(node))) if step.matches(node[i])), None)


def value_at(node: Any, path: Path) -> Any:
    """The value at `path`, or ABSENT."""
    for step in path:
        index = index_in(node, step)
        if index is None:
            return ABSENT
        node = node[index]
    return node


def scalars(node: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yields each scalar in `node` with its path. List items are addressed by index."""
    if isinstance(node, (dict, list)):
        for step, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from scalars(child, (*path, step))
    else:
        yield path, node


def with_value(node: Any, path: Path, value: Any) -> Any:
    """A copy of `node` with `value` at `path`, or without `path` if `value` is ABSENT.

    Missing parents are created, and a new list item goes last. Untouched parts are shared.
    """
    if not path:
        return value
    step, index = path[0], index_in(node, path[0])
    if index is None and value is ABSENT:
        return node
    copy: Any
    if isinstance(step, str):
        copy = dict(node) if isinstance(node, dict) else {}
    else:
        copy = list(node) if isinstance(node, list) else []
    child = with_value(ABSENT if index is None else node[index], path[1:], value)
    if child is ABSENT:
        del copy[index]
    elif index is not None or isinstance(step, str):
        copy[step if index is None else index] = child
    else:
        copy.append(child)
    return copy


_PLAIN_FIELD = regex(r"[A-Za-z0-9_-]+")
_NEEDS_QUOTES = regex(r'[,="\]]')
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_VALUE = rf'{_QUOTED}|[^,="\]]*'
_PAIR = regex(rf'([^,="\]]+)=({_VALUE})', re.DOTALL)
_STEP = regex(
    rf'(?:^|(?<=.)\.)(?P<field>[^.\[\]"]+)|\[(?P<quoted>{_QUOTED})\]|\[(?P<index>[0-9]{{1,9}})\]'
    rf"|\[(?P<key>{_PAIR.pattern}(?:,{_PAIR.pattern})*)\]"
    rf"|\[=(?P<member>{_VALUE})\]|\[(?P<order>order)\]",
    re.DOTALL,
)


def format_path(path: Path) -> str:
    return "".join(_format_step(step) for step in path).removeprefix(".")


def _format_step(step: Step) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    if isinstance(step, str):
        return f".{step}" if _PLAIN_FIELD.fullmatch(step) else f"[{_quote(step)}]"
    if step == ORDER:
        return "[order]"
    pairs = (f"{k}={_quote(v) if _NEEDS_QUOTES.search(v) else v}" for k, v in step.pairs)
    return f"[{','.join(pairs)}]"


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def parse_path(text: str) -> Path:
    """The inverse of `format_path`. Raises InputError on anything else."""
    try:
        return tuple(_parse_steps(text))
    except ValueError:
        raise InputError(
            f"{_quote(text)} is not a path: write it like "
            'spec.containers[name=app].image or metadata.labels["example.com/team"]'
        ) from None


def _parse_steps(text: str) -> Iterator[Step]:
    at = 0
    while at < len(text) or not at:
        match = _STEP.match(text, at)
        if match is None:
            raise ValueError(text)
        at = match.end()
        if match["field"]:
            yield match["field"]
        elif match["quoted"]:
            yield json.loads(match["quoted"])
        elif match["index"]:
            yield int(match["index"])
        elif match["order"]:
            yield ORDER
        else:
            pairs = _PAIR.findall(match["key"]) if match["key"] else [("", match["member"])]
            yield Key(tuple((k, json.loads(v) if v[:1] == '"' else v) for k, v in pairs))
