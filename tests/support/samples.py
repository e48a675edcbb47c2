"""Small manifests to build cases from. Each call returns a new object."""


def config_map(name="flags", **data):
    return {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": name},
        "data": data or {"colour": "blue", "size": "big"},
    }


def secret(name="db", **values):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": values}


def deployment(name="web", **spec):
    container = {
        "name": "app",
        "image": "registry.example.com/web:1.0",
        "args": ["--port", "80"],
        "env": [{"name": "REGION", "value": "eu"}, {"name": "MODE", "value": "fast"}],
    }
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {
            "replicas": 2,
            "selector": {"matchLabels": {"app": name}},
            "template": template,
            **spec,
        },
    }


def service(name="web", **spec):
    return {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": name},
        "spec": {"selector": {"app": name}, "ports": [{"name": "http", "port": 80}], **spec},
    }


def autoscaler(least, most):
    """Scales the Deployment `web`."""
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    return {
        "apiVersion": "autoscaling/v2",
        "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "web"},
        "spec": {"minReplicas": least, "maxReplicas": most, "scaleTargetRef": target},
    }


def gadget(name="g", version="v1", **spec):
    return {
        "apiVersion": f"example.org/{version}",
        "kind": "Gadget",
        "metadata": {"name": name},
        "spec": spec,
    }


_FREE = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
_TEXT = {"type": "string"}


def _struct(required=(), **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def crd(group, kind, *versions):
    """Each version is a name, or a dict of what differs from a served, free-form version."""
    plural = f"{kind.lower()}s"
    given = [{"name": v} if isinstance(v, str) else v for v in versions]
    usual = {"served": True, "schema": {"openAPIV3Schema": _FREE}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{**usual, "storage": i == 0, **v} for i, v in enumerate(given)],
        },
    }


def shared_crds():
    """What the shared test cluster serves: Gadget, and stand-ins for Argo CD's and KEDA's kinds."""
    spec = _struct(
        size=_TEXT,
        tier={**_TEXT, "default": "standard"},
        free=_FREE,
        tags={"type": "array", "items": _TEXT, "x-kubernetes-list-type": "set"},
        steps={
            "type": "array",
            "items": _struct(run=_TEXT, retries={"type": "integer", "default": 3}),
        },
        routes={
            "type": "array",
            "x-kubernetes-list-type": "map",
            "x-kubernetes-list-map-keys": ["host"],
            "items": _struct(["host"], host=_TEXT, weight={"type": "integer", "default": 1}),
        },
    )
    common = {
        "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": _struct(spec=spec, status=_FREE)},
    }
    warning = "example.org/v1alpha1 Gadget is deprecated; use example.org/v1"
    old = {"name": "v1alpha1", "deprecated": True, "deprecationWarning": warning}
    return [
        crd("example.org", "Gadget", {"name": "v1", **common}, {**old, **common}),
        crd("argoproj.io", "Application", "v1alpha1"),
        crd("argoproj.io", "AppProject", "v1alpha1"),
        crd("keda.sh", "ScaledObject", "v1alpha1"),
    ]
