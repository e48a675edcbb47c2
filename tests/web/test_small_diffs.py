"""A small change in a large value reads as a small diff."""

import pytest

from tests.support.samples import config_map, deployment, gadget
from tests.web.views import scanned
from undrift.model.yaml.reader import read_documents
from undrift.model.yaml.writer import display
from undrift.report.unified import diff_lines
from undrift.report.values import line_diff
from undrift.web.sides import folded, side_by_side

FILE = "".join(f"line {n}{' ' * (n == 3)}\n" for n in range(43))
IN_GIT = [{"name": name, "action": {"to": 1, "by": 2}} for name in "abc"]
LIVE = [{"action": {"by": 2, "to": 1}, "name": name} for name in "abX"]


@pytest.mark.parametrize(
    ("desired", "live"),
    [
        (config_map(file=FILE), config_map(file=FILE.replace("line 20", "line X"))),
        (gadget(free={"rules": IN_GIT}), gadget(free={"rules": LIVE})),
    ],
)
def test_one_changed_line_is_one_line_in_every_view(desired, live):
    (result,) = scanned([desired], [live]).checked
    (row,) = (row for row in side_by_side(result) if row.differs)
    assert row.live.text.endswith(" X")
    assert [line[0] for line in list(diff_lines(result))[2:] if line[0] in "+-"] == ["-", "+"]
    (found,) = result.report.findings
    assert [sign for sign, _ in line_diff(found.desired, found.live) if sign in "+-"] == ["-", "+"]


@pytest.mark.parametrize("text", [FILE, "a\n  \nb\t\n", "a\nb ", "a\n \n"])
def test_what_is_displayed_reads_back_unchanged(text):
    (document,) = read_documents(display({"file": text}), "shown")
    assert document.value == {"file": text}


@pytest.mark.parametrize(("before", "after"), [(4000, 0), (0, 4000), (3000, 3000)])
def test_a_long_line_is_cut_around_its_change(before, after):
    old, new = (f"{'a' * before}{word}{'z' * after}" for word in ("OLD", "NEWER"))
    (_, removed), (_, added) = line_diff(old, new)
    assert removed.replace("OLD", "NEWER") == added != removed
    assert len(added) < 100

    (result,) = scanned([config_map(key=old)], [config_map(key=new)]).checked
    (row,) = (row for row in folded(side_by_side(result)) if row.differs)
    assert (row.desired.text, row.live.text) == (f"  key: {removed}", f"  key: {added}")


def changed_rows(desired, live):
    (result,) = scanned([desired], [live]).checked
    rows = (row for row in side_by_side(result) if row.differs)
    return [tuple(line and line.text.strip() for line in (row.desired, row.live)) for row in rows]


def test_only_lines_about_the_same_thing_are_paired():
    desired, live = config_map(a="1", b="x", c="3"), config_map(b="z", bb="2", c="4", d="5")
    assert sorted(changed_rows(desired, live), key=str) == [
        ('a: "1"', None),
        ("b: x", "b: z"),
        ('c: "3"', 'c: "4"'),
        (None, 'bb: "2"'),
        (None, 'd: "5"'),
    ]


def test_in_a_text_a_setting_is_paired_with_itself_and_other_lines_stay_in_blocks():
    desired = config_map(file="old one\nold two\nsize = 1\n")
    live = config_map(file="new one\nnew two\nnew three\nsize = 2\n")
    assert changed_rows(desired, live) == [
        ("old one", None),
        ("old two", None),
        *((None, f"new {word}") for word in ("one", "two", "three")),
        ("size = 1", "size = 2"),
    ]


def test_an_added_item_stays_with_its_list_when_the_next_field_was_removed():
    desired, live = deployment(), deployment()
    desired["spec"]["template"]["spec"]["containers"][0]["workingDir"] = "/srv"
    live["spec"]["template"]["spec"]["containers"][0]["env"].append({"name": "TRACE"})
    assert changed_rows(desired, live) == [(None, "- name: TRACE"), ("workingDir: /srv", None)]
