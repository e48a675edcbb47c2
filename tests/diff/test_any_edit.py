"""Any single edit that the server accepts is found, at its path and with its manager."""

import contextlib
import random

import pytest

from tests.diff.look import report
from tests.support.samples import config_map, deployment, gadget, secret, service
from undrift import ClusterError, ClusterOptions
from undrift.cluster.connect import Clusters
from undrift.model.paths import (
    ABSENT,
    Key,
    format_path,
    is_within,
    parse_path,
    value_at,
    with_value,
)

POD = "spec.template.spec"
APP = f"{POD}.containers[name=app]"
# Fields that the samples leave out, by kind.
ADDITIONS = {
    "Deployment": {
        "spec.minReadySeconds": 7,
        "spec.paused": True,
        f"{POD}.automountServiceAccountToken": False,
        f"{POD}.nodeSelector": {"disk": "ssd"},
        f"{POD}.volumes[name=v]": {"name": "v", "emptyDir": {}},
        f"{APP}.command": ["sh"],
        f"{APP}.resources.limits": {"cpu": "1"},
        f"{APP}.securityContext": {"privileged": False},
        f"{APP}.ports[containerPort=53,protocol=UDP]": {"containerPort": 53, "protocol": "UDP"},
    },
    "Service": {"spec.externalIPs": ["192.0.2.1"], "spec.selector.tier": "a"},
    "ConfigMap": {'data["a.b"]': "", "binaryData.c": "AA=="},
    "Secret": {"data.more": "eA=="},
    "Gadget": {"spec.free.deep": {"er": [1]}, "spec.routes[host=z]": {"host": "z"}},
}


def leaves(node, shape, path):
    if isinstance(node, dict) and node:
        for name, child in node.items():
            yield from leaves(child, shape.field(name), (*path, name))
    elif isinstance(node, list) and shape.keys:
        for item in node:
            key = Key.of(item, shape.keys)
            yield (*path, key)
            rest = {name: value for name, value in item.items() if name not in shape.keys}
            yield from leaves(rest, shape.item, (*path, key))
    else:
        yield path


def altered(value, rng):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + 1
    if isinstance(value, str) and rng.random() < 0.7:
        return value + "abcd"
    return value * 2 if isinstance(value, list) and rng.random() < 0.5 else ABSENT


def random_edit(live, shape, rng):
    if rng.random() < 0.4:
        additions = {**ADDITIONS[live["kind"]], 'metadata.labels["a/b"]': "c"}
        path, value = rng.choice(sorted(additions.items()))
        return parse_path(path), value
    field = "spec" if "spec" in live else "data"
    path = rng.choice(list(leaves(live[field], shape.field(field), (field,))))
    return path, altered(value_at(live, path), rng)


@pytest.mark.parametrize("seed", [1, 2])
def test_any_single_edit_is_found_at_its_path(each_space, seed):
    rng = random.Random(seed)
    spec = {"size": "s", "routes": [{"host": "a"}], "steps": [{"run": "x"}], "free": {"n": 1}}
    makers = [deployment, deployment, service, config_map]
    makers += [lambda name: secret(name, a="abc"), lambda name: gadget(name, **spec)]
    objects = [rng.choice(makers)(f"o{n}") for n in range(40)]
    each_space.deploy(*objects)

    edits = {}
    with Clusters(ClusterOptions(kubeconfig=str(each_space.plane.admin))) as clusters:
        cluster = clusters.current()
        for obj in objects:
            resource = cluster.discovery().find(obj["apiVersion"], obj["kind"])
            before = cluster.get(resource, each_space.namespace, obj["metadata"]["name"]).body()
            path, value = random_edit(before, cluster.shape(resource), rng)
            field = path[0] if path[0] != "metadata" else None
            top = (field,) if field else path[:2]
            change = value_at(with_value(before, path, value), top)
            patch = [{"op": "add", "path": "/" + "/".join(top), "value": change}]
            # The server refuses some edits, and undoes others by filling a default back in.
            with contextlib.suppress(ClusterError):
                name = obj["metadata"]["name"]
                after = cluster.patch(resource, each_space.namespace, name, patch, manager="k9s")
                if value_at(after.body(), path) != value_at(before, path):
                    edits[name] = path, value

    assert len(edits) >= 20
    for resource in report(each_space).resources:
        if resource.name not in edits:
            assert resource.status == "Synced", resource
            continue
        path, value = edits[resource.name]
        found = [(parse_path(f.path), f.manager) for f in resource.findings]
        assert len(found) == 1, (format_path(path), resource.findings)
        assert is_within(path, found[0][0]), (format_path(path), resource.findings)
        assert value is ABSENT or found[0][1] == "k9s", resource.findings
