"""The credentials that Kubernetes gives to a pod."""

import os
from pathlib import Path

from undrift.cluster.endpoint import Credentials, Endpoint
from undrift.model.errors import ClusterError

_FOLDER = Path("/var/run/secrets/kubernetes.io/serviceaccount")


def in_cluster_endpoint() -> Endpoint | None:
    """The cluster that this pod runs in. None outside a pod, or with no token."""
    host = os.environ.get("KUBERNETES_SERVICE_HOST")
    port = os.environ.get("KUBERNETES_SERVICE_PORT")
    if not (host and port and _read("token")):
        return None
    return Endpoint(
        name="in-cluster",
        server=f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}",
        namespace=os.environ.get("POD_NAMESPACE") or _read("namespace").decode() or "default",
        ca=_read("ca.crt"),
        credentials=Credentials(token_file=str(_FOLDER / "token")),
    )


def _read(name: str) -> bytes:
    try:
        return (_FOLDER / name).read_bytes().strip()
    except FileNotFoundError:
        return b""
    except OSError as error:
        problem = f"cannot read {_FOLDER / name}: {error.strerror}"
        raise ClusterError(f"{problem}: set the pod's fsGroup, or pass --kubeconfig") from None
