"""The pages in headless Chromium."""

import re

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from tests.support.browser import PHONE, flaws
from tests.support.daemon import watching
from tests.support.samples import deployment, gadget
from tests.web.views import Staged, application, finding, fleet, resource, scanned
from undrift.daemon.view import Freshness
from undrift.model.report import Failure, Report
from undrift.model.times import now
from undrift.report.outcome import Outcome
from undrift.report.page import page as report_page
from undrift.web.server import serving

pytestmark = pytest.mark.browser


def served(view, token=None, listen="127.0.0.1:0"):
    return serving(view, listen=listen, token=token, arguments=())


def expect_heading(page, text):
    expect(page.locator("h1")).to_have_text(text, use_inner_text=True)


def open_tab(page, name):
    page.locator("#tabs").get_by_role("link", name=name).click()
    expect(page.locator("#tabs [aria-current]")).to_contain_text(name)
    page.wait_for_load_state()


def test_an_edit_appears_and_can_be_followed_to_its_lines(space, page):
    space.deploy(deployment(), gadget(version="v1alpha1", size="large"))
    with watching(space, UNDRIFT_TOKEN="open sesame") as daemon:
        page.goto(daemon.url)
        assert not flaws(page)
        page.get_by_label("Token").fill("open sesame")
        page.keyboard.press("Enter")
        expect_heading(page, "Everything is in sync")

        space.kubectl("set", "env", "deployment/web", "TRACE=1", "MODE=slow")
        expect_heading(page, "1 object differs from Git")
        expect(page.locator("#objects")).to_contain_text("env[name=TRACE]")
        assert not flaws(page)

        page.get_by_role("link", name="Deployment/web").click()
        second = page.locator(".finding").nth(1)
        second.locator("summary").click()
        copy = second.get_by_role("button", name="Copy: ignore")
        copy.click()
        expect(page.get_by_role("status")).to_have_text("Copied")
        rule = page.evaluate("navigator.clipboard.readText()")
        assert rule.startswith("ignoreDifferences:\n- group: apps\n  kind: Deployment\n")
        space.kubectl("set", "image", "deployment/web", "app=registry.example.com/web:2")
        expect(page.locator(".finding")).to_have_count(3)
        expect(page.locator(".finding").nth(2).locator(".copy").last).to_be_focused()
        assert not flaws(page)

        for tab, text in (
            (
                "Diff",
                re.compile(
                    r"value: fast\s*value: slow\s*kubectl-set,? (at or before )?\d+[sm] ago"
                ),
            ),
            ("Desired", "git.yaml:1"),
            ("Explained", "deployment.kubernetes.io/revision"),
            ("History", "env[name=TRACE]"),
        ):
            open_tab(page, tab)
            expect(page.locator("main > .card")).to_contain_text(text)
            assert not flaws(page), tab

        page.get_by_role("link", name="Overview").click()
        page.get_by_role("link", name="Gadget/g").click()
        open_tab(page, "Live")
        live = page.locator("#lines")
        expect(live).to_contain_text("apiVersion: example.org/v1alpha1")
        expect(live).to_contain_text("The server warns: example.org/v1alpha1 Gadget is deprecated")
        assert not flaws(page)
        page.get_by_role("link", name="example.org/v1 server's preferred").click()
        expect(live.get_by_text("apiVersion: example.org/v1", exact=True)).to_be_visible()
        expect(live).not_to_contain_text("deprecated")

        page.get_by_role("button", name="Sign out").click()
        expect_heading(page, "Sign in")
    assert not page.complaints


def test_an_update_keeps_typed_text_focus_and_scroll(page):
    report = fleet(200, 3)
    view = Staged(report)
    with served(view) as url:
        page.goto(url)
        page.keyboard.press("/")
        page.keyboard.type("web-1")
        expect(page).to_have_url(f"{url}/?q=web-1")
        expect(page.locator("#objects-title")).to_contain_text("333 of 600")
        page.keyboard.type("0")
        page.get_by_label("Cluster", exact=True).select_option("cluster-1")
        expect(page).to_have_url(f"{url}/?q=web-10&cluster=cluster-1")
        expect(page.locator("#objects-title")).to_contain_text("15 of 600")

        link = page.locator("#objects .name").last
        link.focus()
        top = link.bounding_box()["y"]
        extra = resource("web-10-new", finding(severity="high"), cluster="cluster-1")
        first = resource("elsewhere", cluster="a-new-one")
        view.show(replace(report, resources=(*report.resources, extra, first)))
        expect(page.locator("#objects .name").first).to_have_text("Deployment/web-10-new")
        expect(link).to_be_focused()
        assert link.bounding_box()["y"] == pytest.approx(top, abs=2)
        expect(page.get_by_role("searchbox")).to_have_value("web-10")
        expect(page.get_by_label("Cluster", exact=True)).to_have_value("cluster-1")

        page.get_by_label("Severity", exact=True).select_option("high")
        expect(page.locator("#objects-title")).to_contain_text("1 of 602")
        page.go_back()
        expect(page.locator("#objects-title")).to_contain_text("16 of 602")
        expect(page.get_by_label("Severity", exact=True)).to_have_value("")
    assert not [complaint for complaint in page.complaints if "REFUSED" not in complaint]


def test_it_says_when_it_is_starting_cut_off_or_signed_out(view, page):
    view.ready = False
    with served(view) as url:
        page.goto(url)
        expect_heading(page, "The first check is running")
        assert not flaws(page)
        view.ready = True
        expect_heading(page, "Everything is in sync")
    expect(page.get_by_role("alert")).to_contain_text("Lost contact with the daemon")
    expect_heading(page, "Out of date: Everything is in sync")
    assert not flaws(page)
    address = url.removeprefix("http://")
    with served(view, listen=address):
        expect(page.locator("#contact")).to_be_empty()
        view.alive = False
        expect(page.locator("main")).to_contain_text("undrift has stopped watching")
        assert not flaws(page)
    with served(view, "token", address):
        expect(page.get_by_role("alert")).to_contain_text("You are signed out")
        expect(page.locator("main")).to_be_empty()


def test_errors_empty_lists_and_long_names_are_accessible(page):
    report, long = fleet(30, 2), "x" * 253
    odd = (
        resource(long, finding(long, manager=long[:128]), app=long, cluster=long),
        resource("dark", status="Unknown", reason=long, app="app-1"),
        resource("gone", status="Missing", severity="high"),
        resource("held", finding(held_until="2999-01-01T00:00:00Z")),
    )
    failure = Failure(message="it did not render", app="app-2")
    view = Staged(replace(report, errors=(failure,), resources=report.resources + odd))
    view.clusters = [Freshness(cluster=long, last_good=None, trouble="connection refused")]
    with served(view) as url:
        for shown, query in ((view.report(), ""), (report, "?app=none"), (Report(), "")):
            view.show(shown)
            page.goto(f"{url}/{query}")
            assert not flaws(page), query
        assert not page.complaints


def test_the_reports_table_keeps_words_whole_on_a_phone(page):
    scan = scanned([gadget()], [])
    missing = replace(scan.report.resources[0], app="notifications")
    apps = (application("notifications", cluster="production"),)
    report = replace(scan.report, apps=apps, resources=(missing,))
    page.set_content(report_page(Outcome.of(replace(scan, report=report)), now()))
    page.set_viewport_size(PHONE)
    lines = """cell => {
        const range = document.createRange();
        range.selectNodeContents(cell);
        return range.getClientRects().length;
    }"""
    for word in ("App", "notifications", "production"):
        assert page.locator("table").get_by_text(word, exact=True).evaluate(lines) == 1, word
    assert not flaws(page)
