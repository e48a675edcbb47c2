"""Finds or fetches etcd, the Kubernetes binaries, helm and kustomize."""

import asyncio
import fcntl
import os
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KUBERNETES = os.environ.get("UNDRIFT_TEST_KUBERNETES", "1.34")
_PACKAGES = {
    "kube-apiserver": f"kubernetes-server {KUBERNETES}.*",
    "kube-controller-manager": f"kubernetes-server {KUBERNETES}.*",
    "kubectl": f"kubernetes-client {KUBERNETES}.*",
    "etcd": "etcd",
    "helm": "kubernetes-helm 4.*",
    "kustomize": "kustomize",
}


def put_tools_on_path() -> None:
    """Takes what KUBEBUILDER_ASSETS has, and fetches the rest from conda-forge into `.tools`."""
    assets = os.environ.get("KUBEBUILDER_ASSETS", "")
    prefix = ROOT / ".tools" / KUBERNETES
    folders = os.pathsep.join(filter(None, [assets, str(prefix / "bin")]))
    prefix.parent.mkdir(exist_ok=True)
    with (prefix.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if any(not shutil.which(program, path=folders) for program in _PACKAGES):
            wanted = {s for p, s in _PACKAGES.items() if not shutil.which(p, path=assets)}
            asyncio.run(_fetch(sorted(wanted), prefix))
    os.environ["PATH"] = folders + os.pathsep + os.environ["PATH"]


def helm3() -> Path:
    """Helm 3, which has a folder of its own because its program is called `helm` too."""
    prefix = ROOT / ".tools" / "helm3"
    with (prefix.parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "bin" / "helm").exists():
            asyncio.run(_fetch(["kubernetes-helm 3.19.*"], prefix))
    return prefix / "bin" / "helm"


async def _fetch(packages: list[str], prefix: Path) -> None:
    import rattler

    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=system)
    await rattler.install(records, prefix, show_progress=False)
