"""Real Flux on a disposable control plane. Every server of it listens on loopback."""

import contextlib
import os
import shutil
import subprocess

import urllib3

from tests.support.plane import eventually, free_port
from tests.support.samples import crd

CONTROLLERS = ("source-controller", "kustomize-controller", "helm-controller")
_KINDS = {
    "source.toolkit.fluxcd.io/v1": (
        "GitRepository OCIRepository HelmRepository HelmChart Bucket ExternalArtifact"
    ),
    "kustomize.toolkit.fluxcd.io/v1": "Kustomization",
    "helm.toolkit.fluxcd.io/v2": "HelmRelease",
}
API_VERSIONS = {kind: api for api, kinds in _KINDS.items() for kind in kinds.split()}


def crds():
    """Stand-ins for Flux's own, with no schema and so no defaults."""
    found = []
    for kind, api_version in API_VERSIONS.items():
        group, version = api_version.split("/")
        made = crd(group, kind, {"name": version, "subresources": {"status": {}}})
        plural = made["spec"]["names"]["plural"].replace("ys", "ies")
        made["spec"]["names"]["plural"], made["metadata"]["name"] = plural, f"{plural}.{group}"
        found.append(made)
    return found


def missing_programs():
    """Says which programs are not installed, if any."""
    missing = [name for name in (*CONTROLLERS, "sops", "age-keygen") if not shutil.which(name)]
    return missing and f"not on PATH: {', '.join(missing)}. See docs/contributing.md."


@contextlib.contextmanager
def running_flux(plane):
    """Runs the three controllers as the administrator, with their default feature gates."""
    plane.install_crds(crds())
    plane.kubectl("create", "namespace", "flux-system")
    folder, artifacts = plane.folder / "flux", f"127.0.0.1:{free_port()}"
    (folder / "artifacts").mkdir(parents=True)
    storage = {"path": folder / "artifacts", "addr": artifacts, "adv-addr": artifacts}
    env = {
        "PATH": os.environ["PATH"],
        "KUBECONFIG": str(plane.admin),
        "RUNTIME_NAMESPACE": "flux-system",
        **dict.fromkeys(("HOME", "TMPDIR"), str(folder)),
    }
    with contextlib.ExitStack() as stack:
        for name in CONTROLLERS:
            health, log = f"127.0.0.1:{free_port()}", folder / f"{name}.log"
            flags = [f"--health-addr={health}", f"--metrics-addr=127.0.0.1:{free_port()}"]
            flags.append("--requeue-dependency=1s")
            if name == "source-controller":
                flags += [f"--storage-{key}={value}" for key, value in storage.items()]
            output = stack.enter_context(log.open("w"))
            process = subprocess.Popen(
                [name, *flags], cwd=folder, env=env, stdout=output, stderr=output
            )
            stack.callback(process.wait)
            stack.callback(process.kill)
            eventually(lambda p=process, h=health, log=log: _is_ready(p, h, log), seconds=120)
        yield


def _is_ready(process, address, log):
    assert process.poll() is None, log.read_text()[-2000:]
    with contextlib.suppress(urllib3.exceptions.HTTPError), urllib3.PoolManager() as http:
        return http.request("GET", f"http://{address}/readyz", retries=False).status == 200
    return False
