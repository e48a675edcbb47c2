"""One app, and all that people, controllers and its deployer may do to it."""

import base64
import itertools
import json
from datetime import UTC, datetime, timedelta

from tests.histories.deployer import Deployer
from tests.histories.oracle import Oracle
from tests.histories.values import name_of
from tests.support.samples import config_map, deployment, gadget

WEB, FLAGS, BASE, DB = "Deployment/web", "ConfigMap/flags", "ConfigMap/base", "Secret/db"
GADGET, JOB = "Gadget/g", "Job/seed"
OPERATOR = "gadget-operator"
IMAGE = "spec.template.spec.containers[name=app].image"
_CONTAINER = "/spec/template/spec/containers/0"
_HOLD = "undrift/hold"


class World:
    """An event is a method that returns what happened, in words, or None if nothing did."""

    def __init__(self, place, random):
        self.place, self.random = place, random
        self._numbers = itertools.count(1)
        self._autoscaled = random.random() < 0.5
        repo = place.stage.server.repository(place.name)
        self.deployer = Deployer(place, repo, server_side=random.random() < 0.7)
        self.oracle = Oracle(self.deployer)
        self.git = {name_of(obj): obj for obj in self._first_commit()}
        self._settings = "settings"
        self.deployer.commit(self.git)
        self.deployer.sync()
        status = {"status": {"ready": True}}
        flags = ["--subresource=status", "--type=merge", f"--field-manager={OPERATOR}"]
        place.kubectl("patch", GADGET, *flags, "-p", json.dumps(status))

    def _first_commit(self):
        web = deployment()
        _container(web)["envFrom"] = [{"configMapRef": {"name": "settings"}}]
        db = manifest("v1", "Secret", "db", data={"password": encoded("first"), "token": ""})
        pod = {"restartPolicy": "Never", "containers": [{"name": "seed", "image": "seed:1"}]}
        job = manifest("batch/v1", "Job", "seed", spec={"template": {"spec": pod}})
        room = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        claim = manifest("v1", "PersistentVolumeClaim", "spare-data", spec=room)
        maps = map(config_map, ("flags", "base", "settings", "spare-a", "spare-b"))
        yield from (web, db, job, claim, gadget(size="big"), gadget("spare-g", size="big"), *maps)
        if self._autoscaled:
            target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
            spec = {"scaleTargetRef": target, "minReplicas": 2, "maxReplicas": 6}
            yield manifest("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec=spec)

    def fresh(self, word):
        return f"{word}-{next(self._numbers)}"

    def _pick(self, *prefixes):
        """A live object whose name starts so, or None."""
        names = [name for name in sorted(self.place.objects()) if name.startswith(prefixes)]
        return self.random.choice(names) if names else None

    def write(self, author, manager, name, path, value, patch=None):
        """Sets one value. Without `patch`, a merge patch is made of the path."""
        if not (name and self.place.get(name)):
            return None
        if patch is None:
            patch = value
            for key in reversed(path.split(".")):
                patch = {key: patch}
        self.place.patch(name, patch, manager)
        self.oracle.authors[name, path, value] = author
        # Argo CD notices within seconds, but undrift may be quicker.
        if self.random.random() < 0.7:
            self.deployer.refresh()
        return f"{manager} sets {name} {path} to {value!r}"

    def commit(self, what):
        self.deployer.commit(self.git)
        self.deployer.refresh()
        return f"commit: {what}"

    # Git

    def commit_value(self):
        if self.random.random() < 0.5:
            value = self.git[FLAGS]["data"]["colour"] = self.fresh("git")
        else:
            value = _container(self.git[WEB])["image"] = self.fresh("web:git")
        return self.commit(f"the value {value}")

    def commit_new_object(self):
        obj = config_map(self.fresh("spare"))
        self.git[name_of(obj)] = obj
        return self.commit(f"add {name_of(obj)}")

    def commit_drop(self):
        spare = [name for name in self.git if "/spare" in name]
        dropped = self.random.sample(spare, min(2, len(spare)))
        for name in dropped:
            del self.git[name]
        return self.commit(f"drop {dropped}")

    def commit_rename(self):
        """As a generator does, which puts a hash into the name."""
        del self.git[f"ConfigMap/{self._settings}"]
        self._settings = self.fresh("settings")
        self.git[f"ConfigMap/{self._settings}"] = config_map(self._settings)
        _container(self.git[WEB])["envFrom"] = [{"configMapRef": {"name": self._settings}}]
        return self.commit(f"web loads {self._settings}")

    def hotfix(self):
        """A hand edit, which is then committed."""
        value = self.git[FLAGS]["data"]["colour"] = self.fresh("hotfix")
        self.write("person", "kubectl-edit", FLAGS, "data.colour", value)
        return self.commit(f"the hand edit {value}")

    # The deployer

    def sync(self):
        self.deployer.sync()
        return "sync"

    def release(self):
        """A commit that drops objects, and its sync, which leaves orphans."""
        commit = self.random.choice([self.commit_drop, self.commit_drop, self.commit_rename])
        return f"{commit()}; {self.sync()}"

    def failed_sync(self):
        return self._partial_sync("Failed")

    def running_sync(self):
        return self._partial_sync("Running")

    def _partial_sync(self, phase):
        names = self.random.sample(sorted(self.deployer.head), len(self.deployer.head) // 2)
        self.deployer.sync(names, phase)
        return f"a sync applies {names}, and is {phase}"

    def skewed_sync(self):
        """The deployer starts, or stops, rendering what undrift does not."""
        self.deployer.skew = {} if self.deployer.skew else {BASE: {"colour": self.fresh("skew")}}
        self.deployer.commit(self.git)
        return f"{self.sync()}, with the render skewed by {self.deployer.skew}"

    # People

    def hand_edit(self):
        value, choice = self.fresh("hand"), self.random.randrange(8)
        image = [{"op": "replace", "path": f"{_CONTAINER}/image", "value": f"web:{value}"}]
        variable = [{"op": "add", "path": f"{_CONTAINER}/env/-", "value": {"name": value.upper()}}]
        variable[0]["value"]["value"] = value
        edits = [
            (FLAGS, "data.colour", value),
            (FLAGS, f"data.{value}", value),
            (FLAGS, "data.size", None),
            (DB, "data.password", encoded(value)),
            (GADGET, "spec.size", value),
            (WEB, IMAGE, f"web:{value}", image),
            (WEB, IMAGE.replace("image", f"env[name={value.upper()}].value"), value, variable),
            (WEB, "metadata.labels.tier", value)
            if self._autoscaled
            else (WEB, "spec.replicas", 10 + next(self._numbers)),
        ]
        return self.write("person", "kubectl-edit", *edits[choice])

    def add_secret_key(self):
        key = self.fresh("key")
        return self.write("owner", "kubectl-edit", DB, f"data.{key}", encoded(key))

    def hand_delete(self):
        if name := self._pick(FLAGS, JOB, "ConfigMap/spare", "ConfigMap/settings"):
            self.place.delete(name)
            self.oracle.holds.pop(name, None)
            self.deployer.refresh()
        return name and f"a person deletes {name}"

    def start_pod(self):
        """Someone else's pod loads one of the app's ConfigMaps."""
        name = self._pick("ConfigMap/spare", "ConfigMap/settings")
        if name:
            source = {"configMapRef": {"name": name.partition("/")[2]}}
            spec = {"containers": [{"name": "c", "image": "x", "envFrom": [source]}]}
            self.place.create(manifest("v1", "Pod", self.fresh("pod"), spec=spec))
        return name and f"a pod loads {name}"

    def protect(self):
        """Gives an object that Git may drop a reason to stay."""
        name = self._pick("ConfigMap/spare", "Gadget/spare")
        if name is None:
            return None
        uid = self.place.get(WEB)["metadata"]["uid"]
        owner = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "uid": uid}
        metadata = self.random.choice(
            [
                {"annotations": {"argocd.argoproj.io/sync-options": "Prune=false"}},
                {"ownerReferences": [owner]}
                if name.startswith("ConfigMap/")
                else {"finalizers": ["example.org/cleanup"]},
            ]
        )
        if name in self.git:
            self.git[name]["metadata"].update(metadata)
            return f"{self.commit(f'{name} gets {list(metadata)}')}; {self.sync()}"
        self.place.patch(name, {"metadata": metadata}, OPERATOR)
        return f"{name} gets {list(metadata)}"

    def hold(self):
        name = self._pick(FLAGS, WEB, "ConfigMap/spare-a")
        path = self.random.choice(["", {FLAGS: "data.colour", WEB: IMAGE}.get(name, "")])
        # A hold of a format to come is no less a hold.
        return self.hold_on(name, path, self.random.choice([1, 1, 1, 99]))

    def hold_on(self, name, path="", version=1):
        until = (datetime.now(UTC) + timedelta(hours=1)).strftime("%Y-%m-%dT%H:%M:%SZ")
        hold = {"until": until, "reason": "incident", **({"path": path} if path else {})}
        text = json.dumps({"version": version, "holds": [hold]})
        self.place.patch(name, {"metadata": {"annotations": {_HOLD: text}}}, "undrift-hold")
        self.oracle.holds[name] = [path if version == 1 else ""]
        return f"a hold of format {version} on {name} {path}"

    def release_holds(self):
        for name in self.oracle.holds:
            self.place.patch(name, {"metadata": {"annotations": {_HOLD: None}}}, "undrift-hold")
        self.oracle.holds.clear()
        return "all holds are released"

    def freeze(self):
        """Sets one thing that forbids writes, or lifts them all."""
        lift = self.oracle.frozen or self.oracle.opted_out
        whats = ["pause", "window", "project", "selfHeal off"]
        return self.freeze_by(None if lift else self.random.choice(whats))

    def freeze_by(self, what):
        oracle = self.oracle
        oracle.opted_out = what == "selfHeal off"
        oracle.frozen = {what} - {None, "selfHeal off"}
        pause = {"argocd.argoproj.io/skip-reconcile": "true" if what == "pause" else None}
        policy = {"syncPolicy": {"automated": {"selfHeal": not oracle.opted_out}}}
        change = {"metadata": {"annotations": pause}, "spec": policy}
        self.place.patch(self.deployer.app, change, "argocd-server")
        window = {"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": ["*"]}
        project = {
            "syncWindows": [window] if what == "window" else None,
            "sourceRepos": ["https://example.org/other"] if what == "project" else ["*"],
        }
        self.place.patch("AppProject/default", {"spec": project}, "argocd-server")
        return f"writes are stopped by: {what}"

    # Machines

    def operator_write(self):
        value = self.fresh("operator")
        writes = [
            (OPERATOR, GADGET, "spec.free.endpoint", value),
            (OPERATOR, WEB, "spec.template.metadata.annotations.checksum", value),
            (OPERATOR, DB, "data.token", encoded(value)),
        ]
        if self._autoscaled:
            writes += 2 * [
                ("kube-controller-manager", WEB, "spec.replicas", self.random.randint(3, 6))
            ]
        return self.write("controller", *self.random.choice(writes))

    def foreign_write(self):
        author, manager = self.random.choice([("machine", "injector"), ("deployer", "helm")])
        value = self.fresh(manager)
        return self.write(author, manager, FLAGS, f"data.{value}", value)


def manifest(api_version, kind, name, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def _container(workload):
    return workload["spec"]["template"]["spec"]["containers"][0]


def encoded(text):
    return base64.b64encode(text.encode()).decode()
