"""Reads `.undrift.yaml`. It follows the types in `policy.py`, so a new key needs no code here."""

import json
import os
import re
from collections.abc import Callable, Iterable
from datetime import timedelta
from pathlib import Path as FilePath
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from undrift.model.errors import InputError
from undrift.model.manifests import type_name
from undrift.model.paths import Path, format_path
from undrift.model.policy import IgnoreRule, Policy
from undrift.model.reading import read_file
from undrift.model.regex import regex
from undrift.model.times import parse_duration
from undrift.model.yaml.reader import decode_text, read_single

DEFAULT_FILE = ".undrift.yaml"
_NEAR_MISS = regex(r"\.undrift\.(?:ya?ml(?:\.txt)?|json)|undrift\.ya?ml", re.IGNORECASE)
_RULES = "ignoreDifferences"
_START_OF_RULES = regex(rf"^(?={_RULES}:)", re.MULTILINE)
_START_OF_JSON = regex(r"^\{", re.MULTILINE)
_EXPECTED = {
    str: "a string",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    timedelta: "a duration like 90s, 1h30m or 7d",
}


class _Invalid(Exception):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(cause)
        self.path = path


def load_policy(path: str | None) -> Policy:
    """Reads the policy at `path`. With None, it reads the current folder's, if there is one."""
    if path is None and not os.path.lexists(DEFAULT_FILE):
        _refuse_near_miss()
        return Policy()
    name = DEFAULT_FILE if path is None else path
    return policy_of_file(read_file(name), name)


def policy_of_file(data: bytes, name: str) -> Policy:
    """Like `parse_policy`, and takes the paths in it as relative to the file's folder."""
    policy = parse_policy(data, name)
    return msgspec.structs.replace(policy, sources=policy.sources.below(FilePath(name).parent))


def parse_policy(data: bytes | str, name: str) -> Policy:
    """Parses and validates a policy. Raises InputError as `name:LINE: cause`."""
    sections: dict[str, Any] = {}
    lines_before = ""
    for part in split_at_rules(decode_text(data, name) if isinstance(data, bytes) else data):
        _add_sections(sections, lines_before + part, name)
        lines_before += "\n" * part.count("\n")
    return Policy(**sections)


def split_at_rules(text: str) -> list[str]:
    """Splits a policy into parts that are each a YAML document.

    `ignoreDifferences` may be repeated, and may follow JSON, so that a rule that undrift offers
    can be pasted at the end of any policy.
    """
    head, *rules = _START_OF_RULES.split(text)
    if rules and not _START_OF_JSON.search(head):
        head += rules.pop(0)
    return [head, *rules]


def _add_sections(sections: dict[str, Any], text: str, name: str) -> None:
    document = read_single(text, name)
    if document is None:
        return
    fields = _fields(Policy)
    try:
        for path in document.duplicates:
            raise _written_twice(path)
        for key, value in _section(document.value, Policy, ()).items():
            field = fields[key].name
            if field in sections and key != _RULES:
                raise _written_twice((key,))
            sections[field] = sections[field] + value if field in sections else value
    except _Invalid as invalid:
        from undrift.model.yaml.locate import line_of

        line = line_of(text, document.line, invalid.path)
        raise InputError(f"{name}:{line}: {invalid}") from None


def _written_twice(path: Path) -> _Invalid:
    return _Invalid(path, f"{format_path(path)} is written twice: join the two")


def _refuse_near_miss() -> None:
    """Stops if a file looks like a misnamed policy, since the user believes that it applies."""
    try:
        near = sorted(filter(_NEAR_MISS.fullmatch, os.listdir()))  # noqa: PTH208
    except OSError:
        return
    for name in near:
        # Without the dot, it may as well be the manifest that installs undrift.
        if name.startswith(".") or _has_policy_keys(name):
            raise InputError(
                f"{name} is not read as the policy: rename it to {DEFAULT_FILE}, "
                f"or pass --config {name}"
            )


def _has_policy_keys(name: str) -> bool:
    try:
        document = read_single(read_file(name), name) if FilePath(name).is_file() else None
    except InputError:
        return False
    value = document and document.value
    return isinstance(value, dict) and not value.keys().isdisjoint(_fields(Policy))


def _fields(section: Any) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(section)}


def _convert(value: Any, declared: Any, path: Path) -> Any:
    """Converts the innermost values first, so that msgspec's complaints are about `path` itself."""
    bare = _bare(declared)
    origin, arguments = get_origin(bare), get_args(bare)
    if isinstance(bare, type) and issubclass(bare, msgspec.Struct):
        value = _section(value, bare, path)
    elif origin in (tuple, list, frozenset, set):
        _require(isinstance(value, list), "a list", value, path)
        value = [_convert(item, arguments[0], (*path, i)) for i, item in enumerate(value)]
    elif origin is dict:
        _require(isinstance(value, dict), "a map", value, path)
        value = {key: _convert(item, arguments[1], (*path, key)) for key, item in value.items()}
    elif origin is Literal:
        _choice(value, arguments, path)
    elif bare in _EXPECTED:
        value = _scalar(value, bare, path)
    try:
        return msgspec.convert(value, declared)
    except (msgspec.ValidationError, InputError) as error:
        raise _Invalid(path, f"{_name(path)}: {_plain_words(str(error))}") from None


def _bare(declared: Any) -> Any:
    """The type without its constraints and without `| None`."""
    if get_origin(declared) is Annotated:
        return _bare(get_args(declared)[0])
    if get_origin(declared) in (Union, UnionType):
        options = [option for option in get_args(declared) if option is not NoneType]
        return _bare(options[0]) if len(options) == 1 else declared
    return declared


def _section(value: Any, section: Any, path: Path) -> dict[str, Any]:
    _require(isinstance(value, dict), "a map", value, path)
    fields = _fields(section)
    for key in value:
        if key not in fields:
            place = f" in {format_path(path)}" if path else ""
            cause = f"unknown key {json.dumps(key[:60])}{place}: {_suggestion(key, fields)}"
            raise _Invalid((*path, key), cause)
    converted = {}
    for key, field in fields.items():
        if value.get(key) is not None:
            converted[key] = _convert(value[key], field.type, (*path, key))
            if check := _ITEM_CHECKS.get((section, field.name)):
                _check_items(converted[key], check, (*path, key))
        elif field.required:
            raise _Invalid((*path, key), f"{format_path((*path, key))} is missing")
    return converted


def _suggestion(word: str, known: Iterable[str]) -> str:
    import difflib

    by_lower = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word[:60].lower(), by_lower, n=1)
    if close:
        return f'did you mean "{by_lower[close[0]]}"?'
    return f"use one of {', '.join(by_lower.values())}"


def _choice(value: Any, choices: tuple[Any, ...], path: Path) -> None:
    if value not in choices:
        # YAML reads an unquoted `off` as false.
        hint = ", in quotes if need be" if isinstance(value, bool) else ""
        raise _Invalid(path, f"{_name(path)} must be one of {', '.join(map(str, choices))}{hint}")


def _scalar(value: Any, wanted: type, path: Path) -> Any:
    if wanted is timedelta and type(value) in (str, int):
        try:
            return parse_duration(str(value))
        except InputError as error:
            raise _Invalid(path, f"{_name(path)}: {error}") from None
    fits = type(value) is wanted or (wanted is float and type(value) is int)
    _require(fits, _EXPECTED[wanted], value, path)
    return value


def _require(fits: bool, expected: str, value: Any, path: Path) -> None:
    if fits:
        return
    hint = ""
    if expected == "a list" and value is not None:
        hint = ': start each item with "- "'
    elif expected == "a string" and isinstance(value, (bool, int, float)):
        hint = ": put it in quotes"
    raise _Invalid(path, f"{_name(path)} must be {expected}, not {type_name(value)}{hint}")


def _name(path: Path) -> str:
    return format_path(path) or "the policy"


def _plain_words(complaint: str) -> str:
    for term, words in (("`int`", "a whole number"), ("`float`", "a number"), ("`str`", "text")):
        complaint = complaint.replace(term, words)
    return complaint.replace("`array`", "a list").replace("Expected", "expected", 1)


def _check_items(items: Iterable[str], check: Callable[[str], str | None], path: Path) -> None:
    for index, item in enumerate(items):
        if problem := check(item):
            raise _Invalid((*path, index), f"{format_path((*path, index))} {problem}")


def _pointer_problem(pointer: str) -> str | None:
    return None if pointer.startswith("/") else 'must start with "/", as in /spec/replicas'


def _jq_problem(expression: str) -> str | None:
    import jq

    # A NUL would cut the program short.
    if "\0" in expression or not expression.strip():
        return "is not a jq expression"
    try:
        jq.compile(f"path({expression}\n)")
    except ValueError as error:
        reason = re.search(r"error: (.*?)(?: \(Unix shell| at <top-level>|\n|$)", str(error))
        return f"is not valid jq: {reason[1] if reason else 'it does not compile'}"
    return None


_ITEM_CHECKS: dict[tuple[type, str], Callable[[str], str | None]] = {
    (IgnoreRule, "json_pointers"): _pointer_problem,
    (IgnoreRule, "jq_path_expressions"): _jq_problem,
}
