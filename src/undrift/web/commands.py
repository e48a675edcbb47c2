"""The commands that a page offers to copy. Each acts on one finding, or one object."""

import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec import Struct

from undrift.model.report import AppReport, Finding, ResourceReport
from undrift.report.terminal import printable
from undrift.sources.flags import Flag
from undrift.sources.plain import FILES
from undrift.sources.registry import SOURCES, source_of
from undrift.web.limits import Limits

_SWITCHES = {s for source in SOURCES for f in source.flags if not f.metavar for s in f.spellings}
# The daemon's flags that a command repeats. The others choose apps, and a command names its own.
_CLUSTER = {"--kubeconfig", "--as", "--as-group", "--request-timeout", "--config"}
_HOLD = {*_CLUSTER, "--argocd-namespace"}
_ANY_SOURCE = {*_CLUSTER, "-n", "--namespace", "--exclude", "--live"}
# What a pod calls its own cluster. A person's kubeconfig calls it something else.
_IN_CLUSTER = "in-cluster"
_NO_LIMITS = Limits()


class Command(Struct, frozen=True):
    verb: str
    purpose: str
    line: str


class Commands:
    """The commands for one object. `arguments` are the daemon's source and cluster flags.

    `revealable` has the ids of the findings that a reveal would make the deployer show.
    """

    def __init__(
        self,
        resource: ResourceReport,
        app: AppReport | None,
        arguments: Sequence[str],
        revealable: Collection[str] = (),
    ) -> None:
        self._resource, self._app, self._revealable = resource, app, revealable
        self._tool = source_of(app.type if app else FILES.type)
        self._flags = list(_flags(arguments))
        self._kind = ".".join(filter(None, [resource.kind, resource.ref.group]))
        self._selector = "/".join(filter(None, [self._kind, resource.namespace, resource.name]))

    def for_finding(self, finding: Finding, limits: Limits = _NO_LIMITS) -> list[Command]:
        """The commands for a finding. They also act on the findings that are linked to it."""
        ids, places = (finding.id, *finding.linked), limits.places or (finding.path,)
        # An id is made from the cluster's name, so one made in a pod matches nowhere else.
        in_pod = self._resource.cluster == _IN_CLUSTER
        selectors = [f"{self._selector}:{place}" for place in places] if in_pod else ids
        only = [word for selector in selectors for word in ("--only", selector)]
        wide = ", in this whole list" * (in_pod and limits.whole_list)
        commands = []
        if not (finding.held_until or limits.no_heal):
            commands = [_command("heal", f"Put back what Git says{wide}", *self._source(), *only)]
        what = "every change to this list" if limits.whole_list else "it"
        commands.append(self._hold(what, places[0]))
        commands += map(self._release, limits.holds)
        if any(key in self._revealable for key in ids):
            purpose = "Make Argo CD show it, and remove it at its next sync"
            commands.append(_command("reveal", purpose, *self._source(), *only))
        if limits.adoptable and (self._app is None or self._tool.names_own_cluster):
            checkout = ["--checkout", "."] if self._app and not self._typed({"--checkout"}) else []
            words = *self._source(), *checkout, *only
            commands.append(_command("adopt", f"Write it into Git's files{wide}", *words))
        return self._usable(commands)

    def for_object(self, limits: Limits = _NO_LIMITS) -> list[Command]:
        """The commands for an object that is Missing or Orphaned."""
        words = *self._source(), "--only", self._selector
        if self._resource.status == "Missing":
            heal, others = _command("heal", "Create it from Git", *words), []
        else:
            heal = _command("heal", "Delete it", *words, "--prune")
            others = [self._hold("it", None), *map(self._release, limits.holds)]
        return self._usable(others if limits.no_heal else [heal, *others])

    def _hold(self, what: str, path: str | None) -> Command:
        terms = "--for", "2h", "--reason", "WHY"
        return _command("hold", f"Let {what} stand, and say why", *self._place(path), *terms)

    def _release(self, path: str | None) -> Command:
        purpose = f"End the hold on {path}" if path else "End every hold and brake on the object"
        return Command("release", purpose, _line("hold", *self._place(path), "--release"))

    def _place(self, path: str | None) -> list[str]:
        resource = self._resource
        words = [f"{self._kind}/{resource.name}"]
        words += ["-n", resource.namespace] if resource.namespace else []
        return [*words, *self._typed(_HOLD), *self._context(), *(["--path", path] if path else [])]

    def _source(self) -> list[str]:
        tool, app = self._tool, self._app
        naming = [f for f in tool.flags if f.names and f.app_type in (None, app and app.type)]
        own = [naming[0].spellings[0], app.name] if app else self._typed(_spellings(naming))
        settings = _ANY_SOURCE | _spellings(flag for flag in tool.flags if flag.role == "setting")
        if tool.names_own_cluster:
            return [*own, *self._typed(settings | {"--context", "--checkout"})]
        return [*own, *self._typed(settings), *self._context()]

    def _context(self) -> list[str]:
        """Names the context even if the daemon took the current one, which may have changed."""
        cluster = self._resource.cluster
        return [] if cluster == _IN_CLUSTER or self._typed({"--live"}) else ["--context", cluster]

    def _typed(self, names: set[str]) -> list[str]:
        return [word for flag in self._flags if flag[0] in names for word in flag]

    def _usable(self, commands: list[Command]) -> list[Command]:
        """Keeps only adopt if the daemon reads a snapshot, to which nothing can be written."""
        return [c for c in commands if c.verb == "adopt" or not self._typed({"--live"})]


def _spellings(flags: Iterable[Flag]) -> set[str]:
    return {spelling for flag in flags for spelling in flag.spellings}


def _flags(arguments: Sequence[str]) -> Iterator[tuple[str, ...]]:
    words = iter(arguments)
    for word in words:
        yield (word,) if word in _SWITCHES else (word, next(words, ""))


def _command(verb: str, purpose: str, *words: str) -> Command:
    return Command(verb, purpose, _line(verb, *words))


def _line(*words: str) -> str:
    return " ".join(map(_quoted, ("undrift", *words)))


def _quoted(word: str) -> str:
    """Quotes a word for a shell. A character that cannot be shown is spelt by its number."""
    if printable(word) == word:
        return shlex.quote(word)
    spelt = (
        chr(byte) if 32 <= byte < 127 and chr(byte) not in "\\'!" else f"\\x{byte:02x}"
        for byte in word.encode(errors="replace")
    )
    return f"$'{''.join(spelt)}'"
