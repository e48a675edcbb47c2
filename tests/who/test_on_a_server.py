import json

from tests.support.daemon import watching
from tests.support.plane import eventually
from tests.support.samples import config_map, deployment


def by(space, user, *args):
    space.kubectl(*args, "--as", user, "--as-group", "system:masters")


def authors(resources):
    """Whom each finding's user impersonated, by the end of its path."""
    findings = [finding for resource in resources for finding in resource["findings"]]
    assert all(f["user"] == "admin" and f["changedAt"] for f in findings if f["impersonated"])
    return {f["path"].rpartition(".")[2]: f["impersonated"] for f in findings}


def test_the_servers_own_log_names_users_in_each_command(space):
    space.deploy(deployment("audited"), config_map())
    by(space, "alice", "set", "env", "deploy/audited", "TRACE=1")
    by(space, "bob", "set", "env", "deploy/audited", "DEBUG=1", "MODE-")
    by(space, "carol", "scale", "deploy/audited", "--replicas=0")
    by(space, "dave", "label", "cm/flags", "x=y")
    by(space, "eve", "label", "cm/flags", "z=1", "--dry-run=server")
    log = ["--audit-log", space.plane.audit_log]
    report = space.report("-f", "git.yaml", *log)
    assert report["time"]
    assert authors(report["resources"]) == {
        "env[name=TRACE]": "alice",
        "env[name=DEBUG]": "bob",
        "env[name=MODE]": "bob",
        "replicas": "carol",
        "x": "dave",
    }
    diff = ["diff", "-f", "git.yaml"]
    for command in (diff, [*diff, "-o", "sarif"], ["edits"], ["blame", "cm/flags"]):
        shown = space.undrift(*command, "-n", space.namespace, *log).stdout
        assert "admin as dave (kubectl-label)" in shown
    assert "kubectl-label, at or before " in space.undrift(*diff, "-n", space.namespace).stdout


def test_the_daemon_names_users_and_its_history_accounts_for_them(space, tmp_path):
    space.deploy(config_map())
    state = {"UNDRIFT_STATE_DIR": str(tmp_path / "state")}
    sources = ["-f", "git.yaml", "-n", space.namespace]
    removal = json.dumps({"data": {"size": None}})

    def named(daemon, **expected):
        eventually(lambda: authors(daemon.report()["resources"]) == expected, 30)

    with watching(space, "-f", "git.yaml", "--audit-log", space.plane.audit_log, **state) as daemon:
        by(space, "alice", "label", "cm/flags", "x=1")
        named(daemon, x="alice")
        seen = daemon.resource("ConfigMap/flags")["findings"][0]["changedAt"]
        eventually(lambda: daemon.get("/api/v1/history?since=2s").json()["gaps"] == [], 30)
        by(space, "bob", "label", "cm/flags", "x=2", "--overwrite")
        named(daemon, x="bob")
        assert b"admin as bob" in daemon.get("/").data
    with watching(space, **state) as daemon:
        named(daemon, x="bob")
        hold = ["hold", "cm/flags", "-n", space.namespace]
        space.undrift(*hold, "--for", "1h", "--reason", "=incident", exits=0)
        eventually(
            lambda: (
                b"admin" in daemon.get("/api/v1/history?format=csv").data.split(b"=inc")[-1][:30]
            ),
            30,
        )
        space.undrift(*hold, "--release", exits=0)
        space.undrift("heal", *sources, "--yes", exits=0, **state)
        daemon.becomes("ConfigMap/flags", "Synced")
        space.patch("cm/flags", {"data": {"colour": "red"}})
        daemon.becomes("ConfigMap/flags", "Drifted")
        # With another journal, as from another machine.
        space.undrift("heal", *sources, "--yes", exits=0)
        daemon.becomes("ConfigMap/flags", "Synced")
        space.kubectl("patch", "cm/flags", "-p", removal)
        assert daemon.becomes("ConfigMap/flags", "Drifted")["findings"][0]["changedAt"]
        assert daemon.get("/api/v1/history?usr=bob").status == 400
    past = json.loads(space.undrift("history", *sources, "-o", "json", exits=0, **state).stdout)
    first, second, elsewhere, third = past["episodes"]
    assert elsewhere["ending"] == "healed"
    assert (first["impersonated"], first["changedAt"]) == ("alice", seen)
    assert (first["ending"], second["ending"], third["ending"]) == ("changed again", "healed", None)
    assert (second["impersonated"], second["hold"]["by"]) == ("bob", "admin")
    assert [(gap["cause"], bool(gap["to"])) for gap in past["gaps"]] == [
        ("not running", True),
        ("not running", False),
    ]
    text = space.undrift("history", "--user", "bob", exits=0, **state).stdout
    assert "1 episode, 0 still open; 2 gaps." in text
    assert "has no history" in space.undrift("history", "-f", "other", exits=2, **state).stderr
