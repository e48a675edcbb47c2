"""Takes the README's picture of `undrift demo --web`: `python -m scripts.screenshot`."""

from tests.support.browser import chromium, window
from tests.support.tools import ROOT
from undrift.demo.recording import demo_scan_by_app
from undrift.demo.view import RecordedView
from undrift.web.server import serving

PICTURE = ROOT / "docs" / "images" / "page.png"


def main():
    view = RecordedView(demo_scan_by_app())
    with (
        serving(view, listen="127.0.0.1:0", token=None, arguments=()) as url,
        chromium() as browser,
        window(browser, viewport={"width": 1280, "height": 776}) as page,
    ):
        page.goto(url)
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
