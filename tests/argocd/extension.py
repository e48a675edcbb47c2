"""Puts a daemon behind real Argo CD's proxy, with the settings that undrift prints."""

import contextlib

import urllib3

from tests.argocd.servers import NAMESPACE
from tests.support.daemon import watching
from tests.support.plane import eventually
from tests.support.samples import secret

TOKEN = "the-proxys-own-token"


@contextlib.contextmanager
def behind_the_proxy(argocd, space, *apps):
    """Yields once the administrator gets a report of the first app through the proxy."""
    proxy = secret("undrift-proxy", authorization=f"Bearer {TOKEN}")
    proxy["metadata"]["labels"] = {"app.kubernetes.io/part-of": "argocd"}
    space.plane.kubectl("apply", "-n", NAMESPACE, "-f", "-", stdin=proxy)
    flags = ["--extension-token-file", space.write("proxy-token", TOKEN), "--no-leader-election"]
    sources = [f"--app={app}" for app in apps]
    with watching(space, *sources, *flags, UNDRIFT_TOKEN="another") as daemon:
        printed = space.undrift("extension", "manifests", "--url", daemon.url, exits=0).stdout
        # Here no Deployment runs argocd-server, so the last part has nothing to merge into.
        settings = printed.rpartition("\n---\n")[0]
        space.plane.kubectl("apply", "--server-side", "-f", "-", stdin=settings)
        eventually(lambda: proxied(argocd, argocd.token, apps[0]).status == 200, seconds=60)
        yield daemon


def proxied(argocd, token, app, path="extension/v1/report", **headers):
    """Asks as the script does, with the session `token`."""
    headers |= {"Argocd-Application-Name": f"{NAMESPACE}:{app}", "Argocd-Project-Name": "default"}
    headers["Cookie"] = f"argocd.token={token}"
    return urllib3.request("GET", f"{argocd.url}/extensions/undrift/{path}", headers=headers)
