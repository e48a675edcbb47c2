"""The script in Chromium, in a small page that hosts it as Argo CD's does."""

from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.extension import react
from tests.extension.conftest import MARKUP, PROXIED, client_of, view_of
from undrift.extension.install import script

pytestmark = pytest.mark.browser

PROXY = "/argo/extensions/undrift"


class Host:
    """Answers the browser's requests itself, so nothing listens. `answer` stands in for undrift."""

    def __init__(self, page, view):
        self.page, self.client, self.answer = page, client_of(view), None
        self.files = {
            "/argo/applications/shop": (Path(__file__).parent / "host.html").read_text(),
            "/argo/react.js": react.bundle(),
            "/argo/extensions.js": script(),
        }
        page.route("**/*", self._serve)
        page.goto("http://localhost/argo/applications/shop")

    def show(self, *parts, app="shop", resource=None):
        metadata = {"name": app, "namespace": "argocd", "uid": "app"}
        props = {"application": {"metadata": metadata, "spec": {"project": "default"}}}
        props["resource"] = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": resource}
        self.page.evaluate("([parts, props]) => show(parts, props)", [parts, props])

    def _serve(self, route):
        url = urlsplit(route.request.url)
        if not url.path.startswith(PROXY):
            kind = "javascript" if url.path.endswith(".js") else "html"
            route.fulfill(body=self.files[url.path], content_type=f"text/{kind}; charset=utf-8")
        elif self.answer:
            route.fulfill(**self.answer)
        else:
            assert route.request.method == "GET"
            sent = ("Argocd-Application-Name", "Argocd-Project-Name")
            headers = {**PROXIED, **{name: route.request.headers[name.lower()] for name in sent}}
            reply = self.client.get(f"{url.path.removeprefix(PROXY)}?{url.query}", headers=headers)
            route.fulfill(status=reply.status_code, body=reply.text, content_type=reply.mimetype)


def test_from_the_status_item_to_a_command_and_a_diff(page, fleet):
    host = Host(page, fleet)
    host.show("status")
    page.get_by_role("button", name="2 drifted").click()
    flyout = page.locator("#flyout")
    for text in ("ConfigMap default/gone Missing", "kubectl-edit", "at or before", MARKUP):
        expect(flyout).to_contain_text(text)
    flyout.get_by_text("Commands").first.click()
    flyout.get_by_role("button", name="Copy").first.click()
    expect(flyout.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").startswith("undrift heal --app shop ")

    host.show("tab", resource={"name": "flags", "namespace": "default"})
    expect(page.locator(".undrift-live")).to_contain_text(MARKUP)
    expect(page.locator("#tab")).to_contain_text("Git uses v1.The server prefers v1.")
    assert not page.locator("img").count()

    host.show("tab", resource={"name": "bystander", "namespace": "default"})
    expect(page.locator("#tab")).to_contain_text("does not compare this object")
    host.show("status", app="calm")
    expect(page.locator("#status")).to_contain_text("No drift")
    assert not page.complaints


def test_an_app_that_was_not_fully_checked_is_not_called_free_of_drift(page):
    errors = [{"message": "shop: it does not render", "app": "shop"}]
    Host(page, view_of({"shop": [("flags", {"a": "b"}, {"a": "b"})]}, errors)).show(
        "status", "view"
    )
    expect(page.locator("#view")).to_contain_text("could not check everything")
    expect(page.locator("#status")).to_contain_text("Unknown")


def test_each_failure_names_its_setting_and_leaves_the_page_standing(page, fleet):
    host, as_json = Host(page, fleet), {"content_type": "application/json"}
    answers = {
        "server.enable.proxy.extension": {"status": 404, "body": "404 page not found"},
        "Set extension.config.undrift": {"status": 404, "body": "Extension not found"},
        "argocd-rbac-cm": {"status": 401, "body": "Unauthorized extension request"},
        "Sign in again": {"status": 400, "body": "Invalid headers"},
        "check the url": {"status": 502, "body": ""},
        "--allowed-host": {"status": 403, "body": '{"error": "add --allowed-host"}', **as_json},
        "different releases": {"body": '{"version": 2}', **as_json},
        "cannot show its report": {"body": '{"version": 1}', **as_json},
    }
    for number, (words, host.answer) in enumerate(answers.items()):
        host.show("status", "view", app=f"app-{number}")
        expect(page.locator("#view")).to_contain_text(words)
        expect(page.locator("#status")).not_to_contain_text("No drift")
        expect(page.locator("h1")).to_have_text("Host")
