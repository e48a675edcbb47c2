"""Through real Argo CD's proxy, an account reads no more than Argo CD would show it."""

import json

import pytest

from tests.argocd.driver import maps
from tests.argocd.extension import behind_the_proxy, proxied
from tests.argocd.servers import NAMESPACE
from tests.support.plane import eventually

pytestmark = pytest.mark.argocd


def account_for(app):
    """The token of an account that may see this one app, and use the extension."""
    rules = f"p, tenant, applications, get, default/{app.name}, allow\n"
    rules += "p, tenant, extensions, invoke, undrift, allow\n"
    settings = {"cm": {"accounts.tenant": "apiKey"}, "rbac-cm": {"policy.csv": rules}}
    for name, data in settings.items():
        patch = json.dumps({"data": data})
        app.space.plane.kubectl("patch", "-n", NAMESPACE, f"cm/argocd-{name}", "-p", patch)
    generate = ("account", "generate-token", "--account=tenant")
    return eventually(lambda: app.argocd(*generate, check=False).strip())


def test_an_account_that_may_see_one_app_reads_only_that_one(app):
    argocd, other = app.argocd, f"{app.name}-other"
    app.commit(maps(flags="blue") | {"other/ledger.yaml": maps(ledger="blue")["ledger.yaml"]})
    app.create()
    app.sync()
    destination = ("--dest-name=in-cluster", f"--dest-namespace={app.name}")
    argocd("app", "create", other, f"--repo={app.repo.url}", "--path=other", *destination)
    argocd("app", "sync", other)
    app.edit("flags", debug="by-hand")
    app.edit("ledger", balance="private")
    tenant = account_for(app)

    with behind_the_proxy(argocd, app.space, app.name, other):
        eventually(lambda: b"private" in proxied(argocd, argocd.token, other).data)
        eventually(lambda: b"by-hand" in proxied(argocd, tenant, app.name).data)
        assert b"ledger" not in proxied(argocd, tenant, app.name).data
        assert proxied(argocd, tenant, other).status == 401
        for path in ("api/v1/report", "metrics", ""):
            assert proxied(argocd, tenant, app.name, path).status == 401
