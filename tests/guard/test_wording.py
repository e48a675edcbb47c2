"""The guard offers an adopt command that can be run as it is."""

import pytest
from msgspec.structs import replace

from tests.support.samples import config_map
from tests.web.views import application, finding, scanned
from undrift.daemon.admission.judge import Harm
from undrift.daemon.admission.wording import warnings
from undrift.sources.app import AppRef
from undrift.sources.options import Sources
from undrift.sources.session import Session

RELEASE = "helm-release"


@pytest.mark.parametrize(
    ("app_type", "sources", "expected"),
    [
        (None, Sources(files=("a b.yaml",), kustomize=("prod",)), "-f 'a b.yaml' -k prod -n shop"),
        ("application", Sources(all_apps=True), "--app web --checkout ."),
        (
            RELEASE,
            Sources(chart="chart", values=("v.yaml",)),
            "--helm-release web --chart chart --values v.yaml -n shop",
        ),
        (RELEASE, Sources(all_helm_releases=True), None),
    ],
)
def test_the_adopt_command_names_the_source(app_type, sources, expected):
    (last,) = scanned([config_map()], []).checked
    session = last.target.app.session
    app = replace(last.target.app, session=Session(sources, session.clusters, session.policy))
    target = replace(last.target, app=app, namespace="shop")
    if app_type:
        app = replace(app, ref=AppRef(app_type, "web"))
        target = replace(target, app=app, report=application("web"))
    lines = warnings(Harm(last.with_target(target), (finding(),)))
    offered = [line.partition("undrift adopt ")[2] for line in lines if "adopt" in line]
    only = f"--only ConfigMap/{last.ref.namespace}/flags"
    assert offered == ([f"{expected} {only}"] if expected else [])
