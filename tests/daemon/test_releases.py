"""Self-heal beside Argo CD: it never reverts a release, and never makes one."""

import base64
import json
from datetime import timedelta

from tests.daemon.helpers import AUTOMATED, data_of, events, quick_policy, set_key
from tests.support.daemon import watching
from tests.support.plane import eventually
from tests.support.repos import application, argocd_secret
from tests.support.samples import config_map
from undrift.model.times import format_time, now

RELEASING = "a release is under way"


def test_a_release_stands_while_the_status_still_names_the_former_revision(space, argo):
    quick_policy(space)
    argo.sync("shop", config_map(), syncPolicy=AUTOMATED)
    with watching(space, *argo.flags, "--self-heal") as daemon:
        released = [config_map(colour="red"), config_map("new")]
        revision = argo.repo.commit({"shop/all.yaml": released})
        state = {"phase": "Succeeded", "finishedAt": format_time(now())}
        state["syncResult"] = {"revision": revision}
        earlier = format_time(now() - timedelta(minutes=1))
        argo.patch("shop", {"status": {"operationState": state, "reconciledAt": earlier}})
        for name in ("flags", "new"):
            daemon.logged("not healed", name=name, reason=RELEASING)
        argo.deploy("shop", *released)

        argo.patch("shop", {"status": {"sync": {"revision": revision}}})
        daemon.becomes("ConfigMap/new", "Synced")
        assert not daemon.records("healed")

        # A later commit that changes nothing here is compared, but never synced.
        revision = argo.repo.commit({"README": "Hello"})
        later = format_time(now() + timedelta(minutes=1))
        argo.patch("shop", {"status": {"sync": {"revision": revision}, "reconciledAt": later}})
        set_key(space, "flags", "colour", "green")
        eventually(lambda: data_of(space) == {"colour": "red"})


def test_an_app_is_healed_once_it_has_been_seen_deployed(space, argo):
    quick_policy(space)
    argo.repo.commit({"shop/all.yaml": [config_map()]})
    source = argo.repo.source("shop")
    app = application(argo.name("shop"), space.namespace, source, syncPolicy=AUTOMATED)
    space.kubectl("create", "-f", "-", stdin=app)
    with watching(space, *argo.flags, "--self-heal") as daemon:
        daemon.logged("not healed", rule="first-sync")
        argo.deploy("shop", config_map())
        daemon.becomes("ConfigMap/flags", "Synced")
        space.kubectl("delete", "configmap/flags")
        daemon.logged("healed", action="create")

        argo.patch("shop", {"status": {"sync": {"status": "OutOfSync"}}})
        page = f"/object?cluster={space.plane.name}&app={argo.name('shop')}&kind=ConfigMap"
        page += f"&namespace={space.namespace}&name=flags"
        eventually(lambda: b"OutOfSync" in daemon.get(page).data)

        space.kubectl("delete", f"application/{argo.name('shop')}")
        eventually(lambda: not daemon.metric("undrift_heals_total"))


def test_an_app_that_is_pointed_at_a_second_cluster(space, argo, remote):
    far = remote.plane
    tls = {"caData": base64.b64encode(far.ca.read_bytes()).decode()}
    config = json.dumps({"bearerToken": far.tokens["admin"], "tlsClientConfig": tls})
    known = argocd_secret("far", "cluster", name="far", server=far.url, config=config)
    space.kubectl("create", "-f", "-", stdin=known)
    quick_policy(space)
    argo.sync("shop", config_map(), syncPolicy=AUTOMATED)
    # The empty -n takes back the one that would narrow the app to this space.
    with watching(space, *argo.flags, "-n", "", "--self-heal", "--interval", "1s") as daemon:
        here, there = ({"name": name} for name in ("in-cluster", "far"))
        moved = {"spec": {"destination": {**there, "namespace": remote.namespace}}}
        space.patch(f"application/{argo.name('shop')}", moved, "Terraform")
        daemon.logged("not healed", cluster="far")

        argo.patch("shop", {"status": {"sync": {"comparedTo": {"destination": here}}}})
        remote.deploy(config_map(colour="red", size="big"))
        daemon.logged("not healed", cluster="far", reason=RELEASING)

        argo.patch("shop", {"status": {"sync": {"comparedTo": {"destination": there}}}})
        set_key(space, "flags", "debug", "1")
        daemon.logged("healed", cluster="far")
        assert data_of(remote) == config_map()["data"]
        eventually(lambda: events(remote, "Healed") and events(space, "Healed", "Application"))
        assert "debug" in data_of(space)
        assert [resource["cluster"] for resource in daemon.report()["resources"]] == ["far"]
