"""Prometheus metrics. No label names an object, a path or a manager, so their number is bounded."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace
from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from undrift.daemon.policy_watcher import Problem
from undrift.daemon.view import API_WARNINGS, Freshness
from undrift.model.report import SEVERITIES, Report, Status
from undrift.model.unmanaged import UnmanagedResource

Counts = Mapping[tuple[str, ...], float]

_APP = ("cluster", "app")
# Name, labels and help. A name that ends in `_total` is a counter.
_METRICS = {
    "findings": ((*_APP, "severity"), "Findings not held. A Missing or Orphaned object is one."),
    "held_findings": (_APP, "Findings that a hold lets stand."),
    "resources": ((*_APP, "status"), "Objects by verdict."),
    "unmanaged_objects": (("cluster", "severity"), "Objects in no Git, with --unmanaged."),
    "deprecated_apis": (_APP, "Objects declared at a deprecated or removed API version."),
    "errors": (_APP, "Errors in the report, such as an app that does not render."),
    "last_good_check_age_seconds": (("cluster",), "Since the cluster was last seen in full."),
    "heals_total": ((*_APP, "result"), "Objects that self-heal wrote to, or failed to."),
    "fights": (_APP, "Paths that self-heal leaves alone because they keep coming back."),
    "failures_total": (("part",), "Failures of Events, notifications, history or the guard."),
    "guard_reviews_total": (("result",), "Writes that the guard was asked about."),
    "policy_problems": (("problem",), "1 while the policy file is not wholly in force."),
    "leader": ((), "1 if this replica may heal and announce."),
    "ready": ((), "1 once the first check is over."),
}


class Readings(Struct, frozen=True, kw_only=True):
    """`report` is None until the first check is over, since a count of 0 would mean "in sync"."""

    report: Report | None
    freshness: Sequence[Freshness]
    time: datetime
    uptime: float
    heals: Counts
    fights: Counts
    failures: Counts
    reviews: Counts = {}
    leads: bool
    unmanaged: Counts = {}
    policy_problems: Sequence[Problem] = ()


class _Snapshot(Collector):
    def __init__(self, values: Mapping[str, Counts]) -> None:
        self._values = values

    def collect(self) -> Iterator[Metric]:
        for name, (labels, meaning) in _METRICS.items():
            kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            family = kind(f"undrift_{name}", meaning, labels=labels)
            for key, value in sorted(self._values.get(name, {}).items()):
                family.add_metric(key, value)
            yield family


def exposition(readings: Readings) -> bytes:
    report = readings.report and _of_apps(readings.report)
    apps = {(r.cluster, r.app or "") for r in report.resources} if report else set()
    ages: Counts = {
        (f.cluster,): (
            (readings.time - f.last_good).total_seconds() if f.last_good else readings.uptime
        )
        for f in readings.freshness
    }
    # The series of a deleted app are dropped, or short-lived apps would add labels without end.
    heals = {key: count for key, count in readings.heals.items() if key[:2] in apps}
    values: dict[str, Counts] = {
        **(_of_report(report, apps) if report else {}),
        "last_good_check_age_seconds": ages,
        "heals_total": {**_zeros(apps, ("healed", "failed")), **heals},
        "unmanaged_objects": readings.unmanaged,
        "fights": {**_zeros(apps), **readings.fights},
        "failures_total": readings.failures,
        "guard_reviews_total": readings.reviews,
        "policy_problems": {(p,): p in readings.policy_problems for p in get_args(Problem)},
        "leader": {(): readings.leads},
        "ready": {(): report is not None},
    }
    registry = CollectorRegistry()
    registry.register(_Snapshot(values))
    ProcessCollector(registry=registry)
    return generate_latest(registry)


def _of_apps(report: Report) -> Report:
    """The report without the unmanaged objects, which have a metric of their own."""
    own = (r for r in report.resources if not isinstance(r, UnmanagedResource))
    return replace(report, resources=tuple(own))


def _zeros(apps: Iterable[tuple[str, str]], last: Sequence[str] = ()) -> Counter[tuple[str, ...]]:
    keys = [(*app, label) for app in apps for label in last] if last else apps
    return Counter(dict.fromkeys(keys, 0))


def _of_report(report: Report, apps: set[tuple[str, str]]) -> dict[str, Counts]:
    statuses = [status for status in get_args(Status) if status != "Unmanaged"]
    findings, resources = _zeros(apps, SEVERITIES), _zeros(apps, statuses)
    held, deprecated, errors = _zeros(apps), _zeros(apps), _zeros(apps)
    for resource in report.resources:
        app = (resource.cluster, resource.app or "")
        resources[*app, resource.status] += 1
        if resource.status in ("Missing", "Orphaned"):
            if resource.severity:
                findings[*app, resource.severity] += 1
            else:
                held[app] += 1
        for finding in resource.findings:
            if finding.held_until:
                held[app] += 1
            else:
                findings[*app, finding.severity] += 1
        deprecated[app] += any(w.type in API_WARNINGS for w in resource.warnings)
    errors.update((error.cluster or "", error.app or "") for error in report.errors)
    return {
        "findings": findings,
        "held_findings": held,
        "resources": resources,
        "deprecated_apis": deprecated,
        "errors": errors,
    }
