from datetime import datetime

import pytest

from undrift.sources.argocd.project.cron import Schedule
from undrift.sources.argocd.project.windows import Window, reason_to_wait
from undrift.sources.argocd.status import DestinationSpec

# A Monday.
NOON = datetime.fromisoformat("2026-03-02T12:00:00Z")


@pytest.mark.parametrize(
    ("schedule", "duration", "zone", "is_open"),
    [
        ("0 12 * * *", "1m", "", True),
        ("0 11 * * *", "1h", "", False),
        ("0 11 * * *", "1h1m", "", True),
        ("1 12 * * *", "23h", "", False),
        ("0 22 * * FRI", "63h", "", True),
        ("0 22 * * mon-thu", "63h", "", False),
        ("0 13 * * *", "1m", "Europe/Berlin", True),
        ("0 12 * * *", "1m", "Europe/Berlin", False),
        ("0 2/5 * mar ?", "1m", "", True),
        ("0 */5 * * *", "1m", "", False),
        ("0 1,10-14/2 * * *", "1m", "", True),
        # Either day will do when both are restricted, and a star with a step is a restriction.
        ("0 12 15 * 1", "1m", "", True),
        ("0 12 15 * *", "1m", "", False),
        ("0 12 */2 * 1", "1m", "", True),
    ],
)
def test_a_window_is_open_from_each_firing_for_its_duration(schedule, duration, zone, is_open):
    window = Window(kind="deny", schedule=schedule, duration=duration, time_zone=zone)
    assert window.is_open(NOON) == is_open


@pytest.mark.parametrize(
    "text",
    [
        "",
        "@daily",
        "* * * * * *",
        "60 * * * *",
        "* * * * 7",
        "5-1 * * * *",
        "*/0 * * * *",
        "x * * * *",
    ],
)
def test_a_schedule_that_argocd_rejects_is_rejected(text):
    with pytest.raises(ValueError, match=r"five fields|is not"):
        Schedule.parse(text)


def test_a_denial_beats_an_allowance_and_one_open_allowance_is_enough():
    def window(kind, hour):
        return Window(kind=kind, schedule=f"0 {hour} * * *", duration="1h")

    assert reason_to_wait([window("allow", 12), window("deny", 12)], NOON, manual=True)
    assert not reason_to_wait([window("allow", 3), window("allow", 12)], NOON, manual=False)
    assert not reason_to_wait([window("deny", 3)], NOON, manual=False)


@pytest.mark.parametrize(("and_operator", "applies"), [(False, True), (True, False)])
def test_a_windows_selectors_are_alternatives_unless_it_says_otherwise(and_operator, applies):
    window = Window(applications=("other",), clusters=("prod-*",), and_operator=and_operator)
    place = DestinationSpec(name="prod-eu", server="", namespace="shop")
    assert window.applies_to("shop", place) == applies
