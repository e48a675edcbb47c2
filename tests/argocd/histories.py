"""Things that happen to an app, and what undrift must make of the state that each leaves.

`make test-argocd` plays them beside real Argo CD. `scripts/record_argocd.py` saves the states
that they leave, and the ordinary tests restore those.
"""

import json
from collections.abc import Callable
from typing import NamedTuple

from tests.argocd.driver import maps
from tests.support.repos import below, chart
from tests.support.samples import config_map, deployment

AUTOMATED = ("--sync-policy=auto", "--sync-retry-limit=1", "--sync-retry-backoff-duration=1s")
WAVE = "argocd.argoproj.io/sync-wave"
ONE_COLOURED_MAP = chart({"colour": "{{ .Values.colour }}"}) | {"values.yaml": "colour: blue"}
TWO_COLOURED_MAPS = ONE_COLOURED_MAP | {
    "templates/other.yaml": json.dumps(config_map("other", colour="{{ .Values.colour }}")),
}


class History(NamedTuple):
    play: Callable
    # Each object that is not in sync, with the paths of its findings or else its status.
    found: dict
    # The data of each ConfigMap after `heal --prune`. A lone colour stands for its data.
    healed: dict
    # Words that the report's notes, and the reasons of the heal, must hold.
    noted: str = ""
    refused: str = ""


HISTORIES = {}


def history(**expected):
    def register(play):
        HISTORIES[play.__name__] = History(play, **expected)

    return register


def in_wave(wave, obj, **annotations):
    return [obj | {"metadata": obj["metadata"] | {"annotations": {WAVE: str(wave), **annotations}}}]


def released(app, *flags, **colours):
    app.commit(maps(**colours))
    app.create(*flags)
    if "--sync-policy=auto" not in flags:
        app.sync()
    app.settles("Synced")


def fail_halfway(app):
    """Commits a release whose second wave the server rejects, and syncs it."""
    app.commit(maps(flags="green") | {"bad.yaml": in_wave(1, config_map("Not_Valid"))})
    app.sync()


def self_heal_once(app, name):
    """Has Argo CD revert an edit, and then switches its automatic syncs off."""

    def has_begun(status):
        # Argo CD clears the record of the last sync as it starts the next.
        state = status.get("operationState")
        return state and "resources" in state["operation"]["sync"]

    app.settles("Synced")
    app.edit(name, colour="red")
    app.until(has_begun)
    app.settles("Synced")
    app.app("set", "--sync-policy=none")


def drop_a_parameter(app, **request):
    """Syncs with a parameter, and then with kubectl and without it. Someone edits the result."""
    app.commit(ONE_COLOURED_MAP)
    app.create("--parameter=colour=broken")
    app.sync()
    app.app("unset", "--parameter=colour")
    app.sync_with_kubectl(**request)
    app.edit("shop", colour="red")
    app.settles("OutOfSync")


@history(found={"flags": ["data.debug"]}, healed={"flags": "blue"})
def synced(app):
    released(app, flags="blue")
    app.edit("flags", debug="on")
    app.settles("Synced")


@history(found={"flags": ["Missing"]}, healed={"flags": "blue"})
def never_synced(app):
    app.commit(maps(flags="blue"))
    app.create()
    app.settles("OutOfSync")


@history(
    found={"flags": ["data.colour"]},
    healed={"flags": "blue", "old": "blue"},
    noted="awaits its sync",
)
def release_waits(app):
    released(app, flags="blue", old="blue")
    app.commit(maps(flags="green", old=None, new="green"))
    app.edit("flags", colour="red")
    app.settles("OutOfSync")


@history(found={}, healed={"flags": "hotfix"}, noted="ConfigMap/new")
def hotfix_committed(app):
    released(app, flags="blue")
    app.edit("flags", colour="hotfix")
    app.commit(maps(flags="hotfix", new="green"))
    app.settles("OutOfSync")


@history(found={"spare": ["Orphaned"]}, healed={"flags": "blue"})
def auto_sync_never_prunes(app):
    released(app, *AUTOMATED, "--self-heal", flags="blue", old="blue", spare="blue")
    app.commit(maps(old=None, spare=None))
    app.settles("OutOfSync")
    app.space.kubectl("delete", "configmap/old")
    app.until(lambda status: len(status["resources"]) == 2)


@history(found={"shop": ["data.debug"]}, healed={"shop": "blue"}, noted="other settings")
def parameter_rolled_back(app):
    app.commit(ONE_COLOURED_MAP)
    app.create()
    app.sync()
    app.app("set", "--parameter=colour=broken")
    app.sync()
    app.rollback(0)
    app.edit("shop", debug="on")
    app.settles("OutOfSync")


@history(found={}, healed={"flags": "blue"}, noted="other settings")
def path_changed(app):
    app.commit(below("old", maps(flags="blue")) | below("new", maps(other="green")))
    app.create(path="old")
    app.sync()
    app.app("set", "--path=new")
    app.settles("OutOfSync")


@history(
    found={"flags": ["Missing", "Orphaned"]},
    healed={"flags": "blue"},
    noted="destination",
    refused="destination has changed",
)
def move_previewed(app):
    released(app, flags="blue")
    app.space.kubectl("create", "namespace", f"{app.name}-new")
    app.app("set", f"--dest-namespace={app.name}-new")
    app.sync("--dry-run", "--prune")
    app.settles("OutOfSync")


@history(found={"flags": ["data.debug"]}, healed={"flags": "blue"}, noted="awaits its sync")
def release_previewed(app):
    released(app, flags="blue")
    app.commit(maps(flags="green"))
    app.sync("--dry-run")
    app.edit("flags", debug="on")
    app.settles("OutOfSync")


@history(
    found={"flags": ["data.colour"], "other": ["data.colour"]},
    healed={"flags": "green", "other": "blue"},
)
def synced_selectively(app):
    released(app, flags="blue", other="blue")
    app.commit(maps(flags="green", other="green"))
    app.sync("--resource=:ConfigMap:flags")
    app.edit("flags", colour="red")
    app.edit("other", colour="red")
    app.settles("OutOfSync")


@history(found={"other": ["data.colour"]}, healed={"flags": "green", "other": "blue"})
def synced_selectively_with_kubectl(app):
    released(app, *AUTOMATED, flags="blue", other="blue")
    app.app("set", "--sync-policy=none")
    app.commit(maps(flags="green", other="green"))
    only = {"kind": "ConfigMap", "name": "flags"}
    app.sync_with_kubectl(revision=list(app.commits)[-1], resources=[only])
    app.edit("other", colour="red")
    app.settles("OutOfSync")


@history(
    found={"flags": ["data.colour"], "other": ["data.colour"]},
    healed={"flags": "blue", "other": "red"},
    noted="shows no write",
    refused="shows no write",
)
def nothing_synced_with_kubectl(app):
    released(app, flags="blue", other="blue")
    app.commit(maps(flags="green", other="green"))
    app.sync_with_kubectl(resources=[{"kind": "ConfigMap", "name": "misspelt"}])
    app.edit("other", colour="red")
    app.settles("OutOfSync")


@history(
    found={"flags": ["data.colour"]},
    healed={"flags": "blue", "other": "blue"},
    noted="shows no write",
    refused="shows no write",
)
def hotfix_synced_selectively_and_reverted(app):
    released(app, "--sync-option=ServerSideApply=true", flags="blue", other="blue")
    app.edit("flags", colour="green")
    app.commit(maps(flags="green", other="green"))
    app.sync("--resource=:ConfigMap:flags")
    app.edit("flags", colour="blue")
    app.settles("OutOfSync")


@history(found={"other": ["data.colour"]}, healed={"shop": "green", "other": "blue"})
def parameter_synced_selectively_after_a_self_heal(app):
    app.commit(TWO_COLOURED_MAPS)
    app.create(*AUTOMATED, "--self-heal")
    self_heal_once(app, "shop")
    app.app("set", "--parameter=colour=green")
    app.sync_with_kubectl(resources=[{"kind": "ConfigMap", "name": "shop"}])
    app.edit("other", colour="red")
    app.settles("OutOfSync")


@history(found={"other": ["data.colour"]}, healed={"shop": "blue", "other": "blue"})
def synced_in_full_with_kubectl(app):
    app.commit(TWO_COLOURED_MAPS)
    app.create()
    app.sync("--resource=:ConfigMap:shop")
    app.sync_with_kubectl(prune=True)
    app.app("set", "--parameter=colour=green")
    app.edit("other", colour="red")
    app.settles("OutOfSync")


@history(found={"flags": ["data.colour"]}, healed={"flags": "blue"})
def path_changed_after_a_selective_sync(app):
    app.commit(below("old", maps(flags="blue")) | below("new", maps(flags="green")))
    app.create(path="old")
    app.sync()
    app.sync("--resource=:ConfigMap:flags")
    app.app("set", "--path=new")
    app.edit("flags", colour="red")
    app.settles("OutOfSync")


@history(found={"shop": ["data.colour"]}, healed={"shop": "blue"})
def parameter_dropped_with_kubectl(app):
    drop_a_parameter(app, prune=True)


@history(
    found={"shop": ["data.colour"]},
    healed={"shop": "red"},
    noted="other settings",
    refused="other settings",
)
def parameter_dropped_selectively(app):
    drop_a_parameter(app, resources=[{"kind": "ConfigMap", "name": "shop"}])


@history(found={"other": ["data.colour"]}, healed={"flags": "blue", "other": "blue"})
def self_healed(app):
    policy = (*AUTOMATED, "--self-heal", "--revision-history-limit=0")
    released(app, *policy, flags="blue", other="blue")
    self_heal_once(app, "flags")
    app.edit("other", colour="red")
    app.settles("OutOfSync")


@history(
    found={"flags": ["data.colour"]},
    healed={"flags": "laptop"},
    noted="local files",
    refused="local files",
)
def synced_from_local_files(app):
    released(app, flags="blue")
    app.sync_local(maps(flags="laptop"))
    app.settles("Synced")


@history(found={"flags": ["data.colour"]}, healed={"flags": "green"}, noted="failed")
def sync_failed(app):
    released(app, flags="blue")
    fail_halfway(app)
    app.edit("flags", colour="red")
    app.settles("OutOfSync")


@history(found={"flags": ["data.colour"]}, healed={"flags": "green"}, refused="has written")
def failure_hidden_by_a_preview(app):
    released(app, flags="blue")
    fail_halfway(app)
    app.commit(maps(flags="teal") | {"bad.yaml": None})
    app.sync("--dry-run")
    app.settles("OutOfSync")


@history(found={"flags": ["data.debug"]}, healed={"flags": "blue"})
def failed_commit_reverted(app):
    released(app, *AUTOMATED, "--self-heal", flags="blue")
    app.commit({"bad.yaml": [config_map("Not_Valid")]})
    app.until(lambda status: status.get("operationState", {}).get("phase") == "Failed")
    app.commit({"bad.yaml": None})
    app.edit("flags", debug="on")
    app.settles("Synced")


@history(
    found={"flags": ["data.debug"]},
    healed={"flags": {"colour": "green", "debug": "on"}},
    noted="is running",
    refused="is running",
)
def sync_running(app):
    released(app, flags="blue")
    # No node runs its pods, so the sync waits for it without end.
    hook = in_wave(1, deployment("migrate"), **{"argocd.argoproj.io/hook": "Sync"})
    later = in_wave(2, config_map("later"))
    app.commit(maps(flags="green") | {"hook.yaml": hook, "later.yaml": later})
    app.app("sync", "--async")
    app.until(lambda status: "migrate" in status.get("operationState", {}).get("message", ""))
    app.edit("flags", debug="on")


@history(found={"flags": ["data.colour"]}, healed={"flags": "blue"}, noted="could not compare")
def commit_does_not_render(app):
    released(app, flags="blue")
    app.commit({"flags.yaml": "apiVersion: v1\nkind: [\nmetadata:"})
    app.edit("flags", colour="red")
    app.settles("Unknown")


@history(found={"flags": ["data.colour"]}, healed={"flags": "blue"})
def no_history_kept(app):
    app.commit(maps(flags="blue"))
    app.apply(revisionHistoryLimit=0)
    app.sync()
    app.commit(maps(flags="green"))
    app.edit("flags", colour="red")
    app.settles("OutOfSync")


@history(found={"flags": ["data.colour"]}, healed={"flags": "blue"}, noted="generate-paths")
def render_reused(app):
    base = below("base", maps(flags="blue") | {"kustomization.yaml": "resources: [flags.yaml]"})
    app.commit(base | {"shop/kustomization.yaml": "resources: [../base]"})
    app.create("--annotations=argocd.argoproj.io/manifest-generate-paths=.", path="shop")
    app.sync()
    app.settles("Synced")
    app.commit(below("base", maps(flags="unreleased")))
    app.settles("Synced")
    app.sync()
    app.edit("flags", colour="red")
    app.settles("OutOfSync")


@history(
    found={"flags": ["data.colour", "tracking mark"]},
    healed={"flags": "blue"},
)
def applied_by_hand(app):
    released(app, flags="blue")
    app.space.kubectl("apply", "-f", "-", stdin=config_map(colour="hotfix"))
    app.settles("OutOfSync")


@history(found={"@APP@": ["spec.ignoreDifferences"]}, healed={"flags": "blue"})
def application_edited(app):
    app.commit(maps(flags="blue"))
    app.apply(syncPolicy={"syncOptions": ["Validate=false"]})
    app.sync()
    rules = {
        "spec": {"ignoreDifferences": [{"group": "*", "kind": "*", "jsonPointers": ["/spec"]}]}
    }
    app.argocd("app", "patch", app.name, "--type=merge", f"--patch={json.dumps(rules)}")
    app.settles("Synced")
