"""Wildcards and filters choose findings, and name none."""

from datetime import timedelta

import pytest

from tests.triage.fleet import drifted, save, scanned
from undrift.model.errors import InputError
from undrift.model.objects import Ref
from undrift.scan.selection import Selection

IMAGE = "spec.template.spec.containers[name=app].image"


@pytest.mark.parametrize(
    ("selection", "names"),
    [
        ({"actors": ("person",)}, "flags"),
        ({"managers": ("cost-*",), "only": ("cm/*1",)}, "c1"),
        ({"since": timedelta(hours=1)}, "flags gone web"),
        ({"since": timedelta(minutes=1), "actors": ("person",)}, ""),
        ({"severity": "high"}, "web"),
        ({"only": ("*:data.cost",)}, "c0 c1"),
        ({"only": ("*/*:data.col*",)}, "flags"),
        ({"only": ("deploy/shop/*:spec.template.spec.containers[*].image",)}, "web"),
        ({"only": ("cm/g*",)}, "gone"),
        ({"exclude": ("cm/c*",)}, "flags gone web"),
    ],
)
def test_what_is_chosen(tmp_path, selection, names):
    save(tmp_path, 2)
    assert drifted(scanned(tmp_path, **selection)) == set(names.split())


@pytest.mark.parametrize(
    "selection",
    [{"only": ("cm/sho*",)}, {"exclude": ("*:data.a",)}, {"actors": ("x",)}, {"severity": "x"}],
)
def test_a_mistake_is_an_error(tmp_path, selection):
    save(tmp_path)
    with pytest.raises(InputError):
        scanned(tmp_path, **selection)


def test_only_an_id_or_a_literal_path_names_a_finding(tmp_path):
    save(tmp_path)
    [web] = [result for result in scanned(tmp_path).checked if result.ref.name == "web"]
    [drift] = web.drifts

    def names(*only):
        return Selection(only).names_finding(web.ref, web.resource, drift)

    assert names(drift.finding.id)
    assert names(f"deploy/web:{IMAGE}", "*")
    for wide in ("*", f"*:{IMAGE}", f"deploy:{IMAGE}", f"deploy/w*:{IMAGE}", "deploy/web:spec.*"):
        assert not names(wide)
        assert not names(wide, "deploy/web:spec.replicas")
    assert not Selection(("deploy/*",)).names(web.ref, web.resource)
    assert Selection(managers=("*", "kubectl-*")).named_managers == ["kubectl-*"]


def test_a_wildcard_path_that_matches_nothing_is_noted(tmp_path):
    save(tmp_path)
    notes = scanned(tmp_path, only=("*:spec.replcias",)).report.notes
    assert '--only "*:spec.replcias" matches no finding' in notes


def test_a_pattern_for_the_kind_names_nothing():
    flags = Ref("", "ConfigMap", "shop", "flags")
    assert Selection(only=("configmap/flags",)).names(flags, None)
    assert not Selection(only=("configma?/flags",)).names(flags, None)
