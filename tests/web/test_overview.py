import re
from datetime import timedelta

import pytest
from msgspec.structs import asdict, replace

from tests.support.samples import config_map
from tests.web.views import Staged, application, finding, fleet, resource, scanned
from undrift.daemon.view import Freshness
from undrift.demo.view import RecordedView
from undrift.model.history import Episode, Gap, History
from undrift.model.objects import Notice
from undrift.model.report import AppReport, Failure, Report
from undrift.model.times import now
from undrift.model.unmanaged import UnmanagedResource
from undrift.web.filters import Filters
from undrift.web.overview import Overview

HELD = finding(held_until="2999-01-01T00:00:00Z", held_reason="incident")
OLD = Notice("deprecated-api", "too old", "example.org/v1")
MIXED = Report(
    apps=(
        application("shop"),
        replace(application("blog", "OutOfSync", "test"), project="press"),
        application("broken", cluster=None),
    ),
    errors=(Failure(message="it did not render", app="broken"),),
    resources=(
        resource("calm", app="shop", kind="Gadget", api_version="example.org/v0", warnings=(OLD,)),
        resource("held", HELD, app="shop"),
        resource("scaled", finding(), app="shop"),
        resource("dark", app="blog", cluster="test", status="Unknown", reason="forbidden"),
        resource("gone", app="blog", cluster="test", status="Missing", severity="medium"),
        resource(
            "image",
            finding("spec.image", severity="high", manager="k9s", live="nginx:2"),
            app="shop",
        ),
    ),
)


@pytest.mark.parametrize(
    ("query", "apps", "objects"),
    [
        ({}, "shop blog broken", "image dark scaled gone held calm"),
        ({"q": "SPEC.IM deployment/"}, "shop", "image"),
        ({"q": "deploy/scaled"}, "shop", "scaled"),
        ({"q": "org/v0"}, "shop", "calm"),
        ({"q": "nginx:2"}, "shop", "image"),
        ({"q": "press gone"}, "blog", "gone"),
        ({"severity": "HIGH", "status": "drifted"}, "shop", "image"),
        ({"q": "brok"}, "broken", ""),
        ({"cluster": "test"}, "blog", "dark gone"),
        ({"app": "blog", "status": "Missing"}, "blog", "gone"),
        ({"status": "Unknown"}, "blog broken", "dark"),
        ({"status": "Synced"}, "", "calm"),
        ({"status": "Held"}, "shop", "held"),
        ({"severity": "medium"}, "shop blog", "scaled gone"),
        ({"manager": "k9s"}, "shop", "image"),
        ({"manager": "k9s", "severity": "medium"}, "", ""),
        ({"api": "example.org/v0 Gadget"}, "shop", "calm"),
        ({"argocd": "missed"}, "shop", "image scaled"),
    ],
)
def test_filters_narrow_apps_and_objects_with_the_worst_first(query, apps, objects):
    found = Overview(MIXED).select(Filters.of(query))
    assert [item.app.name for item in found[0]] == apps.split()
    assert [item.name for item in found[1]] == objects.split()


def test_argo_cd_has_a_column_only_if_it_has_a_verdict(read):
    assert re.search("undrift ?Argo CD ?Findings", read(Staged(MIXED)))
    assert "Argo CD" not in read(Staged(Report(apps=(application("shop", None),))))


def test_it_shows_both_verdicts_counts_causes_apis_and_errors(read):
    words = read(Staged(MIXED))
    for expected in (
        "4 objects differ from Git, and not everything could be checked",
        "1 High 2 Medium 0 Low 2 Not checked 1 Held 1 Argo CD misses",
        "Cluster prod shop Drifted Synced ← misses this 1 high 1 medium",
        "broken Unknown Synced not known",
        "Error in broken: it did not render",
        "1 object not checked: forbidden",
        "kubectl-edit 2 findings k9s 1 finding no manager recorded 1 finding",
        "example.org/v0 GadgetUse example.org/v1",
    ):
        assert expected in words


@pytest.mark.parametrize(
    ("report", "verdict"),
    [
        (Report(resources=(resource("a"),)), "Everything is in sync"),
        (Report(), "Nothing to compare"),
        (Report(resources=(resource("a", HELD),)), "All drift is on hold"),
        (Report(errors=(Failure(message="no"),)), "Not everything could be checked"),
        (Report(resources=(resource("a", status="Unknown"),)), "Not everything could be checked"),
    ],
)
def test_only_a_whole_clean_report_reads_as_in_sync(read, report, verdict):
    words = read(Staged(report))
    assert words.startswith(verdict)
    assert ("in sync" in words) == ("in sync" in verdict)


@pytest.mark.parametrize(("minutes", "trouble"), [(0, "connection refused"), (30, None)])
def test_a_stale_cluster_spoils_a_clean_verdict(view, read, minutes, trouble):
    last_good = now() - timedelta(minutes=minutes)
    view.clusters = [Freshness(cluster="prod", last_good=last_good, trouble=trouble)]
    words = read(view)
    assert words.startswith("Not everything could be checked")
    assert "What is shown of prod may be out of date" in words


def test_a_large_fleet_is_paged(client_of, read):
    view = Staged(fleet(1000, 10))
    assert len(client_of(view).get("/").data) < 60_000
    assert "31\N{EN DASH}60 of 10000 objects" in read(view, "/?page=2")
    assert "997\N{EN DASH}1000 of 1000 apps" in read(view, "/?apps=9999&page=x&span=?")


def test_the_chart_leaves_out_the_time_before_the_history(view, client_of):
    view.trend = lambda instants: ([None] * len(instants) + [0, 9, 9, 4])[-len(instants) :]
    page = client_of(view).get("/?span=7d").text
    assert page.count("<rect") == 3
    assert "From 0 to 4 open findings in the last 7d" in page


def test_an_unchanged_page_is_not_sent_again(view, client_of, monkeypatch):
    at = now()
    monkeypatch.setattr("undrift.web.pages.now", lambda: at)
    client = client_of(view)
    edition = re.search('data-edition=("[^"]+")', client.get("/").text)[1]
    assert client.get("/", headers={"If-None-Match": edition}).status_code == 304
    view.show(MIXED)
    assert client.get("/", headers={"If-None-Match": edition}).status_code == 200


def test_text_from_a_cluster_or_a_url_stays_text(client_of):
    bad = "\"'><img src=x>\N{RIGHT-TO-LEFT OVERRIDE}\x1b\ud800"
    found = finding(bad, manager=bad, live=bad)
    warning = Notice("removed-api", bad, bad)
    view = Staged(
        Report(
            apps=(application(bad, bad, bad),),
            errors=(Failure(message=bad, app=bad),),
            notes=(bad,),
            resources=(
                resource(bad, found, app=bad, cluster=bad, namespace=bad, warnings=(warning,)),
                resource(bad, kind=bad, status="Unknown", reason=bad),
            ),
        )
    )
    view.clusters = [Freshness(cluster=bad, last_good=None, trouble=bad)]
    for query in ({}, dict.fromkeys([*Filters.__struct_fields__, "span", "self"], bad[:-1])):
        response = client_of(view).get("/", query_string=query)
        assert response.status_code == 200
        assert "&#34;&#39;&gt;&lt;img src=x&gt;\\u202e\\x1b" in response.text
        assert not re.search("<img src=x|[\u202e\x1b]", response.text)


def test_every_count_includes_whole_objects(read):
    edited = [resource(f"r{n}", finding(severity="high", manager=f"m{n}")) for n in range(10)]
    gone = resource("gone", status="Missing", severity="high", app="shop")
    words = read(Staged(Report(resources=(gone, *edited))))
    assert "11 objects: 10 drifted, 1 missing. 11 High" in words
    assert "and 3 more" in words
    alone = Report(resources=(gone,), apps=(application("shop"),))
    assert "Who causes it no manager recorded 1 finding" in read(Staged(alone))
    assert len(Overview(alone).select(Filters(status="Drifted"))[0]) == 1


def test_a_cluster_out_of_reach_shows_its_last_known_drift_and_its_error_once(read):
    why = "prod does not answer"
    dark = tuple(resource(name, status="Unknown", reason=why) for name in ("api", "web"))
    view = Staged(Report(resources=dark, errors=(Failure(message=why, cluster="prod"),)))
    view.clusters = [Freshness(cluster="prod", last_good=now(), trouble=why)]
    place = {"cluster": "prod", "group": "apps", "kind": "Deployment", "namespace": "shop"}
    change = {"path": "spec.image", "type": "changed", "severity": "high", "manager": "k9s"}
    view.past = lambda _: History(episodes=(Episode(**place, **change, name="web", began=now()),))
    top, objects = read(view).split("Any status")
    assert "2 not checked, 1 error. Of those not checked, 1 differed when last checked." in top
    assert "0 High, and 1 when last checked" in top
    assert (top.count(why), "When last seen" in top) == (1, False)
    assert re.search("web .* When last checked: changed spec.image k9s high .*/api", objects)


def test_what_only_follows_from_an_outage_gets_no_notice_of_its_own(read):
    why = "prod does not answer"
    errors = (
        Failure(message=why),
        Failure(message=f"cannot look for orphans among secrets: {why}", cluster="prod"),
        Failure(message="no such chart", app="shop", cluster="prod"),
    )
    dark = resource("web", status="Unknown", reason=f"its desired state may be out of date: {why}")
    view = Staged(Report(resources=(dark,), errors=errors))
    view.clusters = [Freshness(cluster="prod", last_good=now(), trouble=why)]
    top = read(view).split("Any status")[0]
    assert (top.count(why), top.count("no such chart")) == (1, 1)


def test_choosing_an_app_keeps_the_other_filters(client_of):
    page = client_of(Staged(MIXED)).get("/?severity=high&page=2").text
    assert 'href="./?severity=high&amp;app=shop"' in page


def test_one_bulk_change_is_one_cause_that_leads_to_its_objects(read):
    def named(name, **data):
        return {**config_map(**data), "metadata": {"name": name, "namespace": "shop"}}

    live = [*(named(name, size="2") for name in "abc"), named("d", size="1")]
    view = RecordedView(scanned([named(name, size="1") for name in "abcde"], live))
    assert re.search("Causes .*changed data.size 3 ", read(view))
    assert "Objects 3 of 5" in read(view, "/?cause=changed+data.size")


def test_a_cause_counts_each_severity_as_the_tiles_do(read):
    def objects(value):
        hidden = {**config_map("db", key=value), "kind": "Secret"}
        return [hidden, config_map("a", key=value), config_map("b", key=value)]

    words = read(RecordedView(scanned(objects("b2xk"), objects("bmV3"))))
    assert "1 High 2 Medium" in words
    assert "changed data.key 1 high 2 medium" in words


def test_the_chart_marks_and_names_its_gaps(view, client_of, read):
    start, step = now() - timedelta(minutes=30), timedelta(hours=1) / 47
    view.trend = lambda instants: [0] * len(instants)
    view.gaps = lambda since: [
        Gap(start=since, end=start, cause="no history"),
        Gap(start=start, end=start + 3 * step, cause="not running"),
        Gap(start=now() - step / 2, end=None, cause="could not check", app="shop"),
    ]
    assert client_of(view).get("/?span=1h").text.count('class="unwatched"') == 4 + 1
    words = read(view, "/?span=1h")
    assert re.search("2 gaps .* shop could not be checked from .* was not running for 3m", words)


def test_users_unmanaged_objects_and_flux_apps_are_shown_and_can_be_chosen(read):
    stray = UnmanagedResource(
        **{**asdict(resource("stray")), "status": "Unmanaged", "severity": "high"},
        manager="kubectl-create",
        user="alice@example.com",
    )
    app = AppReport(name="kustomization/flux-system/shop", type="kustomization", cluster="prod")
    edited = (resource(name, finding(user=f"{name}@example.com")) for name in ("alice", "bob"))
    view = Staged(Report(apps=(app,), resources=(stray, *edited)))
    words = read(view)
    assert "Users alice@example.com 2 findings bob@example.com 1 finding" in words
    assert "alice@example.com with kubectl-create" in words
    assert "kustomization/flux-system/shop Flux" in words
    for query in ("user=alice@example.com", "q=alice@"):
        assert re.findall(r"Deployment/(\w+)", read(view, f"/?{query}")) == ["stray", "alice"]
