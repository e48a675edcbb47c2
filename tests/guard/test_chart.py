"""The chart's switch for the guard."""

import os
import subprocess
import sys

import yaml

from tests.daemon.test_chart import helm
from tests.guard.helpers import configurations
from tests.support.daemon import watching
from tests.support.plane import eventually
from tests.support.samples import config_map


def test_each_pod_registers_its_own_service_with_just_the_service_account(space):
    done = helm(space, "template", guard={"mode": "deny"}, replicas=2, args=["-f", "git.yaml"])
    assert not done.returncode, done.stderr
    objects = list(filter(None, yaml.safe_load_all(done.stdout)))
    space.deploy(config_map())
    space.kubectl("apply", "-f", "-", stdin=objects)
    (pods,) = (obj for obj in objects if obj["kind"] == "StatefulSet")
    container = pods["spec"]["template"]["spec"]["containers"][0]
    stand_in = f"#!{sys.executable} -S\nimport sys\nprint(*sys.argv[1:], sep='\\n')"
    space.write("bin/tini", stand_in).chmod(0o700)
    env = {"PATH": f"{space.folder}/bin:{os.environ['PATH']}", "POD_NAME": "undrift-1"}
    command = [*container["command"], *container["args"]]
    words = subprocess.run(command, env=env, capture_output=True, text=True).stdout.splitlines()
    guard = [word.replace(":8443", "127.0.0.1:0") for word in words if word.startswith("--guard")]

    account = f"system:serviceaccount:{space.namespace}:undrift"
    may = ("auth", "can-i", "--as", account)
    eventually(lambda: space.kubectl(*may, "list", "pods", check=False).strip() == "yes")
    for verb in ("create", "patch", "delete"):
        assert space.kubectl(*may, verb, "validatingwebhookconfigurations", check=False) == "no\n"
    token = space.kubectl("create", "token", "undrift").strip()
    kubeconfig = space.plane.kubeconfig(f"pod-{space.namespace}", {"token": token})
    # The Service has no endpoint, and no ConfigMap is written, so the server calls nothing.
    with watching(space, "-f", "git.yaml", *guard, KUBECONFIG=str(kubeconfig)) as daemon:
        daemon.logged("the guard is registered")
        (configuration,) = configurations(space)
        assert configuration["metadata"]["ownerReferences"][0]["kind"] == "ClusterRole"
        service = configuration["webhooks"][0]["clientConfig"]["service"]
        spec = space.get(f"service/{service['name']}")["spec"]
        assert spec["selector"]["statefulset.kubernetes.io/pod-name"] == "undrift-1"
        assert spec["ports"][0]["port"] == service["port"]
    assert not configurations(space)
    assert "guard.mode" in helm(space, "template", guard={"mode": "block"}).stderr.replace("/", ".")
