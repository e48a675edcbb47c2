"""Twins for every path of every row of the catalogue and of the hand-overs."""

import pytest

from tests.operators.history import History, manifest
from undrift.compare.catalogue import catalogue
from undrift.compare.handovers import Holder, Holders, handovers
from undrift.compare.patterns import parse_pattern
from undrift.model.paths import ABSENT, Key, with_value


def example(glob):
    return glob.replace("*", "x")


def holding(steps, value):
    """The least object that has `value` at a place which the pattern's steps match."""
    if not steps:
        return value
    step, below = steps[0], holding(steps[1:], value)
    if not isinstance(step, Key):
        return {"spec" if step == "**" else example(step): below}
    item = below if isinstance(below, dict) else {}
    for name, glob in step.pairs:
        if name != "*":
            item = with_value(item, tuple(name.split(".")), example(glob))
    return [item or below]


def merged(one, other):
    if not (isinstance(one, dict) and isinstance(other, dict)):
        return other
    return {**one, **{name: merged(one.get(name), value) for name, value in other.items()}}


def subject(kinds, name="web", marks=()):
    """An object of the first kind, in a version that has no schema, so that any value fits."""
    group, slash, kind = example(kinds[0]).rpartition("/")
    version = f"{group}/v9" if group else "v9" if slash else "example.org/v9"
    annotations = dict((*example(mark).split("="), "9")[:2] for mark in marks)
    return manifest(
        f"{version}/{kind}", name, {"a": "1", **annotations}, spec={"kept": 1}, data={"kept": "1"}
    )


def writing(git, manager, pattern, value, deployer="argocd-controller"):
    steps = parse_pattern(pattern.replace("metadata.*", "metadata.labels"))
    if steps == ("metadata", "finalizers"):
        value = [value]
    elif steps[-1] in ("labels", "annotations", "data", "binaryData"):
        value = {"k": value}
    live = merged(git, holding(steps, value))
    # Git has the lists and items on the way, since an item that is new as a whole is no field.
    lists = [at for at, step in enumerate(steps[:-1]) if isinstance(step, Key)]
    if lists:
        head = steps[: lists[-1] + 1]
        git = merged(git, holding(head, {"kept": 1}))
        live = merged(git, holding(head, {"kept": 1, **holding(steps[len(head) :], value)}))
    return History(git, deployer).write(manager, {field: live[field] for field in live})


@pytest.mark.parametrize("entry", catalogue(), ids=lambda entry: entry.name)
def test_a_catalogue_entry_covers_its_manager_and_its_paths_alone(entry):
    git = subject(entry.kinds, example((*entry.names, "web")[0]), entry.if_annotated[:1])
    manager, value = example(entry.managers[0]), example((*entry.values, "new")[0])
    for path in entry.paths:
        granted = writing(git, manager, path, value)
        assert granted.live != granted.git
        assert granted.found() == set(), path
        assert writing(git, "kubectl-edit", path, value).found(), path
        assert granted.write(manager, {"spec.kept": 2}).found() == {"spec.kept"}, path


@pytest.mark.parametrize(
    "row", [row for row in handovers() if not row.counts], ids=lambda row: row.to
)
def test_a_hand_over_covers_a_machine_and_its_paths_alone(row):
    git, bare = subject(row.kinds, marks=row.marks[:1]), subject(row.kinds)
    manager, deployer = example(row.managers[0]), (*row.marked_by, "argocd-controller")[0]
    holder = manifest(f"{row.by.partition('/')[0]}/v1/Holder")
    holder = merged(holder, holding(parse_pattern(row.each), "route")) if row.each else holder

    def found(history):
        held = Holders((Holder(holder, holder, declared=True),))
        return history.found(find_holders=lambda asked, _: held if asked is row else Holders())

    for path in (path.replace("$", "route") for path in row.paths):
        path = "spec.new" if path == "**" else path
        granted = writing(git, manager, path, "new", deployer)
        assert found(granted) == set(), path
        assert writing(bare, manager, path, "new", deployer).found(), path
        if row.anyone:
            assert writing(git, manager, path, "new").found(), "another deployer ignores the mark"
        else:
            assert found(writing(git, "kubectl-edit", path, "new")), path
            assert found(granted.write(manager, {"spec.kept": ABSENT})) == {"spec.kept"}, path
