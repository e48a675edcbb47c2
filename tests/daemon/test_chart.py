"""The Helm chart, as a real API server takes it, and the daemon as the chart would start it."""

import base64
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

from tests.daemon.helpers import AUTOMATED, data_of, events, set_key
from tests.support.daemon import watching
from tests.support.plane import eventually
from tests.support.samples import config_map, crd
from undrift.daemon.metrics import Readings, exposition
from undrift.model.report import Report
from undrift.model.times import now

CHART = Path(__file__).parents[2] / "charts" / "undrift"


def helm(space, *args, **values):
    given = space.write("values.json", json.dumps({"image": {"repository": "undrift"}, **values}))
    where = ["--kubeconfig", space.plane.admin, "-n", space.namespace]
    command = ["helm", *args, "undrift", CHART, *where, "-f", given]
    return subprocess.run(command, capture_output=True, text=True)


def render(space, **values):
    done = helm(space, "template", **values)
    assert not done.returncode, done.stderr
    return {obj["kind"]: obj for obj in yaml.safe_load_all(done.stdout) if obj}


def container_of(objects):
    return objects["StatefulSet"]["spec"]["template"]["spec"]["containers"][0]


def as_the_pod(space, **values):
    """Installs the chart, and returns the pod's arguments with its ServiceAccount's kubeconfig."""
    objects = render(space, **values)
    space.kubectl("apply", "-f", "-", stdin=list(objects.values()))
    token = space.kubectl("create", "token", "undrift").strip()
    kubeconfig = space.plane.kubeconfig(f"pod-{space.namespace}", {"token": token})
    policy = space.write("policy.yaml", objects["ConfigMap"]["data"]["policy.yaml"])
    args = [arg for arg in container_of(objects)["args"] if not arg.startswith("--listen")]
    args = [arg.replace("/etc/undrift/policy.yaml", str(policy)) for arg in args]
    password = base64.b64decode(objects["Secret"]["data"]["token"]).decode()
    env = {"KUBECONFIG": str(kubeconfig), "POD_NAMESPACE": space.namespace}
    eventually(lambda: may(space, "patch" if values.get("selfHeal") else "list", "pods") == "yes")
    return args, {**env, "UNDRIFT_TOKEN": password}


def may(space, verb, resource):
    account = f"system:serviceaccount:{space.namespace}:undrift"
    return space.kubectl("auth", "can-i", verb, resource, "--as", account, check=False).strip()


def test_the_daemon_works_with_just_the_service_account(space, argo):
    argo.sync("shop", config_map(), syncPolicy=AUTOMATED)
    policy = {"selfHeal": {"grace": "0"}, "notifications": {"delay": "0"}}
    policy["argocd"] = {"version": "3.5"}
    args, env = as_the_pod(space, args=argo.flags, policy=policy)
    assert may(space, "patch", "configmaps") == "no"
    with watching(space, *args, **env) as daemon:
        daemon.logged("leading")
        set_key(space, "flags", "debug", "1")
        daemon.becomes("ConfigMap/flags", "Drifted")
        eventually(lambda: events(space, "Drifted", "Application"))
        assert (daemon.report()["errors"], daemon.report()["notes"]) == ([], [])

    args, env = as_the_pod(space, args=argo.flags, policy=policy, selfHeal=True)
    with watching(space, *args, **env) as daemon:
        daemon.logged("healed")
        assert "debug" not in data_of(space)


def test_the_server_takes_every_option_under_the_restricted_pod_standard(space):
    kinds = ("ServiceMonitor", "PrometheusRule")
    space.plane.install_crds([crd("monitoring.coreos.com", kind, "v1") for kind in kinds])
    space.kubectl(
        "label", "namespace", space.namespace, "pod-security.kubernetes.io/warn=restricted"
    )
    for persistence in (True, False):
        objects = render(
            space,
            selfHeal=True,
            shards=2,
            persistence={"enabled": persistence, "storageClass": "fast"},
            webhook={"existingSecret": "chat"},
            token={"existingSecret": "mine"},
            serviceMonitor={"enabled": True, "labels": {"release": "prometheus"}},
            alerts={"enabled": True},
            allowedHosts=["undrift.example.com"],
            nodeSelector={"pool": "tools"},
            extraEnv=[{"name": "HTTPS_PROXY", "value": "proxy.example.com"}],
            extraVolumes=[{"name": "git", "emptyDir": {}}],
            extraVolumeMounts=[{"name": "git", "mountPath": "/git"}],
        )
        strictly = ("--dry-run=server", "--validate=strict", "--warnings-as-errors")
        space.kubectl("create", *strictly, "-f", "-", stdin=list(objects.values()))
        assert objects.keys() >= set(kinds)
        assert "Secret" not in objects
        assert container_of(objects)["securityContext"]["readOnlyRootFilesystem"]


def test_an_upgrade_keeps_the_token(space):
    tokens = []
    for replicas in (0, 1):
        done = helm(space, "upgrade", "--install", replicas=replicas)
        assert not done.returncode, done.stderr
        tokens.append(space.get("secret/undrift")["data"]["token"])
    assert tokens[0] == tokens[1]
    assert "set image.repository" in helm(space, "template", image={}).stderr


def test_each_pod_takes_the_shard_of_its_ordinal(space):
    objects = render(space, shards=3, replicas=2, args=["--all-apps", "-l", "team in (a, b)"])
    container = container_of(objects)
    stand_in = f"#!{sys.executable} -S\nimport sys\nprint(*sys.argv[1:], sep='\\n')"
    space.write("bin/tini", stand_in).chmod(0o700)
    shards = []
    for ordinal in range(objects["StatefulSet"]["spec"]["replicas"]):
        env = {"PATH": f"{space.folder}/bin:{os.environ['PATH']}", "POD_NAME": f"undrift-{ordinal}"}
        command = [*container["command"], *container["args"]]
        words = subprocess.run(command, env=env, capture_output=True, text=True).stdout.splitlines()
        assert words[-1] == "team in (a, b)"
        shards.append(words[words.index("--shard") + 1])
    assert shards == ["0/3", "1/3", "2/3"] * 2


def test_the_alerts_name_only_metrics_that_exist():
    counts = {"heals": {}, "fights": {}, "failures": {}}
    empty = Readings(report=Report(), freshness=[], time=now(), uptime=0, leads=True, **counts)
    served = set(re.findall(r"# TYPE (\w+)", exposition(empty).decode()))
    used = set(re.findall(r"undrift_\w+", (CHART / "alerts.yaml").read_text()))
    assert "undrift_findings" in used
    assert used <= served


def test_the_reveal_switch_grants_only_the_right_to_patch(space):
    objects = render(space, reveal=True)
    assert "--reveal" in container_of(objects)["args"]
    assert objects["ClusterRole"]["rules"][0]["verbs"] == ["get", "list", "watch", "patch"]
