import pytest

from tests.reports.scans import outcome
from tests.support.samples import config_map
from undrift.model.report import AppReport, Failure
from undrift.model.times import now
from undrift.report.markdown import markdown
from undrift.report.page import page
from undrift.report.terminal import Paint
from undrift.report.text import text_report


@pytest.mark.parametrize("verdict", [None, "Synced"])
def test_argo_cd_has_a_column_only_if_it_has_a_verdict(verdict):
    apps = (
        AppReport(name="shop", type="kustomization"),
        AppReport(name="blog", type="application", argocd_status=verdict),
    )
    failed = (Failure(message="it did not render", app="shop"),)
    found = outcome([config_map()], [config_map()], apps=apps, errors=failed)
    text = "\n".join(text_report(found.report, Paint(), now(), ()))
    for shown in (text, markdown(found), page(found, now())):
        assert "CLUSTER" in shown.upper()
        assert ("ARGO CD" in shown.upper()) == bool(verdict)
