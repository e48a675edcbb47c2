"""The settings that make Argo CD serve the script, and proxy its requests to the daemon."""

from pathlib import Path

from undrift.model.objects import Object
from undrift.model.yaml.writer import dump

_SCRIPT_MAP = "undrift-extension"
# argocd-server serves every file below /tmp/extensions whose name is extension*.js.
_VOLUME = {"name": _SCRIPT_MAP, "configMap": {"name": _SCRIPT_MAP}}
_MOUNT = {"name": _SCRIPT_MAP, "mountPath": "/tmp/extensions/undrift", "readOnly": True}
_PARAMETERS = {"server.enable.proxy.extension": "true"}
# Argo CD adds every key named policy.*.csv to policy.csv, so the user's own stays as it is.
_RBAC = {"policy.undrift.csv": "p, role:readonly, extensions, invoke, undrift, allow\n"}


def script() -> str:
    return (Path(__file__).parent / "extension.js").read_text(encoding="utf-8")


def script_config_map(namespace: str) -> Object:
    return _config_map(namespace, _SCRIPT_MAP, {"extension.js": script()})


def settings(namespace: str, url: str) -> list[Object]:
    """The parts to merge into Argo CD's own objects."""
    pod = {
        "containers": [{"name": "argocd-server", "volumeMounts": [_MOUNT]}],
        "volumes": [_VOLUME],
    }
    return [
        _config_map(namespace, "argocd-cm", _service(url)),
        _config_map(namespace, "argocd-cmd-params-cm", _PARAMETERS),
        _config_map(namespace, "argocd-rbac-cm", _RBAC),
        {
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"name": "argocd-server", "namespace": namespace},
            "spec": {"template": {"spec": pod}},
        },
    ]


def chart_values(url: str) -> Object:
    """The same settings, as values of the argo-cd chart."""
    return {
        "configs": {"cm": _service(url), "params": _PARAMETERS, "rbac": _RBAC},
        "server": {"volumes": [_VOLUME], "volumeMounts": [_MOUNT]},
    }


def _service(url: str) -> dict[str, str]:
    # Argo CD replaces this by the key `authorization` of the Secret `undrift-proxy`.
    header = {"name": "Authorization", "value": "$undrift-proxy:authorization"}
    return {"extension.config.undrift": dump({"services": [{"url": url, "headers": [header]}]})}


def _config_map(namespace: str, name: str, data: dict[str, str]) -> Object:
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
