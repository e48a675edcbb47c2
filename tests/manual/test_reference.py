"""The manual's links lead somewhere, and its tables agree with the code.

The table of the gate's rules is checked in `tests/heal/test_rules.py`.
"""

import re
import subprocess
import sys

import msgspec
import yaml

from scripts import write_commands
from tests.manual.pages import PAGES, anchors, blocks, code_in, links, prose, rows, tables
from tests.manual.transcript import steady
from tests.support.tools import ROOT
from undrift.daemon import metrics
from undrift.model.policy import Policy
from undrift.model.policy_file import parse_policy

SOURCE = "\n".join(file.read_text() for file in ROOT.glob("src/undrift/**/*.py"))
POLICY_KEYS = {field.encode_name for field in msgspec.structs.fields(Policy)}


def first_column(table):
    return {name for row in table for name in code_in(row[0])}


def test_every_link_and_anchor_leads_somewhere():
    def leads_somewhere(page, path, anchor):
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    every = [(page, *link) for page in PAGES for link in links(page)]
    assert any(anchor for *_, anchor in every)
    broken = [link for link in every if not leads_somewhere(*link)]
    assert not [f"{page.relative_to(ROOT)}: {path}#{anchor}" for page, path, anchor in broken]


def test_the_readme_links_to_every_page():
    readme = ROOT / "README.md"
    assert set(PAGES) - {ROOT / path for path, _ in links(readme)} == {readme}


def test_the_report_in_the_readme_is_a_part_of_the_demo():
    (shown,) = blocks(ROOT / "README.md", "console")
    command, _, excerpt = shown.partition("\n")
    assert command == "$ undrift demo"
    real = subprocess.run([sys.executable, "-m", "undrift", "demo"], capture_output=True, text=True)
    for paragraph in excerpt.split("\n\n"):
        assert steady(paragraph) in steady(real.stdout)


def test_the_page_of_commands_is_current():
    assert write_commands.PAGE.read_text() == write_commands.page(), "run `make manual`"


def test_every_flag_in_a_table_of_flags_exists():
    options = (option for each in write_commands.commands().values() for option in each.params)
    real = {name for option in options for name in (*option.opts, *option.secondary_opts)}
    cells = " ".join(first_column([*rows("Flag"), *rows("Filter")]))
    listed = set(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", cells))
    assert listed == {name for name in real if name.startswith("-")}


def test_the_table_of_metrics_has_each_with_its_labels():
    listed = {name: code_in(row[1]) for row in rows("Metric") for name in code_in(row[0])}
    real = {f"undrift_{name}": list(labels) for name, (labels, _) in metrics._METRICS.items()}
    assert listed == real


def test_the_table_of_warnings_has_each():
    # The one warning whose type is not written where it is made comes from the schema's validation.
    real = {*re.findall(r'\bNotice\(\s*"([a-z-]+)"', SOURCE), "unknown-field"}
    assert first_column(rows("Warning")) == real


def test_the_tables_of_what_explains_a_difference_have_each_rule():
    data = "\n".join(file.read_text() for file in ROOT.glob("src/undrift/compare/data/*.yaml"))
    real = {*re.findall(r'(?:\bWhy\(\s*|\brule = )"([a-z-]+)"', SOURCE)}
    real |= {*re.findall(r"\brule: ([a-z-]+)", data)}
    listed = tables(ROOT / "docs/comparison.md", "Rule")
    assert first_column(row for table in listed for row in table) == real


def test_the_table_of_the_policy_has_each_key():
    assert first_column(tables(ROOT / "docs/policy.md", "Key")[0]) == POLICY_KEYS


def test_every_key_inside_the_policy_is_mentioned():
    sections = msgspec.json.schema(Policy)["$defs"].values()
    keys = {key for section in sections for key in section.get("properties", ())}
    code = (text for page in PAGES for text in (*code_in(prose(page)), *blocks(page, "yaml")))
    unmentioned = keys - set(re.findall(r"\w+", " ".join(code)))
    assert not unmentioned


def test_the_policies_that_are_shown_load_and_the_defaults_are_the_real_ones():
    def is_policy(text):
        first = next(yaml.safe_load_all(text))
        return ".undrift.yaml" in text or (isinstance(first, dict) and POLICY_KEYS & first.keys())

    shown = [(page, text) for page in PAGES for text in blocks(page, "yaml") if is_policy(text)]
    assert shown
    for page, text in shown:
        policy = parse_policy(text, page.name)
        if "the defaults" in text.partition("\n")[0]:
            assert policy == Policy(), page.name
