"""What happens to an app beside real Flux. `checks` has a function of the same name for each."""

import os
import subprocess

from tests.flux.driver import flux_object
from tests.support.plane import eventually
from tests.support.repos import as_bytes, below, chart
from tests.support.samples import config_map, deployment, secret

FILLED = """
apiVersion: v1
kind: ConfigMap
metadata: {name: filled}
data:
  zone: ${zone}  # Set for each cluster.
  shell: $zone $${zone} ${size:=small} ${zone^^} ${zone:1:2} ${zone/or/ex} ${zone#*o} ${#zone}
  long: ${words} and ${words}, which makes a line that is folded in another place than before
  pin: code-${pin}
  plain: text
"""
RELEASE = """
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop}
spec:
  interval: 1h
  chart: {spec: {chart: chart, version: "*", sourceRef: {kind: GitRepository, name: shop}}}
  driftDetection: {mode: warn, ignore: [{paths: [/data/free]}]}
  valuesFrom: [{kind: Secret, name: db, valuesKey: pin, targetPath: db.pin}]
  postRenderers:
    - kustomize:
        patches: [{target: {kind: ConfigMap}, patch: "- {op: add, path: /data/post, value: done}"}]
  values:
    zone: ${zone}  # Set for each cluster.
"""
_CHART = chart(
    {name: f"{{{{ .Values.{name} }}}}" for name in ("zone", "level", "free")}
    | {"dial": "tel:{{ .Values.db.pin }}"}
) | {"values.yaml": "{zone: none, level: info, free: free, db: {pin: none}}"}


def _marked(name, key, value):
    marked = config_map(name)
    marked["metadata"]["annotations"] = {f"kustomize.toolkit.fluxcd.io/{key}": value}
    return marked


def every_override(fleet):
    """A folder with no kustomization, from two repositories. Then an object leaves Git."""
    fleet.commit({"maps/lent.yaml": config_map("lent"), "other.yaml": config_map("x")}, "library")
    component = {"kind": "Component", "resources": ["m.yaml"]}
    fleet.commit(
        {
            "prod/deep/filled.yml": FILLED,
            "prod/web/kustomization.yaml": "resources: [../../base/web.yaml]\n",
            "prod/web/unlisted.yaml": config_map("unlisted"),
            "base/web.yaml": deployment(),
            "prod/marks.yaml": [
                _marked("merged", "ssa", "merge"),
                _marked("seed", "ssa", "IfNotPresent"),
                _marked("ignored", "ssa", "Ignore"),
            ],
            "prod/old.yaml": [config_map("old"), _marked("kept", "prune", "disabled")],
            "prod/.sourceignore": "drafts/\n!drafts/ready.yaml\n",
            "prod/drafts/next.yaml": config_map("next"),
            "prod/drafts/ready.yaml": config_map("ready"),
            "prod/sample.yaml": config_map("sample"),
            "extra/kustomization.yaml": component,
            "extra/m.yaml": config_map("extra"),
        }
    )
    include = {"repository": {"name": "library"}, "fromPath": "maps", "toPath": "prod/lent"}
    holders = [{"kind": "ConfigMap", "name": "vars"}, {"kind": "Secret", "name": "vars"}]
    patch = "- {op: replace, path: /spec/replicas, value: 3}"
    fleet.create(
        config_map("vars", zone="north", pin="public", words="several words\n that are long"),
        secret("vars", pin="4711"),
        fleet.git_source("library"),
        fleet.git_source(ignore="/prod/sample.yaml", include=[include]),
        fleet.kustomization(
            path="./prod",
            prune=False,
            components=["../extra", "../absent"],
            ignoreMissingComponents=True,
            buildMetadata=["originAnnotations"],
            images=[{"name": "registry.example.com/web", "newTag": "1.2"}],
            patches=[{"target": {"kind": "Deployment"}, "patch": patch}],
            commonMetadata={"labels": {"team": "shop"}},
            ignore=[{"paths": ["/spec/replicas"], "target": {"kind": "Deploy.*"}}],
            postBuild={"substituteFrom": holders},
        ),
    )
    fleet.reconcile("gitrepository/library", "gitrepository/shop", "kustomization/shop")
    fleet.commit({"prod/old.yaml": None})
    fleet.reconcile("gitrepository/shop", "kustomization/shop")


def encrypted_artifact(fleet):
    """SOPS files in an OCI artifact, applied as a ServiceAccount."""
    subprocess.run(["age-keygen", "-o", "key"], cwd=fleet.folder, check=True, capture_output=True)
    key = (fleet.folder / "key").read_text()
    recipient = key.split("public key: ")[1].split()[0]

    def encrypted(name, content, *flags):
        path = fleet.write(name, as_bytes(content).decode())
        command = ["sops", "encrypt", "--age", recipient, *flags, path]
        env = {"PATH": os.environ["PATH"], "SOPS_DISABLE_VERSION_CHECK": "1"}
        return subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout

    values = "--encrypted-regex=^(data|stringData)$"
    fleet.push(
        {
            "db.yaml": encrypted("db.yaml", secret(user="user-canary", pin="pin-canary"), values),
            "sealed.yaml": encrypted("s.yaml", config_map("sealed", dial="dial-canary"), values),
            "api.env": encrypted("api.env", "TOKEN=env-canary\n"),
            "flags.yaml": config_map(zone="${zone}"),
            "kustomization.yaml": {
                "resources": ["db.yaml", "sealed.yaml", "flags.yaml"],
                "secretGenerator": [{"name": "api", "envs": ["api.env"]}],
            },
        }
    )
    fleet.kubectl("create", "role", "tenant", "--verb=*", "--resource=configmaps,secrets")
    account = f"--serviceaccount={fleet.namespace}:tenant"
    fleet.kubectl("create", "rolebinding", "tenant", "--role=tenant", account)
    address = f"oci://{fleet.server.host}/shop"
    fleet.create(
        secret("age", **{"age.agekey": key}),
        config_map("vars", zone="north"),
        flux_object("OCIRepository", url=address, insecure=True, provider="generic"),
        fleet.kustomization(
            "OCIRepository",
            serviceAccountName="tenant",
            decryption={"provider": "sops", "secretRef": {"name": "age"}},
            postBuild={"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]},
        ),
    )
    fleet.reconcile("ocirepository/shop", "kustomization/shop")
    fleet.kubectl("delete", "secret", "age")


def _plain(fleet, **spec):
    fleet.commit({"flags.yaml": config_map()})
    fleet.create(fleet.git_source(), fleet.kustomization(**spec))
    fleet.reconcile("gitrepository/shop", "kustomization/shop")


def awaiting_health(fleet):
    """The Deployment has no node, so it never becomes healthy."""
    _plain(fleet, wait=True, timeout="10m")
    fleet.commit({"flags.yaml": config_map(colour="green"), "web.yaml": deployment()})
    fleet.reconcile("gitrepository/shop")
    eventually(lambda: fleet.get("deployment/web"), seconds=90)
    eventually(lambda: fleet.condition("kustomization/shop", "Healthy")["status"] == "Unknown")


def commit_does_not_build(fleet):
    _plain(fleet)
    fleet.commit({"flags.yaml": config_map(colour="green"), "broken.yaml": "a: [1"})
    fleet.reconcile("gitrepository/shop")
    fleet.reconcile("kustomization/shop", reason="BuildFailed")


def release_upgraded_by_hand(fleet):
    """A Kustomization deploys the HelmRelease, which has the same name."""
    fleet.commit(below("chart", _CHART) | {"apps/shop.yaml": RELEASE})
    fleet.create(
        secret(pin="x4711"),
        fleet.git_source(),
        fleet.kustomization(path="apps", postBuild={"substitute": {"zone": "north"}}),
    )
    fleet.reconcile("gitrepository/shop", "kustomization/shop", "helmrelease/shop")
    folder, env = fleet.repositories["shop"].folder, {"KUBECONFIG": str(fleet.plane.admin)}
    upgrade = ["helm", "upgrade", "shop", "chart", "--reuse-values", "--set=level=debug"]
    command = [*upgrade, "--force-conflicts", "-n", fleet.namespace]
    subprocess.run(command, cwd=folder, env=os.environ | env, check=True, capture_output=True)


HISTORIES = (
    every_override,
    encrypted_artifact,
    awaiting_health,
    commit_does_not_build,
    release_upgraded_by_hand,
)
