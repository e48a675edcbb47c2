"""One namespace with Flux's objects in it, and the repositories that they name.

Beside real Flux it deploys and saves what Flux left. Without Flux it restores that.
"""

import json
import time
from datetime import UTC, datetime
from pathlib import Path

import yaml

from tests.flux.servers import API_VERSIONS
from tests.support.plane import eventually
from tests.support.repos import archive
from tests.support.space import Space

RECORDED = Path(__file__).parent / "recorded"
OCI_LAYER = "application/vnd.cncf.flux.content.v1.tar+gzip"
_MANIFEST = "application/vnd.oci.image.manifest.v1+json"
_FLUX_KINDS = "gitrepositories,ocirepositories,kustomizations,helmreleases"
_OTHER_KINDS = "configmaps,secrets,deployments,roles,rolebindings"
_REMARKS = ("message", "url", "lastHandledReconcileAt")
_SET_BY_SERVER = ("uid", "resourceVersion", "creationTimestamp", "generation", "finalizers")


def flux_object(kind, name="shop", **spec):
    """Its interval is so long that Flux acts only when it is asked to."""
    return {
        "apiVersion": API_VERSIONS[kind],
        "kind": kind,
        "metadata": {"name": name},
        "spec": {"interval": "1h", "timeout": "1m", **spec},
    }


class Fleet(Space):
    """The namespace is named after the history, because Flux's digests cover it."""

    def __init__(self, plane, name, folder, server):
        super().__init__(plane, f"flux-{name.replace('_', '-')}", folder)
        self.name, self.server, self.repositories = name, server, {}
        self._published = []
        plane.kubectl("create", "namespace", self.namespace)

    def commit(self, files, repository="shop"):
        if repository not in self.repositories:
            self.repositories[repository] = self.server.repository(repository)
        commit = self.repositories[repository].commit(files)
        self._published.append((commit, {"repository": repository, "files": files}))
        return commit

    def push(self, files):
        digest = self.server.push("shop", "latest", archive(files), OCI_LAYER)
        self._published.append((digest, {"files": files}))
        # Flux's client greets the registry, and needs a manifest's media type.
        pages, headers = self.server.pages, {"Content-Type": _MANIFEST}
        manifest = pages["/v2/shop/manifests/latest"]
        pages["/v2/"] = "{}"
        for reference in ("latest", digest):
            pages[f"/v2/shop/manifests/{reference}"] = lambda _: (200, headers, manifest)
        return digest

    def git_source(self, name="shop", **spec):
        url = self.repositories[name].url
        return flux_object("GitRepository", name, url=url, ref={"branch": "main"}, **spec)

    def kustomization(self, source="GitRepository", **spec):
        usual = {"targetNamespace": self.namespace, "sourceRef": {"kind": source, "name": "shop"}}
        return flux_object("Kustomization", **usual | {"prune": True} | spec)

    def create(self, *objects):
        self.kubectl("create", "-f", "-", stdin=list(objects))

    def clone(self):
        return self.repositories["shop"].clone(self.folder / "clone")

    def reconcile(self, *names, reason=None):
        """Makes real Flux act, and waits until each is Ready, or is not for that reason."""
        for name in names:
            token = str(time.time_ns())
            self.kubectl(
                "annotate", "--overwrite", name, f"reconcile.fluxcd.io/requestedAt={token}"
            )

            def has_ended(name=name, token=token):
                status = self.get(name).get("status", {})
                ready = self.condition(name, "Ready")
                is_handled = status.get("lastHandledReconcileAt") == token
                return is_handled and ready.get("reason" if reason else "status") == (
                    reason or "True"
                )

            try:
                eventually(has_ended, seconds=60)
            except AssertionError:
                raise AssertionError(f"{name}: {self.get(name).get('status')}") from None

    def condition(self, name, kind):
        conditions = self.get(name).get("status", {}).get("conditions", [])
        return next((each for each in conditions if each["type"] == kind), {})

    def save(self):
        flags = ("-o", "json", "--show-managed-fields")
        listed = json.loads(self.kubectl("get", f"{_OTHER_KINDS},{_FLUX_KINDS}", *flags))["items"]
        objects = [_lean(obj) for obj in listed if obj["metadata"]["name"] != "kube-root-ca.crt"]
        text = json.dumps(objects).replace(self.server.host, "@HOST@")
        for index, (version, _) in enumerate(self._published):
            text = text.replace(version, f"@VERSION{index}@")
        state = {"published": [each for _, each in self._published], "objects": json.loads(text)}
        body = yaml.safe_dump(json.loads(json.dumps(state)), default_flow_style=None, width=100)
        (RECORDED / f"{self.name}.yaml").write_text(f"# Written by scripts/record_flux.py.\n{body}")

    def restore(self):
        state = yaml.safe_load((RECORDED / f"{self.name}.yaml").read_text())
        text = json.dumps(state["objects"]).replace("@HOST@", self.server.host)
        for index, each in enumerate(state["published"]):
            publish = self.commit if "repository" in each else self.push
            text = text.replace(f"@VERSION{index}@", publish(**each))
        objects = json.loads(text)
        self.create(*objects)
        # Flux's writes must not be older than the objects, which have only just been created.
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        for obj in objects:
            for entry in obj["metadata"].get("managedFields", ()):
                entry["time"] = now if entry["operation"] == "Apply" else entry["time"]
            if obj["kind"] == "Kustomization":
                obj["status"]["history"][0]["lastReconciled"] = now
        # Only a write that changes nothing else keeps the managers as they are given.
        self.kubectl("replace", "-f", "-", stdin=objects)
        own = [obj for obj in objects if "status" in obj]
        self.kubectl("replace", "--subresource=status", "-f", "-", stdin=own)


def _without_remarks(node):
    """Messages and addresses name folders and ports of the machine that made the recording."""
    if isinstance(node, dict):
        return {k: _without_remarks(v) for k, v in node.items() if k not in _REMARKS}
    return list(map(_without_remarks, node)) if isinstance(node, list) else node


def _lean(obj):
    """Without what the server sets, and what undrift never reads."""
    metadata = {key: value for key, value in obj["metadata"].items() if key not in _SET_BY_SERVER}
    entries = metadata.pop("managedFields", ())
    if obj["kind"] in API_VERSIONS:
        requested = metadata.get("annotations", {})
        requested.pop("reconcile.fluxcd.io/requestedAt", None)
        entries = [entry for entry in entries if entry["operation"] == "Apply"]
        obj["status"] = _without_remarks(obj["status"])
    else:
        obj.pop("status", None)
        entries = [entry for entry in entries if "subresource" not in entry]
        if obj["kind"] == "Deployment":
            metadata.get("annotations", {}).pop("deployment.kubernetes.io/revision", None)
    return obj | {"metadata": metadata | ({"managedFields": entries} if entries else {})}
