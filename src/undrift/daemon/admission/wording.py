"""What the guard tells the user. It names paths, and never a value."""

import shlex

from undrift.daemon.admission.judge import Harm
from undrift.model.scrub.output import scrub_message
from undrift.report.terminal import printable
from undrift.sources import registry
from undrift.sources.flags import Flag
from undrift.sources.options import Sources

# The server cuts every warning short once all of them together pass 4 KiB.
_MOST_PATHS, _LONGEST_PATH = 5, 160
_VERBS = {"added": "adds", "stale": "adds", "changed": "changes", "removed": "removes"}


def warnings(harm: Harm) -> tuple[str, ...]:
    """The warnings, each on one line. kubectl prints `Warning: ` before each."""
    ref, where = harm.last.ref, _declared_in(harm)
    if not harm.findings:
        return _lines(f"undrift: this deletes {ref}, which {where} declares")
    adopt = _adopt(harm)
    return _lines(
        *(f"undrift: {ref} will differ from {where}: this {each}" for each in _changes(harm)),
        f"undrift: to keep it for now: {_hold(harm)}",
        *([f"undrift: to write it into Git: {adopt}"] if adopt else []),
    )


def denial(harm: Harm) -> str:
    ref, where = harm.last.ref, _declared_in(harm)
    if harm.findings:
        problem = f"{ref} would differ from {where}: this {', '.join(_changes(harm))}"
    else:
        problem = f"this would delete {ref}, which {where} declares"
    return _lines(f"{problem}. Change it in Git, or first run: {_hold(harm)}")[0]


def _declared_in(harm: Harm) -> str:
    report = harm.last.report
    app = f" of {report.app}" if report.app else ""
    return f"{harm.last.resolved.source.origin}{app}"


def _changes(harm: Harm) -> list[str]:
    shown, more = harm.findings[:_MOST_PATHS], len(harm.findings) - _MOST_PATHS
    changes = [f"{_VERBS[f.type]} {scrub_message(f.path)[:_LONGEST_PATH]}" for f in shown]
    return [*changes, f"changes {more} more"] if more > 0 else changes


def _hold(harm: Harm) -> str:
    ref = harm.last.ref
    namespace = ["-n", ref.namespace] if ref.namespace else []
    words = [f"{_kind(harm)}/{ref.name}", *namespace, "--for", "2h", "--reason", "WHY"]
    return f"undrift hold {shlex.join(words)}"


def _adopt(harm: Harm) -> str | None:
    """The adopt command, for a clone. None for a Helm release that is compared with no file."""
    ref, target = harm.last.ref, harm.last.target
    tool, given = registry.source_of(target.app.ref.type), target.app.session.sources
    words = registry.flag_for(target.app.ref).split(" ", 1) if target.report else []
    paths = [word for flag in tool.flags if flag.is_path for word in _as_given(flag, given)]
    if tool.names_own_cluster:
        words += ["--checkout", "."]
    elif paths:
        words += [*paths, "-n", target.namespace]
    else:
        return None
    selector = "/".join(filter(None, [_kind(harm), ref.namespace, ref.name]))
    return f"undrift adopt {shlex.join([*words, '--only', selector])}"


def _as_given(flag: Flag, sources: Sources) -> list[str]:
    given = getattr(sources, flag.field) or ()
    values = given if isinstance(given, tuple) else (given,)
    return [word for value in values for word in (flag.spellings[0], value)]


def _kind(harm: Harm) -> str:
    return ".".join(filter(None, [harm.last.ref.kind, harm.last.ref.group]))


def _lines(*lines: str) -> tuple[str, ...]:
    return tuple(printable(scrub_message(line)) for line in lines)
