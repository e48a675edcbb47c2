"""The values that the Helm search tries, for the forms in which charts take a setting."""

from itertools import islice

import pytest

from tests.adopt.support import deployment, variables
from undrift.adopt.helm.chart import Chart
from undrift.adopt.helm.moves import moves
from undrift.adopt.helm.ranking import Ranking
from undrift.adopt.helm.usage import Usage

FROM_NAME = {"fieldRef": {"fieldPath": "metadata.name"}}
IMAGE = {"repository": "web", "tag": "1.0"}
HUB = {"registry": "hub.io", **IMAGE}


def flags(*args):
    return {"args": list(args)}


def port(number):
    return {"ports": [{"name": "http", "containerPort": number}]}


@pytest.mark.parametrize(
    ("old", "new", "values", "wanted"),
    [
        ({}, flags("--v=3"), {"extraArgs": []}, {"extraArgs": ["--v=3"]}),
        ({}, flags("--v=3"), {"extraArgs": []}, {"extraArgs": ["v=3"]}),
        ({}, flags("--v=3"), {"extraArgs": {}}, {"extraArgs": {"v": "3"}}),
        (flags("--a"), flags("--a", "--b"), {"args": []}, {"args": ["--a", "--b"]}),
        (flags("--in=a"), flags("--in=a", "--in=b"), {"from": ["a"]}, {"from": ["a", "b"]}),
        (flags("--in=a,b"), flags("--in=a,c"), {"from": ["a", "b"]}, {"from": ["a", "c"]}),
        (flags("--heap=64mb"), flags("--heap=128mb"), {"size": 64}, {"size": 128}),
        # As a number, Helm would print it as 2e+06.
        (flags("--most=10"), flags("--most=2000000"), {"most": 10}, {"most": "2000000"}),
        (flags("--quiet"), {}, {"quiet": True}, {"quiet": False}),
        ({}, {"env": variables(A="b")}, {"env": ""}, {"env": "- name: A\n  value: b\n"}),
        (
            {},
            {"env": [{"name": "POD", "valueFrom": FROM_NAME}]},
            {"envValueFrom": {}},
            {"envValueFrom": {"POD": FROM_NAME}},
        ),
        (port(80), port(81), {"listen": {"http": 80}}, {"listen": {"http": 81}}),
        (
            {},
            {"image": "web:1.0@sha256:ab"},
            {"image": IMAGE | {"sha": ""}},
            {"image": IMAGE | {"sha": "ab"}},
        ),
        (
            {},
            {"image": "web:1.0@sha256:ab"},
            {"image": IMAGE},
            {"image": IMAGE | {"tag": "1.0@sha256:ab"}},
        ),
        (
            {"image": "hub.io/web:1.0"},
            {"image": "mirror.io/hub/web:1.1"},
            {"image": HUB},
            {"image": HUB | {"registry": "mirror.io/hub", "tag": "1.1"}},
        ),
    ],
)
def test_the_right_values_are_among_the_first_few(old, new, values, wanted):
    manifest = deployment(**old)
    ranking = Ranking(values, (), Usage(Chart(), None), manifest)
    assert wanted in islice(moves(values, ranking, manifest, deployment(**new)), 8)
