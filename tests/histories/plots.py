"""Short runs of events that chance alone would seldom produce, each named after a rule.

A plot only leads up to a heal that its rule should stop. It asserts nothing: the oracle judges it,
as it does any other part of a history.
"""

from functools import partial

from tests.histories.deployer import MANAGER, TRACKING_ID
from tests.histories.values import name_of
from tests.histories.world import DB, FLAGS, JOB, OPERATOR, WEB, encoded, manifest
from tests.support.samples import config_map, deployment, gadget


def _deployed(world, obj):
    world.git[name_of(obj)] = obj
    world.commit(f"add {name_of(obj)}")
    world.sync()
    return name_of(obj)


def _drop(world, name):
    del world.git[name]
    world.commit(f"drop {name}")
    return world.sync()


def _orphan(world, obj=None, **metadata):
    obj = obj or config_map(world.fresh("old"))
    obj["metadata"] |= metadata
    name = _deployed(world, obj)
    _drop(world, name)
    return name


def _edit(world):
    return world.write("person", "kubectl-edit", FLAGS, "data.colour", world.fresh("hand"))


def _delete(world, name):
    world.place.delete(name)
    world.oracle.holds.pop(name, None)
    world.deployer.refresh()


def _owner(world, name):
    obj = world.place.get(name)
    reference = {key: obj[key] for key in ("apiVersion", "kind")}
    return [reference | {key: obj["metadata"][key] for key in ("name", "uid")}]


def held(world, history, version=1):
    _edit(world)
    world.hold_on(FLAGS, version=version)
    history.heal(automatic=world.random.random() < 0.5)
    world.release_holds()


def prune_not_asked(world, history):
    _orphan(world)
    history.heal(prune=False)
    history.heal()
    history.undo()


def kept(world, history):
    _orphan(world, annotations={"argocd.argoproj.io/sync-options": "Prune=false"})
    history.heal()


def owned(world, history):
    _orphan(world, ownerReferences=_owner(world, WEB))
    history.heal()


def finalizer(world, history):
    _orphan(world, gadget(world.fresh("old"), size="big"), finalizers=["example.org/cleanup"])
    history.heal()


def holds_data(world, history):
    room = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    _orphan(world, manifest("v1", "PersistentVolumeClaim", world.fresh("old"), spec=room))
    history.heal()


def in_use(world, history):
    source = {"configMapRef": {"name": _orphan(world).partition("/")[2]}}
    pod = {"containers": [{"name": "c", "image": "x", "envFrom": [source]}]}
    name = world.fresh("user")
    user = world.random.choice([manifest("v1", "Pod", name, spec=pod), gadget(name, free=pod)])
    world.place.create(user)
    history.heal(denied=user["kind"])
    history.heal(automatic=world.random.random() < 0.5)


def dependents(world, history):
    child = config_map(world.fresh("child"))
    child["metadata"]["ownerReferences"] = _owner(world, _orphan(world))
    world.place.create(child, OPERATOR)
    history.heal()


def app_incomplete(world, history):
    name = _orphan(world)
    _delete(world, FLAGS)
    history.heal(only=(name,))


def listed_elsewhere(world, history):
    name = _orphan(world)
    world.deployer.second_app(world.fresh("second"), [name])
    world.oracle.wanted.add(name)
    history.heal(automatic=world.random.random() < 0.5)


def tracked_elsewhere(world, history):
    name, app = _deployed(world, config_map(world.fresh("shared"))), world.fresh("second")
    world.deployer.second_app(app, [name])
    marks = {"annotations": {TRACKING_ID: world.deployer.tracking_id(name, app)}}
    patch = {"metadata": marks, "data": {"colour": app}}
    world.write("second app", MANAGER, name, "data.colour", app, patch)
    world.deployer.refresh()
    history.heal()


def copied_marks(world, history):
    copy = config_map(world.fresh("copy"))
    copy["metadata"]["annotations"] = {TRACKING_ID: world.deployer.tracking_id(name_of(copy))}
    world.place.create(copy)
    world.deployer.refresh()
    history.heal()


def newer_commit(world, history):
    """The commit changes more than the hotfix, so the deployer does not find it in sync."""
    world.git[FLAGS]["data"][world.fresh("key")] = "new"
    world.hotfix()
    history.heal()


def not_deployed(world, history):
    """A dry run hides the failed sync that has applied a commit, and Git moves on."""
    for phase in ("Failed", None):
        world.git[FLAGS]["data"]["colour"] = world.fresh("git")
        world.commit("a colour")
        if phase:
            world.deployer.sync([FLAGS], phase)
    world.deployer.dry_run()
    history.heal()


def render_mismatch(world, history):
    world.skewed_sync()
    _delete(world, FLAGS)
    history.heal()


def deploying(world, history):
    world.running_sync()
    _edit(world)
    history.heal()


def frozen(world, history, by):
    _edit(world)
    world.freeze_by(by)
    history.heal(automatic=by == "selfHeal off")


def app_changed(world, history):
    name = _deployed(world, config_map(world.fresh("brief")))
    _delete(world, name)
    history.heal(race=partial(_drop, name=name))


def changed(world, history):
    _edit(world)
    history.heal()
    history.undo(_edit)


def undone(world, history):
    _edit(world)
    history.heal(automatic=True)
    history.undo()
    history.heal(automatic=True)


def controller(world, history):
    path = "spec.template.metadata.annotations.checksum"
    world.write("controller", OPERATOR, WEB, path, world.fresh("operator"))
    history.heal()


def unread_handover(world, history):
    """An autoscaler from another tool scales a workload, and may not be listed."""
    short = world.fresh("api")
    name = _deployed(world, deployment(short))
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": short}
    spec = {"scaleTargetRef": target, "minReplicas": 2, "maxReplicas": 6}
    scaler = manifest("autoscaling/v2", "HorizontalPodAutoscaler", short, spec=spec)
    world.place.create(scaler, "helm")
    world.write("controller", "kube-controller-manager", name, "spec.replicas", 5)
    history.heal(denied="HorizontalPodAutoscaler")


def added_by(world, history, author, manager):
    value = world.fresh(manager)
    world.write(author, manager, FLAGS, f"data.{value}", value)
    history.heal(automatic=True)


def secret_keys(world, history):
    world.add_secret_key()
    history.heal(automatic=True)


def emptied_secret(world, history):
    world.write("owner", "kubectl-edit", DB, "data.token", encoded(world.fresh("token")))
    history.heal()


def job(world, history):
    _delete(world, JOB)
    history.heal()


PLOTS = {
    "held": held,
    "in-use": in_use,
    "newer-commit": newer_commit,
    "owned": owned,
    "not-deployed": not_deployed,
    "listed-elsewhere": listed_elsewhere,
    "controller": controller,
    "prune-not-asked": prune_not_asked,
    "render-mismatch": render_mismatch,
    "tracked-elsewhere": tracked_elsewhere,
    "undone": undone,
    "holds-data": holds_data,
    "machine-addition": partial(added_by, author="machine", manager="injector"),
    "dependents": dependents,
    "changed": changed,
    "unread-handover": unread_handover,
    "app-incomplete": app_incomplete,
    "deploying": deploying,
    "unreadable-hold": partial(held, version=99),
    "finalizer": finalizer,
    "app-changed": app_changed,
    "other-deployer": partial(added_by, author="deployer", manager="helm"),
    "copied-marks": copied_marks,
    "sync-window": partial(frozen, by="window"),
    "kept": kept,
    "secret-keys": secret_keys,
    "not-opted-in": partial(frozen, by="selfHeal off"),
    "job": job,
    "app-paused": partial(frozen, by="pause"),
    "emptied-secret": emptied_secret,
    "not-permitted": partial(frozen, by="project"),
}
