"""Reads the manual's Markdown: its code blocks, tables, links and anchors."""

import re
from collections import Counter

from tests.support.tools import ROOT

PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
_BLOCK = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```$")


def blocks(page, language):
    return [body for said, body in _BLOCK.findall(page.read_text()) if said == language]


def prose(page):
    return _BLOCK.sub("", page.read_text())


def tables(page, first_header):
    """Each table with that first header, as the cells of its rows."""
    found = re.findall(rf"(?m)^\| {first_header} \|.*\n\|[-:| ]+\n((?:\|.*\n)+)", prose(page))
    return [[re.split(r"(?<!\\)\|", row)[1:-1] for row in body.splitlines()] for body in found]


def rows(first_header):
    """The rows of all such tables in the manual."""
    return [row for page in PAGES for table in tables(page, first_header) for row in table]


def code_in(text):
    return re.findall(r"`([^`]+)`", text)


def links(page):
    """Each relative link, as its path and its anchor."""
    text = re.sub(r"`[^`]+`", "", prose(page))
    return re.findall(r"\]\((?![a-z]+:)([^)#]*)#?([^)]*)\)", text)


def anchors(page):
    """The anchors that GitHub gives the page's headings. A repeated one gets a number."""
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"\]\([^)]*\)", "", prose(page)))
    slugs = Counter(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings)
    return {f"{slug}-{n}" if n else slug for slug, count in slugs.items() for n in range(count)}
