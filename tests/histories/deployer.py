"""Stands in for Argo CD: applies commits, and writes the status that it would."""

import copy
import json
from datetime import UTC, datetime, timedelta

from tests.histories.stage import KINDS
from tests.histories.values import flat, name_of
from tests.support.repos import application

MANAGER = "argocd-controller"
TRACKING_ID = "argocd.argoproj.io/tracking-id"
OPEN_PROJECT = {
    "sourceRepos": ["*"],
    "destinations": [{"namespace": "*", "server": "*"}],
    "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
}


class Deployer:
    """It knows what was deployed because it did the deploying, and never prunes.

    `head` is its render of the newest commit. `deployed` has, for each object, the manifest that it
    last applied, and each that it has found in sync since.
    """

    def __init__(self, place, repo, *, server_side):
        self._place, self._repo, self._server_side = place, repo, server_side
        self.app = f"Application/{place.name}"
        self.head, self.deployed, self.revision = {}, {}, None
        self.ever_deployed = set()
        # Keys that its render gives a ConfigMap and undrift's does not, as another Helm might.
        self.skew = {}
        self._status = {"history": []}
        self._time = datetime(2026, 1, 1, tzinfo=UTC)
        self._install()

    def _install(self):
        place = self._place
        kinds = [{"apiGroups": [group], "kinds": [kind]} for kind, group in KINDS.items()]
        settings = {"name": "argocd-cm", "labels": {"app.kubernetes.io/part-of": "argocd"}}
        data = {"resource.inclusions": json.dumps(kinds)}
        place.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": settings, "data": data})
        head = {"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject"}
        place.create({**head, "metadata": {"name": "default"}, "spec": OPEN_PROJECT})
        policy = {
            "automated": {"selfHeal": True, "prune": True},
            "syncOptions": ["ServerSideApply=true"] if self._server_side else [],
        }
        app = application(place.name, place.name, self._repo.source(), syncPolicy=policy)
        place.create(app, manager="argocd-server")
        self._spec = app["spec"]

    @property
    def settled(self):
        """Whether the newest commit is all there."""
        state = self._status["operationState"]
        ending = state["phase"], state["syncResult"]["revision"]
        return ending == ("Succeeded", self.revision) and "dryRun" not in state["operation"]["sync"]

    @property
    def syncing(self):
        return self._status["operationState"]["phase"] == "Running"

    def wants(self, name):
        """The object as it would apply it from the newest commit, flat."""
        return flat(self._tracked(self.head[name]))

    def commit(self, objects):
        self.revision = self._repo.commit({"all.yaml": list(objects.values())})
        self.head = copy.deepcopy(objects)
        for name, data in self.skew.items():
            self.head[name]["data"].update(data)

    def sync(self, names=None, phase="Succeeded"):
        """Applies the newest commit. One that failed or is still running applies only `names`."""
        applied = [self.head[name] for name in (self.head if names is None else names)]
        self._apply([self._tracked(obj) for obj in applied])
        if phase == "Succeeded":
            self.deployed = {}
        self.deployed.update({name_of(obj): [flat(self._tracked(obj))] for obj in applied})
        self.ever_deployed |= self.deployed.keys()
        source, moment = self._spec["source"], self._tick()
        results = [{**self._listed(name_of(obj)), "status": "Synced"} for obj in applied]
        if phase == "Failed":
            rest = (name for name in self.head if name not in names)
            results += [{**self._listed(name), "status": "SyncFailed"} for name in rest]
        self._status["operationState"] = {
            "phase": phase,
            "startedAt": moment,
            **({} if phase == "Running" else {"finishedAt": moment}),
            "operation": {"sync": {"revision": self.revision}},
            "syncResult": {"revision": self.revision, "source": source, "resources": results},
        }
        if phase == "Succeeded":
            entry = {"deployedAt": moment, "revision": self.revision, "source": source}
            self._status["history"].append({"id": len(self._status["history"]), **entry})
        self.refresh()

    def dry_run(self):
        """It applies nothing, but its record replaces that of the last sync."""
        state = self._status["operationState"]
        state |= {"phase": "Succeeded", "finishedAt": self._tick()}
        state["operation"] = {"sync": {"revision": self.revision, "dryRun": True}}
        state["syncResult"]["revision"] = self.revision
        self.refresh()

    def second_app(self, name, objects):
        """Another Application, which lists these objects."""
        status = {"resources": [self._listed(each) for each in objects]}
        self._place.create(application(name, self._place.name, self._repo.source(), status=status))

    def refresh(self):
        """Compares the newest commit with the cluster, blind to additions as Argo CD is."""
        live, resources = self._place.objects(), []
        for name in self.head:
            wanted = self.wants(name)
            dropped = self.deployed.get(name, [{}])[0].keys() - wanted.keys()
            now = live.get(name)
            synced = now is not None and wanted.items() <= now.items() and not dropped & now.keys()
            if synced:
                self.deployed.setdefault(name, []).append(wanted)
            resources.append({**self._listed(name), "status": "Synced" if synced else "OutOfSync"})
        for name in sorted(live.keys() - self.head.keys()):
            if live[name].get(f"metadata.annotations.{TRACKING_ID}") == self.tracking_id(name):
                extra = {"status": "OutOfSync", "requiresPruning": True}
                resources.append({**self._listed(name), **extra})
        synced = all(resource["status"] == "Synced" for resource in resources)
        compared = {"source": self._spec["source"], "destination": self._spec["destination"]}
        self._status |= {
            "reconciledAt": self._tick(),
            "resources": resources,
            "sync": {
                "status": "Synced" if synced else "OutOfSync",
                "revision": self.revision,
                "comparedTo": compared,
            },
        }
        self._place.patch(
            self.app, [{"op": "add", "path": "/status", "value": self._status}], MANAGER
        )

    def _apply(self, objects):
        if self._server_side:
            for obj in objects:
                self._place.apply(obj, MANAGER)
        elif objects:
            self._place.kubectl("apply", f"--field-manager={MANAGER}", "-f", "-", stdin=objects)

    def _tracked(self, obj):
        annotations = {
            **obj["metadata"].get("annotations", {}),
            TRACKING_ID: self.tracking_id(name_of(obj)),
        }
        return {**obj, "metadata": {**obj["metadata"], "annotations": annotations}}

    def tracking_id(self, name, app=None):
        kind, _, short = name.partition("/")
        return f"{app or self._place.name}:{KINDS[kind]}/{kind}:{self._place.name}/{short}"

    def _listed(self, name):
        kind, _, short = name.partition("/")
        place = {"namespace": self._place.name, "name": short}
        version = "v2" if kind == "HorizontalPodAutoscaler" else "v1"
        return {"group": KINDS[kind], "version": version, "kind": kind, **place}

    def _tick(self):
        self._time += timedelta(seconds=10)
        return self._time.strftime("%Y-%m-%dT%H:%M:%SZ")
