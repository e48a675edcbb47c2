"""What undrift must do after each of the histories, beside real Flux and from its recording."""

from tests.support.daemon import watching
from tests.support.plane import eventually
from tests.support.repos import git
from tests.support.samples import config_map


def _app(fleet, flag="--kustomization"):
    return flag, f"{fleet.namespace}/shop"


def _seen(report):
    """Each object that is not Synced, with the paths of its findings or else its status."""
    return {
        r["name"]: sorted(f["path"] for f in r["findings"]) or r["status"]
        for r in report["resources"]
        if r["status"] != "Synced"
    }


def _data(fleet, name):
    return fleet.get(f"configmap/{name}")["data"]


def _set(fleet, name, manager="kubectl-patch", **data):
    fleet.patch(f"configmap/{name}", {"data": data}, manager)


def every_override(fleet):
    app, deployed = _app(fleet), _data(fleet, "filled")
    assert deployed["shell"] == "$zone ${zone} small NORTH or nexth rth 5"
    for name in ("seed", "merged"):
        _set(fleet, name, colour="red", theirs="1")
    _set(fleet, "filled", "janitor", pin="code-0815", zone="west", parked="1")
    fleet.patch("deployment/web", {"spec": {"replicas": 7}})
    fleet.kubectl("delete", "configmap", "lent")
    fleet.kubectl(
        "annotate", "configmap", "ready", "kustomize.toolkit.fluxcd.io/reconcile=disabled"
    )

    report = fleet.report(*app, exits=1)
    assert report["notes"] == []  # A build with another digest would have one.
    assert _seen(report) == {
        "filled": ["data.parked", "data.pin", "data.zone"],
        "merged": ["data.colour"],
        "ready": ['metadata.annotations["kustomize.toolkit.fluxcd.io/reconcile"]'],
        "lent": "Missing",
        "old": "Orphaned",
        "kept": "Orphaned",
    }
    shown = [str(report), fleet.undrift("diff", *app, "-o", "diff", exits=1).stdout]

    file = ("-f", fleet.repositories["shop"].folder / "prod/deep/filled.yml")
    assert " ".join(app) in fleet.report(*file, exits=1)["notes"][0]
    only = ("--only", "configmap/filled:data.zone", "-n", fleet.namespace)
    assert "fills in" in fleet.undrift("heal", *file, *only, "--yes", exits=2).stdout

    shown.append(fleet.undrift("heal", *app, "--prune", "--yes").stdout)
    assert _data(fleet, "filled") == deployed
    assert _data(fleet, "merged") == {"colour": "blue", "size": "big", "theirs": "1"}
    assert set(_seen(fleet.report(*app))) == {"ready", "kept"}
    shown.append(fleet.undrift("undo", "--only", "configmap/filled", "--yes", exits=0).stdout)
    assert not any(pin in text for pin in ("code-4711", "code-0815") for text in shown)

    clone = fleet.clone()
    _set(fleet, "filled", pin="code-4711", parked=None, plain="edited")
    fleet.kubectl("set", "env", "deployment/web", "MODE=slow")
    done = fleet.undrift("adopt", *app, "--checkout", clone, "--yes")
    assert "variable" in done.stdout + done.stderr
    changes = git(clone, "diff", "--unified=0")
    assert "+  plain: edited" in changes
    assert "slow" in changes
    assert "west" not in changes
    assert git(clone, "status", "--porcelain", "base") == ""

    _set(fleet, "vars", zone="south")
    assert "not the one that Flux applied" in fleet.undrift("heal", *app, "--yes", exits=2).stdout
    assert _data(fleet, "filled")["zone"] == "west"
    _set(fleet, "vars", zone=None)
    assert '"zone" is not set' in fleet.report(*app, exits=2)["errors"][0]["message"]


def encrypted_artifact(fleet):
    app = _app(fleet)
    assert len(fleet.report(*app, exits=0)["resources"]) == 4
    fleet.patch("secret/db", {"data": {"user": None}})
    _set(fleet, "sealed", dial="typed-canary")
    _set(fleet, "flags", zone="west")
    report = fleet.report(*app, exits=1)
    assert _seen(report) == {"db": ["data.user"], "sealed": ["data.dial"], "flags": ["data.zone"]}
    shown = str(report) + fleet.undrift("heal", *app, "--yes", exits=2).stdout
    assert "canary" not in shown
    assert "ENC[" not in shown
    assert _data(fleet, "flags") == {"zone": "north"}
    assert "user" not in fleet.get("secret/db")["data"]

    fleet.patch("role/tenant", [{"op": "replace", "path": "/rules/0/verbs", "value": ["get"]}])
    assert "tenant" in fleet.undrift("undo", "--yes", exits=2).stdout
    _set(fleet, "flags", zone="east")
    heal = ("heal", *app, "--only", "configmap/flags", "--yes")
    assert "tenant" in fleet.undrift(*heal, exits=2).stdout
    assert _data(fleet, "flags") == {"zone": "east"}

    # No digest can prove this build, so the time of the variables must tell.
    _set(fleet, "vars", zone="south")
    assert "has changed since its last build" in fleet.undrift(*heal, exits=2).stdout


def awaiting_health(fleet):
    app = _app(fleet)
    assert "awaits its health checks" in fleet.report(*app, exits=0)["notes"][0]
    _set(fleet, "flags", colour="red")
    [finding] = fleet.report(*app, "--only", "configmap/flags")["resources"][0]["findings"]
    assert finding["desired"] == "green"
    fleet.undrift("heal", *app, "--prune", "--yes", exits=2)
    assert _data(fleet, "flags") == {"colour": "red"}


def commit_does_not_build(fleet):
    _set(fleet, "flags", colour="red")
    fleet.undrift("heal", *_app(fleet), "--yes", exits=0)
    assert _data(fleet, "flags") == {"colour": "blue", "size": "big"}

    # Flux has fetched neither of these commits. The first is as broken as the last.
    for files, left in (({}, "blue"), ({"broken.yaml": None}, "red")):
        fleet.commit({"flags.yaml": config_map(colour="red", size="big"), **files})
        _set(fleet, "flags", colour="red", size="small")
        shown = fleet.undrift("heal", *_app(fleet), "--yes").stdout
        assert _data(fleet, "flags") == {"colour": left, "size": "big"}
    assert "[newer-commit]" in shown


def release_upgraded_by_hand(fleet):
    app = _app(fleet, "--flux-release")
    _set(fleet, "shop", free="any", dial="tel:0815")
    report = fleet.report("--all-flux", exits=1)
    names = [f"{kind}/{fleet.namespace}/shop" for kind in ("helmrelease", "kustomization")]
    assert [each["name"] for each in report["apps"]] == names
    assert {"data.dial", "data.level"} <= set(_seen(report)["shop"])
    assert "data.free" not in _seen(report)["shop"]
    assert "revision 2 was made by hand" in report["notes"][0]
    assert "tel:" not in str(report)

    clone, edit = fleet.clone(), ("--checkout", "clone", "--yes", "--only")
    fleet.undrift("adopt", *app, *edit, "configmap/shop:data.level", exits=0)
    _set(fleet, "shop", zone="west")
    for path in ("data.zone", "data.dial"):
        assert fleet.undrift("adopt", *app, *edit, f"configmap/shop:{path}").returncode
    changes = git(clone, "diff", "--unified=0").splitlines()
    assert [line for line in changes[4:] if line[0] in "+-"] == ["+    level: debug"]

    fleet.undrift("heal", *app, "--yes", exits=0)
    healed = {"zone": "north", "level": "info", "dial": "tel:x4711", "post": "done", "free": "any"}
    assert _data(fleet, "shop") == healed

    # Flux has not fetched these hotfixes, of the values and of the chart.
    _set(fleet, "shop", level="debug")
    for name, hotfix, cause in (
        ("apps/shop.yaml", "\n    level: debug\n", "it changes HelmRelease/shop"),
        ("chart/values.yaml", "\n# level: debug\n", "it changes the chart"),
    ):
        text = (fleet.repositories["shop"].folder / name).read_text()
        fleet.commit({name: text + hotfix})
        assert cause in fleet.undrift("heal", *app, "--yes", exits=2).stdout
        assert _data(fleet, "shop")["level"] == "debug"
        fleet.commit({name: text})
    fleet.commit({"apps/other.yaml": config_map("other")})
    fleet.undrift("heal", *app, "--yes", exits=0)
    assert _data(fleet, "shop") == healed

    fleet.write(".undrift.yaml", "selfHeal: {grace: 100ms}")
    with watching(fleet, *app, "--self-heal", "--no-leader-election") as daemon:
        _set(fleet, "shop", "k9s", debug="1")
        eventually(lambda: "not-opted-in" in daemon.log())
        assert "debug" in _data(fleet, "shop")
        fleet.patch("helmrelease/shop", {"spec": {"driftDetection": {"mode": "enabled"}}})
        eventually(lambda: "debug" not in _data(fleet, "shop"), seconds=90)

    # The hotfix has reached the HelmRelease, but Flux has not released it.
    waiting = {"values": {"level": "debug"}, "dependsOn": [{"name": "absent"}]}
    fleet.patch("helmrelease/shop", {"spec": waiting})
    _set(fleet, "shop", level="debug")
    assert "has not released" in fleet.undrift("heal", *app, "--yes", exits=2).stdout
    assert _data(fleet, "shop")["level"] == "debug"

    # A heal of the Kustomization must not resume the HelmRelease that it deploys.
    fleet.patch("helmrelease/shop", {"spec": {"suspend": True}})
    assert "spec.suspend: true, so" in fleet.undrift("heal", *_app(fleet), "--yes").stdout
    assert fleet.get("helmrelease/shop")["spec"]["suspend"]
