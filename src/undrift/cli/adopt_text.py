"""What `undrift adopt` prints."""

from collections.abc import Iterator

from undrift.adopt.patches import Patch
from undrift.adopt.plan import Item, Plan
from undrift.model.paths import key_text
from undrift.report.terminal import Paint, count, when, who

_STYLES = {"-": ("red",), "+": ("green",), "@": ("cyan",)}
_LONGEST_VALUE = 200


def plan_lines(plan: Plan, paint: Paint) -> Iterator[str]:
    yield from (_heading(item, paint) for item in plan.adopted)
    for edit in plan.edits:
        yield ""
        yield from diff_lines(Patch(edit, plan.secrets), paint)
    yield from [""] if plan.adopted else []


def diff_lines(patch: Patch, paint: Paint) -> Iterator[str]:
    return (paint(line.expandtabs(4), *_STYLES.get(line[:1], ())) for line in patch.lines())


def _heading(item: Item, paint: Paint) -> str:
    finding = item.finding
    author = who(finding.manager, finding.user, finding.impersonated)
    change = f"{finding.type} by {author}" if author else finding.type
    credit = ", ".join(filter(None, [change, when(finding.changed_at, finding.time)]))
    return f"{paint(str(item.ref), 'bold')} {paint(finding.path)} {paint(f'({credit})', 'dim')}"


def item_lines(item: Item, paint: Paint) -> Iterator[str]:
    yield _heading(item, paint)
    for sign, value in (("-", item.finding.desired), ("+", item.finding.live)):
        if value is not None:
            yield paint(f"  {sign} {key_text(value)[:_LONGEST_VALUE]}", *_STYLES[sign])


def remark_lines(plan: Plan, paint: Paint) -> Iterator[str]:
    yield from (paint(f"note: {note}") for note in plan.notes)
    yield from (paint(f"warning: {warning}") for warning in plan.warnings)
    for refused in plan.refused:
        yield paint(f"error: cannot adopt {refused.subject}: {refused.reason}")
        if refused.patch:
            yield paint("  This patch would do it by other means, as in a Kustomize overlay:")
            yield from (paint(f"    {line}") for line in refused.patch.splitlines())


def result_line(plan: Plan, revision: str | None, paint: Paint) -> str:
    left = f" {len(plan.refused)} could not be adopted." if plan.refused else ""
    if not plan.edits:
        return paint("Nothing was written." + left if left else "Nothing to adopt.")
    done = f"Adopted {count(len(plan.adopted), 'finding')} into {count(len(plan.edits), 'file')}"
    step = f", and committed as {revision}: push it." if revision else ": commit and push."
    return paint(done + step + left)
