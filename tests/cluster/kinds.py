"""Resources, and small steps that these tests share."""

import json

from tests.support.plane import eventually
from tests.support.samples import config_map
from undrift.cluster.resources import Resource
from undrift.cluster.transport import Request

MAPS = Resource("", "v1", "ConfigMap", "configmaps", True)
SECRETS = Resource("", "v1", "Secret", "secrets", True)
SERVICES = Resource("", "v1", "Service", "services", True)
DEPLOYMENTS = Resource("apps", "v1", "Deployment", "deployments", True)
GADGETS = Resource("example.org", "v1", "Gadget", "gadgets", True)
OLD_GADGETS = Resource("example.org", "v1alpha1", "Gadget", "gadgets", True)


def placed(obj, namespace, **metadata):
    return {**obj, "metadata": {**obj["metadata"], "namespace": namespace, **metadata}}


def add_maps(cluster, namespace, count):
    """Creates ConfigMaps, and returns their names in the order of a list."""
    names = [(namespace, f"map-{n:03}") for n in range(count)]
    for _, name in names:
        cluster.create(MAPS, placed(config_map(name), namespace), manager="test")
    return names


def whoami(cluster):
    path = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
    request = Request("POST", path, {}, {"Content-Type": "application/json"}, b"{}")
    return cluster._transport.fetch(request, json.loads).value["status"]["userInfo"]


def grant(space, *verbs):
    """Lets a user named after the namespace do this to its ConfigMaps. Returns that name."""
    user = space.namespace
    space.kubectl("create", "role", "r", f"--verb={','.join(verbs)}", "--resource=configmaps")
    space.kubectl("create", "rolebinding", "r", "--role=r", f"--user={user}")
    ask = ("auth", "can-i", verbs[0], "configmaps", f"--as={user}")
    eventually(lambda: space.kubectl(*ask, check=False).strip() == "yes")
    return user


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))
    return path
