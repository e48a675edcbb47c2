"""Uses the extension inside real Argo CD's page, in both themes, and takes the README's picture.

`python -m scripts.screenshot_extension [FOLDER]` needs what `make test-argocd` needs, and an
`argocd` that has its page built in. FOLDER gets a picture of each step.
"""

import contextlib
import json
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.argocd import servers
from tests.argocd.driver import Driver
from tests.argocd.extension import behind_the_proxy
from tests.support.browser import chromium, window
from tests.support.plane import control_plane
from tests.support.repos import serving
from tests.support.samples import shared_crds
from tests.support.space import Space
from tests.support.tools import ROOT
from undrift.demo.recording import manifest_files
from undrift.extension.install import script

PICTURE = ROOT / "docs" / "images" / "extension.png"
# argocd-server serves extensions from this folder, and has no flag for another.
EXTENSIONS = Path("/tmp/extensions")


def drift(app):
    app.commit({f.name: f.read_text() for f in manifest_files() if f.stem != "project"})
    app.create()
    app.sync()
    variable = {"name": "app", "env": [{"name": "TRACE", "value": "1"}]}
    patch = json.dumps({"spec": {"template": {"spec": {"containers": [variable]}}}})
    strategic = "--patch-type=application/strategic-merge-patch+json"
    app.app(
        "patch-resource", "--kind=Deployment", "--resource-name=web", strategic, "--patch", patch
    )
    app.space.patch("configmap/settings", {"data": {"debug": "true"}}, "kubectl-edit")
    app.space.patch("deploy/worker", {"metadata": {"labels": {"parked": "true"}}}, "image-janitor")
    app.settles("Synced")


def look(page, app, theme, folder):
    def picture(step):
        page.wait_for_timeout(1000)
        page.screenshot(path=folder / f"{theme}-{step}.png")

    address = f"{app.argocd.url}/applications/{servers.NAMESPACE}/{app.name}"
    page.context.add_cookies(
        [{"name": "argocd.token", "value": app.argocd.token, "url": app.argocd.url}]
    )
    page.emulate_media(color_scheme=theme)
    page.goto(f"{address}?view=tree")
    page.get_by_role("button", name="3 drifted").click()
    page.get_by_text("Commands").first.click()
    picture("flyout")
    page.goto(f"{address}?view=Drift")
    expect(page.locator(f".theme-{theme} .undrift-page")).to_contain_text("image-janitor")
    picture("view")
    for node in ("apps/Deployment/shop/web/0", "example.org/Gadget/shop/search/0"):
        page.goto(f"{address}?view=tree&node={node}")
        page.locator(".sliding-panel--opened").get_by_text("Drift", exact=True).click()
        expect(page.locator(".undrift-page")).to_contain_text("The server prefers")
        picture(node.split("/")[1])


def main():
    servers.enter_private_network()
    EXTENSIONS.mkdir(exist_ok=True)
    with contextlib.ExitStack() as stack:
        served = stack.enter_context(tempfile.TemporaryDirectory(dir=EXTENSIONS))
        (Path(served) / "extension.js").write_text(script())
        plane = stack.enter_context(control_plane())
        plane.install_crds(shared_crds())
        plane.kubectl("create", "namespace", "shop")
        argocd = stack.enter_context(servers.running(plane))
        repo = stack.enter_context(serving(plane.folder / "served")).repository()
        app = Driver(argocd, Space(plane, "shop", plane.folder), repo)
        drift(app)
        stack.enter_context(behind_the_proxy(argocd, app.space, app.name))
        browser = stack.enter_context(chromium())
        folder = Path(sys.argv[1]) if sys.argv[1:] else plane.folder
        for theme in ("light", "dark"):
            with window(browser, viewport={"width": 1700, "height": 1000}) as page:
                look(page, app, theme, folder)
        PICTURE.write_bytes((folder / "light-view.png").read_bytes())


if __name__ == "__main__":
    main()
