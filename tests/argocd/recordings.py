"""Saves the state that a history left beside real Argo CD, and restores it without Argo CD."""

import json
from pathlib import Path

import yaml

from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions

FOLDER = Path(__file__).parent / "recorded"
_SET_BY_SERVER = ("uid", "resourceVersion", "creationTimestamp", "generation")
_PROJECT = {
    "apiVersion": "argoproj.io/v1alpha1",
    "kind": "AppProject",
    "metadata": {"name": "default"},
    "spec": {
        "sourceRepos": ["*"],
        "destinations": [{"namespace": "*", "server": "*"}],
        "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
    },
}


# What undrift reads from Argo CD's namespace, besides Applications.
SETTINGS = [
    _PROJECT,
    {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "argocd-cm", "labels": {"app.kubernetes.io/version": "v3.5.1"}},
    },
]


def live_maps(space):
    """The ConfigMaps in the space, but for Kubernetes' and Argo CD's own."""
    listed = json.loads(space.kubectl("get", "configmaps", "-o", "json", "--show-managed-fields"))
    others = ("kube-root-ca.crt", "argocd-cm")
    return [obj for obj in listed["items"] if obj["metadata"]["name"] not in others]


def save(name, app):
    application, objects = app.read(), live_maps(app.space)
    for obj in (application, *objects):
        obj["metadata"] = {k: v for k, v in obj["metadata"].items() if k not in _SET_BY_SERVER}
    for entry in application["metadata"]["managedFields"]:
        entry["fieldsV1"].pop("f:status", None)
    del application["metadata"]["namespace"]
    version = app.argocd.version
    state = {"argocd": version, "application": application, "objects": objects}
    text = json.dumps(state | {"commits": list(app.commits.values())})
    names = {commit: f"@COMMIT{index}@" for index, commit in enumerate(app.commits)}
    for real, placeholder in (names | {app.repo.url: "@URL@", app.name: "@APP@"}).items():
        text = text.replace(real, placeholder)
    body = yaml.safe_dump(json.loads(text), default_flow_style=None, width=100)
    (FOLDER / f"{name}.yaml").write_text(f"# Written by scripts/record_argocd.py.\n{body}")


def _load(name):
    return yaml.safe_load((FOLDER / f"{name}.yaml").read_text())


def _filled(value, app, url, commits):
    text = json.dumps(value).replace("@URL@", url).replace("@APP@", app)
    for index, commit in enumerate(commits):
        text = text.replace(f"@COMMIT{index}@", commit)
    return json.loads(text)


def restore(name, space, repo):
    """Makes the commits, and puts the objects, the Application and its settings in the space."""
    recording = _load(name)
    commits = [repo.commit(files) for files in recording["commits"]]
    objects = [recording["application"], *recording["objects"]]
    objects = _filled(objects, space.namespace, repo.url, commits)
    # kubectl would rewrite the last-applied annotations.
    with Clusters(ClusterOptions(kubeconfig=str(space.plane.admin))) as clusters:
        cluster = clusters.current()
        for obj in (*SETTINGS, *objects):
            resource = cluster.discovery().find(obj["apiVersion"], obj["kind"])
            metadata = obj["metadata"] | {"namespace": space.namespace}
            cluster.create(resource, obj | {"metadata": metadata}, manager="restore")
            if owners := metadata.get("managedFields"):
                change = {"metadata": {"managedFields": owners}}
                cluster.patch(
                    resource, space.namespace, metadata["name"], change, manager="restore"
                )


def status(name, namespace, source, *commits, objects=None):
    """A recorded status, for an app with another source and other commits.

    With `objects`, it lists those, each as it listed the ConfigMap `flags`.
    """

    def adapted(node):
        if isinstance(node, dict):
            return {key: replaced(key, value) for key, value in node.items()}
        return list(map(adapted, node)) if isinstance(node, list) else node

    def replaced(key, value):
        if key == "resources" and objects is not None:
            return [e | _identity(obj) for e in value if e["name"] == "flags" for obj in objects]
        return source if key == "source" else adapted(value)

    return adapted(_filled(_load(name)["application"]["status"], namespace, "", commits))


def _identity(obj):
    group, _, version = obj["apiVersion"].rpartition("/")
    return {
        "group": group,
        "version": version,
        "kind": obj["kind"],
        "name": obj["metadata"]["name"],
    }
