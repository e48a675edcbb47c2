"""What installs the extension, on the real API server."""

import base64

import yaml

from tests.daemon.test_chart import helm
from undrift.extension.install import script


def test_the_manifests_merge_into_argo_cd_and_keep_its_own_settings(space):
    space.kubectl("create", "configmap", "argocd-rbac-cm", "--from-literal=policy.csv=g, a, b")
    space.kubectl("create", "deployment", "argocd-server", "--image=argocd-server:3")
    printed = space.undrift(
        "extension", "manifests", "--argocd-namespace", space.namespace, exits=0
    )
    space.kubectl("apply", "--server-side", "-f", "-", stdin=printed.stdout)

    assert space.get("cm/undrift-extension")["data"]["extension.js"] == script()
    assert space.undrift("extension", "script", exits=0).stdout == script()
    assert set(space.get("cm/argocd-rbac-cm")["data"]) == {"policy.csv", "policy.undrift.csv"}
    (service,) = yaml.safe_load(space.get("cm/argocd-cm")["data"]["extension.config.undrift"])[
        "services"
    ]
    assert service["headers"][0]["value"] == "$undrift-proxy:authorization"
    (server,) = space.get("deploy/argocd-server")["spec"]["template"]["spec"]["containers"]
    assert server["image"] == "argocd-server:3"
    assert server["volumeMounts"][0]["mountPath"].startswith("/tmp/extensions/")

    values = yaml.safe_load(space.undrift("extension", "manifests", "--chart-values").stdout)
    assert values["configs"]["cm"] == space.get("cm/argocd-cm")["data"]
    assert values["server"]["volumeMounts"] == server["volumeMounts"]


def test_the_chart_makes_one_token_for_both_sides_and_keeps_it(space):
    def install():
        extension = {"enabled": True, "argocdNamespace": space.namespace}
        done = helm(space, "upgrade", "--install", extension=extension, rbac={"create": False})
        assert not done.returncode, done.stderr
        token = base64.b64decode(space.get("secret/undrift-extension")["data"]["token"])
        header = base64.b64decode(space.get("secret/undrift-proxy")["data"]["authorization"])
        assert header == b"Bearer " + token
        return token

    assert install() == install()
    assert space.get("cm/undrift-extension")["data"]["extension.js"] == script()
    assert "shards" in helm(space, "template", extension={"enabled": True}, shards=2).stderr
