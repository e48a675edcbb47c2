"""What is new since the baseline, below the report at a terminal."""

from collections.abc import Iterator

from undrift.report.outcome import Outcome, title_of
from undrift.report.terminal import Paint, verdict_line


def news(outcome: Outcome, paint: Paint, *, listed: bool = True) -> Iterator[str]:
    """Lines that say what is new against the baseline, if there is one. `listed` names each."""
    verdict = outcome.against_baseline()
    if verdict is None:
        return
    yield ""
    for item in (item for item in outcome.items if listed and not item.known):
        yield f"{paint('new:', 'yellow', 'bold')} {paint(f'{title_of(item.resource)}: {item}')}"
    yield verdict_line(verdict, outcome.exit_code(), paint)
