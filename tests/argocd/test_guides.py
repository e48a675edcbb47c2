"""The guides are as true beside real Argo CD as beside the stand-in that `tests/manual` uses."""

import pytest

from tests.argocd import servers
from tests.manual.fleet import practice_cluster
from tests.manual.starts import STARTS
from tests.manual.test_guides import check
from tests.manual.transcript import GUIDES

pytestmark = pytest.mark.argocd


@pytest.mark.parametrize("name", STARTS)
def test_the_guide_holds_beside_real_argo_cd(name):
    with practice_cluster(lambda plane, _: servers.running(plane)) as fleet:
        check(GUIDES / f"{name}.md", fleet)
