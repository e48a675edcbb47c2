"""What has happened to the practice cluster before each guide begins."""

import contextlib
import json
import subprocess

from tests.support.plane import eventually


def untouched(fleet):
    """The cluster matches Git."""


def with_old_drift(fleet):
    """People have added fields, and a bot has labelled the workloads. Argo CD sees none of it."""
    fleet.run("""
        kubectl -n billing set env deploy/api SKIP_FRAUD_CHECK=true
        kubectl -n shop patch configmap settings -p '{"data": {"cache": "off"}}'
        kubectl -n shop create rolebinding oncall --clusterrole=admin --user=bob@example.com
        for each in billing/api search/indexer shop/web; do
          kubectl -n ${each%/*} label deploy ${each#*/} cost-center=42 --field-manager=cost-tagger
        done
    """)


def with_history(fleet):
    """A daemon saw two edits and their ends, and was then stopped for a while."""
    bob, carol = (f"kubectl --user {name}@example.com" for name in ("bob", "carol"))
    with _daemon(fleet):
        fleet.run(f"{bob} -n billing set env deploy/api SKIP_FRAUD_CHECK=true")
        _await_episodes(fleet, ("bob@example.com", None))
        fleet.run("undrift heal --app billing --yes")
        _await_episodes(fleet, ("bob@example.com", "healed"))
        fleet.run(f"""
            {carol} -n shop scale deploy/web --replicas=6
            undrift hold deploy/web:spec.replicas -n shop --for 2h --reason 'incident 7'
        """)
        _await_episodes(fleet, ("bob@example.com", "healed"), ("carol@example.com", None))
        fleet.run("undrift adopt --app shop --checkout . --yes --commit && git push")
        fleet.run("kubectl -n argocd annotate application shop argocd.argoproj.io/refresh=normal")
        _await_episodes(fleet, ("bob@example.com", "healed"), ("carol@example.com", "adopted"))
    fleet.run(f"""{bob} -n shop patch configmap settings -p '{{"data": {{"cache": "off"}}}}'""")


@contextlib.contextmanager
def _daemon(fleet):
    flags = ["--all-apps", "--audit-log", "../audit.log", "--listen", "127.0.0.1:0"]
    log = fleet.folder / "earlier-watch.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            ["undrift", "watch", *flags], cwd=fleet.clone, env=fleet.env, stderr=errors
        ) as process,
    ):
        try:
            eventually(lambda: '"message": "ready"' in log.read_text(), seconds=90)
            yield
        finally:
            process.terminate()


def _await_episodes(fleet, *wanted):
    """Waits until the history has just these episodes, each as its user and its ending."""

    def episodes():
        listed = json.loads(fleet.run("undrift history -o json"))["episodes"]
        return tuple((episode["user"], episode["ending"]) for episode in listed)

    with contextlib.suppress(AssertionError):
        eventually(lambda: episodes() == wanted, seconds=60)
    assert episodes() == wanted, episodes()


# By the name of the guide's file.
STARTS = {
    "first-hour": with_old_drift,
    "ci-gate": with_old_drift,
    "incident": untouched,
    "self-heal": with_old_drift,
    "audit": with_history,
}
