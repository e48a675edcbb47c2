"""An edit as a patch, for people and for `git apply`. Neither shows a line that may be secret."""

import re
from collections.abc import Collection, Iterator

from undrift.adopt.binary_patch import binary_patch
from undrift.adopt.files import Edit
from undrift.adopt.operations import Ranges, changed_ranges
from undrift.adopt.secrets import secret_lines
from undrift.model.report import MASK

_CONTEXT = 3


class Patch:
    """One file's edit as a diff that shows no secret.

    `secrets` are values to hide, besides what looks like a password.
    """

    def __init__(self, edit: Edit, secrets: Collection[str]) -> None:
        self._edit = edit
        self._old, self._new = (
            re.findall(r"[^\n]*\n|[^\n]+", t) for t in (edit.file.text, edit.text)
        )
        self._hidden_old = secret_lines(self._old, secrets)
        # A new file is made only of an object in which nothing needs a mask.
        self._hidden_new = set() if edit.file.is_new else secret_lines(self._new, secrets)
        self._changes = changed_ranges(self._old, self._new)

    def lines(self) -> Iterator[str]:
        """A unified diff without its line ends. A changed line that is secret is masked."""
        yield from (
            f"{sign} {_quoted(side, self._edit.file.name)}"
            for sign, side in (("---", "a"), ("+++", "b"))
        )
        yield from (line.rstrip("\r\n") for line in self._hunks(self._old, self._new))

    @property
    def is_readable(self) -> bool:
        """Whether text will do for `git apply`, which wants a line of context after each hunk."""
        for i1, i2, j1, j2 in self._changes:
            if self._hidden_old & set(range(i1, i2 + 1)) or self._hidden_new & set(range(j1, j2)):
                return False
        return b"\0" not in self._edit.file.data

    def for_git(self) -> bytes:
        """The patch for `git apply`.

        Where text would show a secret, it is a binary patch, which refers to old lines by offset.
        """
        file = self._edit.file
        old, new = (_quoted(side, file.name) for side in "ab")
        head = f"diff --git {old} {new}\n"
        if file.is_new:
            head, old = f"{head}new file mode 100644\n", "/dev/null"
        if not self.is_readable:
            return (head + binary_patch(file.data, file.encoded(self._edit.text))).encode()
        mark = file.encoded("").decode()
        before, after = (
            [mark + line for line in lines[:1]] + lines[1:] for lines in (self._old, self._new)
        )
        end = "\t" if " " in file.name else ""
        return "".join(
            [
                head,
                f"--- {old}{end * (not file.is_new)}\n+++ {new}{end}\n",
                *self._hunks(before, after),
            ]
        ).encode()

    def _hunks(self, old: list[str], new: list[str]) -> Iterator[str]:
        groups: list[tuple[int, int, list[Ranges]]] = []
        for change in changed_ranges(old, new):
            start, end = self._context(change)
            if groups and start <= groups[-1][1]:
                groups[-1] = (groups[-1][0], end, [*groups[-1][2], change])
            else:
                groups.append((start, end, [change]))
        for start, end, changes in groups:
            first, last = (
                start + changes[0][2] - changes[0][0],
                end + changes[-1][3] - changes[-1][1],
            )
            yield f"@@ -{_range(start, end)} +{_range(first, last)} @@\n"
            at = start
            for i1, i2, j1, j2 in changes:
                yield from _marked(" ", old, range(at, i1), self._hidden_old)
                yield from _marked("-", old, range(i1, i2), self._hidden_old)
                yield from _marked("+", new, range(j1, j2), self._hidden_new)
                at = i2
            yield from _marked(" ", old, range(at, end), self._hidden_old)

    def _context(self, change: Ranges) -> tuple[int, int]:
        start, end = change[:2]
        while start > max(0, change[0] - _CONTEXT) and start - 1 not in self._hidden_old:
            start -= 1
        while end < min(len(self._old), change[1] + _CONTEXT) and end not in self._hidden_old:
            end += 1
        return start, end


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _marked(sign: str, lines: list[str], indexes: range, hidden: set[int]) -> Iterator[str]:
    for index in indexes:
        line = lines[index]
        if index in hidden:
            yield f"{sign}{line[: len(line) - len(line.lstrip(' '))]}{MASK}\n"
        elif line.endswith("\n"):
            yield sign + line
        else:
            yield from (f"{sign}{line}\n", "\\ No newline at end of file\n")


def _quoted(side: str, name: str) -> str:
    """Quotes a path as Git does."""
    if re.fullmatch(r"[ !#-\[\]-~]*", name):
        return f"{side}/{name}"
    data = name.encode(errors="surrogateescape")
    spelt = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in data)
    return f'"{side}/{"".join(spelt)}"'
