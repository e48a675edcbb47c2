"""Headless Chromium, and axe-core inside it. `python -m tests.support.browser` sets it up."""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support.tools import ROOT

DESKTOP, PHONE = {"width": 1280, "height": 860}, {"width": 375, "height": 740}

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
_DOWNLOADS = ROOT / ".tools" / "browsers"
_PATIENCE_MS = 60_000


def _on_path():
    return next(filter(None, map(shutil.which, _PROGRAMS)), None)


def install():
    if _on_path():
        return
    release = Path("/etc/os-release")
    if release.exists() and "ID=debian" in release.read_text().split() and os.geteuid() == 0:
        quiet = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        packages = ["--no-install-recommends", "chromium", "fonts-dejavu-core"]
        subprocess.run(["apt-get", "install", "-qq", "-y", *packages], check=True, env=quiet)
    else:
        download = [sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"]
        own_folder = {**os.environ, "PLAYWRIGHT_BROWSERS_PATH": str(_DOWNLOADS)}
        subprocess.run(download, check=True, env=own_folder)


@contextlib.contextmanager
def chromium():
    """Fails if there is none: `make test-browser` installs it."""
    os.environ["PLAYWRIGHT_BROWSERS_PATH"] = str(_DOWNLOADS)
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=_on_path(), args=flags)
        with contextlib.closing(browser):
            yield browser


@contextlib.contextmanager
def window(browser, **options):
    """A page whose `complaints` are its console errors, uncaught exceptions and CSP reports."""
    permissions = ["clipboard-read", "clipboard-write"]
    options = {"viewport": DESKTOP, "permissions": permissions, **options}
    with contextlib.closing(browser.new_context(**options)) as context:
        context.set_default_timeout(_PATIENCE_MS)
        page = context.new_page()
        page.complaints = complaints = []
        page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        yield page


def flaws(page):
    """Serious axe-core violations and sideways scrolling: dark on a phone, light on a desktop."""
    found = []
    for theme, size in (("dark", PHONE), ("light", DESKTOP)):
        page.emulate_media(color_scheme=theme)
        page.set_viewport_size(size)
        found += [
            (theme, size["width"], violation["id"], violation["nodes"][0]["html"])
            for violation in Axe().run(page).response["violations"]
            if violation["impact"] in ("serious", "critical")
        ]
        if page.evaluate("document.documentElement.scrollWidth") > size["width"]:
            found.append((theme, size["width"], "scrolls sideways"))
    return found


if __name__ == "__main__":
    install()
