"""Stands in for Argo CD on the practice cluster, as far as the guides need it.

It syncs each new commit with a client-side apply, keeps each Application's status current, and
syncs again whenever an app with `selfHeal` is OutOfSync. It never prunes.
"""

import contextlib
import json
import subprocess
import sys
import threading
from datetime import UTC, datetime

import yaml

from tests.support.api import Api, prefix
from tests.support.repos import git

NAMESPACE = "argocd"
_APPLICATIONS = f"/apis/argoproj.io/v1alpha1/namespaces/{NAMESPACE}/applications"
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


@contextlib.contextmanager
def standing_in(plane, repository):
    """Reconciles every Application, several times a second, from `repository`'s work tree."""
    plane.kubectl("create", "namespace", NAMESPACE)
    labels = {"app.kubernetes.io/part-of": "argocd"}
    settings = {"name": "argocd-cm", "namespace": NAMESPACE, "labels": labels}
    project = {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "AppProject",
        "metadata": {"name": "default", "namespace": NAMESPACE},
        "spec": {"sourceRepos": ["*"], "destinations": [{"namespace": "*", "server": "*"}]},
    }
    config_map = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": settings}
    plane.kubectl("create", "-f", "-", stdin=[config_map, project])
    stopped = threading.Event()

    def run():
        with Api(plane) as api:
            controller = _Controller(plane, api, repository)
            while not stopped.wait(0.2):
                try:
                    controller.reconcile_all()
                except Exception as error:
                    # A reader may push a commit that does not render, and then mend it.
                    if not stopped.wait(3):
                        print(f"Argo CD's stand-in will try again after: {error}", file=sys.stderr)

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


class _Controller:
    def __init__(self, plane, api, repository):
        self._plane, self._api, self._repository = plane, api, repository
        self._renders = {}

    def reconcile_all(self):
        revision = git(self._repository.folder, "rev-parse", "HEAD")
        for app in self._api.get(_APPLICATIONS)["items"]:
            self._reconcile(app, revision)

    def _reconcile(self, app, revision):
        name, spec, before = app["metadata"]["name"], app["spec"], app.get("status", {})
        if (name, revision) not in self._renders:
            self._renders[name, revision] = self._render(app)
        desired, status = self._renders[name, revision], dict(before)
        resources = self._compare(desired)
        is_new = before.get("sync", {}).get("revision") != revision
        automated = spec.get("syncPolicy", {}).get("automated")
        may_sync = automated is not None and (is_new or automated.get("selfHeal"))
        if may_sync and _verdict(resources) != "Synced":
            apply = ("apply", "--validate=false", "--field-manager=argocd-controller")
            self._plane.kubectl(*apply, "-f", "-", stdin=desired)
            resources = self._compare(desired)
            status |= _record_of_sync(app, revision, resources)
        compared = {"source": spec["source"], "destination": spec["destination"]}
        status["resources"] = resources
        status["sync"] = {"status": _verdict(resources), "revision": revision}
        status["sync"]["comparedTo"] = compared
        if status != before:
            path = f"{_APPLICATIONS}/{name}?fieldManager=argocd-application-controller"
            self._api.patch(path, {"status": {**status, "reconciledAt": _now()}})

    def _render(self, app):
        name, namespace = app["metadata"]["name"], app["spec"]["destination"]["namespace"]
        folder = self._repository.folder / app["spec"]["source"]["path"]
        if (folder / "Chart.yaml").exists():
            text = subprocess.check_output(["helm", "template", name, folder, "-n", namespace])
        elif (folder / "kustomization.yaml").exists():
            text = subprocess.check_output(["kustomize", "build", folder])
        else:
            text = "---\n".join(file.read_text() for file in sorted(folder.glob("*.yaml")))
        objects = list(yaml.safe_load_all(text))
        for obj in objects:
            obj["metadata"]["namespace"] = namespace
            mark = "{}:{group}/{kind}:{namespace}/{name}".format(name, **_listed(obj))
            obj["metadata"].setdefault("annotations", {})["argocd.argoproj.io/tracking-id"] = mark
        return objects

    def _compare(self, desired):
        return [
            {**_listed(obj), "status": "Synced" if self._is_synced(obj) else "OutOfSync"}
            for obj in desired
        ]

    def _is_synced(self, obj):
        """Like Argo CD, it sees an addition only if the last-applied annotation has it."""
        namespace, name = obj["metadata"]["namespace"], obj["metadata"]["name"]
        path = f"{prefix(obj['apiVersion'])}/namespaces/{namespace}/{obj['kind'].lower()}s"
        found = self._api.get(f"{path}?fieldSelector=metadata.name={name}")["items"]
        if not found:
            return False
        live = {**obj, **found[0]}
        applied = json.loads(live["metadata"].get("annotations", {}).get(_LAST_APPLIED, "{}"))
        return _contains(live, obj) and not _would_lose(live, applied, obj)


def _contains(live, desired):
    if isinstance(desired, dict) and isinstance(live, dict):
        return all(_contains(live.get(key), value) for key, value in desired.items())
    if isinstance(desired, list) and isinstance(live, list):
        return all(any(_contains(item, wanted) for item in live) for wanted in desired)
    return live == desired


def _would_lose(live, applied, desired):
    """Whether an apply would remove something: it is live and last applied, but not desired."""
    if isinstance(applied, list):
        live, applied, desired = (_by_name(side) for side in (live, applied, desired))
    return isinstance(applied, dict) and any(
        key not in desired or _would_lose(live[key], applied[key], desired[key])
        for key in applied.keys() & live.keys()
    )


def _by_name(items):
    return {item["name"]: item for item in items if isinstance(item, dict) and "name" in item}


def _record_of_sync(app, revision, resources):
    history, now = app.get("status", {}).get("history", []), _now()
    synced = {"revision": revision, "source": app["spec"]["source"]}
    return {
        "history": [*history, {"id": len(history), "deployedAt": now, **synced}],
        "operationState": {
            "phase": "Succeeded",
            "startedAt": now,
            "finishedAt": now,
            "operation": {"sync": {"revision": revision}},
            "syncResult": {**synced, "resources": resources},
        },
    }


def _listed(obj):
    group, _, version = obj["apiVersion"].rpartition("/")
    names = {key: obj["metadata"][key] for key in ("namespace", "name")}
    return {"group": group, "version": version, "kind": obj["kind"], **names}


def _verdict(resources):
    return "Synced" if all(each["status"] == "Synced" for each in resources) else "OutOfSync"


def _now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
