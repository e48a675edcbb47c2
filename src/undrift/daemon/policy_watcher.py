"""Follows edits of the policy file, and keeps the last good policy while the file is wrong.

A file that was cut short may still be a valid policy, with fewer rules than its author meant. So
after an edit that may allow more writes, the checks follow at once, but self-heal waits.
"""

import os
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from undrift.daemon.logs import log
from undrift.model.clock import Clock
from undrift.model.errors import InputError
from undrift.model.policy import Policy
from undrift.model.policy_file import policy_of_file, split_at_rules
from undrift.model.reading import read_file
from undrift.model.stamps import stamp_of
from undrift.model.yaml.reader import decode_text, read_single

Problem = Literal["invalid", "needs-restart", "pauses-heals"]

_POLL_SECONDS = 0.5
# How long an edit that may allow more writes must stand before self-heal goes by it.
PAUSE_SECONDS = 60
_READ_ONLY_AT_START = ("sources", "argocd", "history", "notifications", "extension")


class _Version(Struct, frozen=True):
    """A good state of the file, and when it was read, on the monotonic clock."""

    policy: Policy
    text: bytes
    read_at: float


class PolicyWatcher:
    """One thread calls `poll`. Any thread may read `problems` and call `reason_not_to_heal`.

    `file` need not exist yet. `on_change` is called with the policy in force whenever that or
    `problems` has changed.
    """

    def __init__(
        self,
        file: str,
        policy: Policy,
        on_change: Callable[[Policy], None],
        clock: Clock,
        *,
        heals: bool,
    ) -> None:
        self.problems: Mapping[Problem, str] = {}
        self._file, self._on_change, self._clock, self._heals = file, on_change, clock, heals
        # A pipe, as from `--config <(...)`, can be read only once.
        self._is_pipe = Path(file).exists() and not Path(file).is_file()
        self._in_force = self._trusted = _Version(policy, b"", clock.monotonic())
        self._unapplied: list[str] = []
        self._error: str | None = None
        # The file's stamp when it was last read, and at the last poll.
        self._read: object = None
        self._seen = self._stamp()
        self.poll()

    def run(self, stopping: threading.Event) -> None:
        while not stopping.wait(_POLL_SECONDS):
            self.poll()

    def poll(self) -> None:
        """Reads the file if it has changed, and has then stayed the same for one period."""
        before, self._seen = self._seen, self._stamp()
        old, read = self._in_force.policy, self._read
        if self._seen == before and self._seen != read and not self._is_pipe and self._load():
            read = self._seen
        problems = self._find_problems()
        known, self.problems = self.problems, problems
        if (self._in_force.policy, problems) != (old, known):
            self._on_change(self._in_force.policy)
        if self._in_force.policy != old or (known and not problems):
            log("info", "the policy is reloaded", file=self._file)
        for problem, reason in problems.items() - known.items():
            log("warning", "the policy needs attention", problem=problem, reason=reason)
        # Last, so that no heal begins between the reading and its effects.
        self._read = read

    def reason_not_to_heal(self) -> str | None:
        """Looks at the file itself, since a rule that was just saved must stop the next write."""
        if not self._is_pipe and self._stamp() != self._read:
            return f"{self._file} is being edited"
        return self.problems.get("pauses-heals")

    def _stamp(self) -> object:
        return stamp_of([self._file])

    def _load(self) -> bool:
        """Returns False, and keeps nothing, if the file changed while it was read."""
        try:
            text, policy = self._parse()
        except InputError as error:
            self._error = str(error)
            return True
        if self._stamp() != self._seen:
            return False
        old = self._in_force.policy
        kept = {name: getattr(old, name) for name in _READ_ONLY_AT_START}
        self._unapplied = [name for name in kept if getattr(policy, name) != kept[name]]
        self._in_force = _Version(replace(policy, **kept), text, self._clock.monotonic())
        self._error = None
        return True

    def _parse(self) -> tuple[bytes, Policy]:
        """Raises InputError, also for a file that is gone or empty and would undo a setting."""
        # Unlike pathlib's, this raises no error for a folder that may not be searched.
        exists = os.path.isfile(self._file)  # noqa: PTH113
        text = read_file(self._file) if exists else b""
        if _is_empty(text, self._file) and self._in_force.policy != Policy():
            state = "is empty" if exists else "is gone"
            raise InputError(f"{self._file} {state}: to go back to the defaults, write {{}} in it")
        return text, policy_of_file(text, self._file)

    def _find_problems(self) -> dict[Problem, str]:
        problems: dict[Problem, str] = {}
        if self._error:
            problems["invalid"] = f"the last good policy stays in force, because {self._error}"
        if self._unapplied:
            problems["needs-restart"] = (
                f"{self._file} has changed in {', '.join(self._unapplied)}, "
                "which undrift reads only at its start: restart it"
            )
        if pause := self._pause():
            problems["pauses-heals"] = pause
        return problems

    def _pause(self) -> str | None:
        """Why nothing may be healed yet. If there is no reason, the policy becomes trusted."""
        trusted, new = self._trusted, self._in_force
        if self._heals and _may_allow_more(trusted.policy, new.policy):
            if trusted.text.startswith(new.text):
                return (
                    f"nothing is healed or revealed, because {self._file} has lost its end: "
                    "if that is meant, add a comment as its last line"
                )
            is_settled = self._seen == self._read and not self._error
            if not is_settled or self._clock.monotonic() < new.read_at + PAUSE_SECONDS:
                return (
                    f"nothing is healed or revealed until {self._file} has been valid and "
                    "unchanged for a minute, because its last edit may allow more writes"
                )
        self._trusted = new
        return None


def _is_empty(text: bytes, name: str) -> bool:
    """Whether it holds no value. A program that failed to make the file may have written `null`."""
    documents = (read_single(part, name) for part in split_at_rules(decode_text(text, name)))
    return all(document is None or document.value is None for document in documents)


def _may_allow_more(old: Policy, new: Policy) -> bool:
    """Only more ignore rules, and other settings for the guard, are sure not to."""
    keeps_rules = set(old.ignore_differences) <= set(new.ignore_differences)
    rest = replace(new, ignore_differences=old.ignore_differences, guard=old.guard)
    return not keeps_rules or rest != old
