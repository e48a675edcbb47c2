import json
import subprocess

import yaml

import undrift
from tests.daemon.helpers import chat, events, quick_policy
from tests.support.daemon import watching
from tests.support.plane import control_plane, eventually
from tests.support.proxy import FaultyProxy, status
from tests.support.repos import chart, git, write_files
from tests.support.samples import config_map, deployment, service
from undrift.model.objects import LAST_APPLIED


def found(space, *args, **options):
    done = space.undrift("unmanaged", "-n", space.namespace, "-o", "json", *args, **options)
    return {f"{r['kind']}/{r['name']}": r for r in json.loads(done.stdout)["resources"]}


def test_a_fresh_cluster_is_quiet_until_someone_makes_a_binding():
    with control_plane("fresh") as plane:
        options = undrift.ClusterOptions(kubeconfig=str(plane.admin))
        eventually(lambda: plane.kubectl("get", "sa", "default", "--ignore-not-found"))
        plane.kubectl("create", "clusterrolebinding", "back", "--clusterrole=admin", "--user=bob")
        report = undrift.unmanaged(cluster=options, all_namespaces=True)
    assert not report.errors
    # The plane itself makes its reader's role and binding with kubectl.
    assert [(str(r.ref), r.severity, r.manager) for r in report.resources] == [
        (name, "high", "kubectl-create")
        for name in ("ClusterRole/reader", "ClusterRoleBinding/back", "ClusterRoleBinding/reader")
    ]


def test_a_search_that_excludes_everything_is_an_error_and_not_clean(space):
    space.kubectl("create", "configmap", "one")
    done = space.undrift("unmanaged", "-n", space.namespace, "--exclude", "*", exits=2)
    assert "--exclude leaves no object" in done.stderr


def test_requests_do_not_grow_with_objects_and_a_gap_is_never_silent(space):
    write_files(space.folder / "chart", chart({"colour": "blue"}))
    helm = ["helm", "--kubeconfig", space.plane.admin, "-n", space.namespace]
    subprocess.run([*helm, "install", "shop", space.folder / "chart"], check=True)
    space.deploy(deployment(), service())
    eventually(lambda: space.kubectl("get", "pods", "-o", "name"))
    with FaultyProxy(space.plane) as proxy:

        def search(exits):
            before, flags = len(proxy.seen()), ["-f", "git.yaml", "--kubeconfig", proxy.kubeconfig]
            return found(space, *flags, exits=exits), len(proxy.seen()) - before

        assert search(0)[0] == {}
        space.kubectl("create", "configmap", "one", "--from-literal=a=b")
        _, requests = search(1)
        space.kubectl("create", "-f", "-", stdin=[config_map(f"c{n}") for n in range(30)])
        listed, more = search(1)
        assert (len(listed), more) == (31, requests)

        proxy.fail(status(403, "Forbidden"), "/cronjobs", times=None)
        assert len(search(2)[0]) == 31
        proxy.mend()
        # Only the list of all Applications, by which an app's objects are known.
        proxy.fail(status(403, "Forbidden"), "/applications", times=None)
        listed, more = search(2)
        assert {resource["status"] for resource in listed.values()} == {"Unknown"}
        assert more < requests + 5


def test_adopted_objects_are_clean_and_in_sync(space):
    base = {"m/kustomization.yaml": "# ours\nresources:\n  - a.yaml\n", "m/a.yaml": [config_map()]}
    write_files(space.folder, base)
    git(space.folder, "init", "--quiet")
    for key, value in (("user.name", "Test"), ("user.email", "test@example.com")):
        git(space.folder, "config", key, value)
    git(space.folder, "add", "--all")
    git(space.folder, "commit", "--quiet", "--message=Start")
    space.kubectl("apply", "-k", space.folder / "m")
    space.kubectl("apply", "-f", "-", stdin=[deployment(), service("headless", clusterIP="None")])
    space.kubectl("create", "service", "clusterip", "extra", "--tcp=80")
    space.kubectl("create", "job", "once", "--image=db:1")
    space.kubectl("create", "rolebinding", "a:b", "--clusterrole=view", "--user=bob")
    eventually(lambda: space.get("deploy/web")["metadata"]["annotations"].keys() > {LAST_APPLIED})
    only = [word for name in found(space, "-k", "m") for word in ("--only", name)]
    adopt = ["adopt", "-n", space.namespace, "--into", "m", *only]

    space.write("change.patch", space.undrift(*adopt, "--dry-run", exits=0).stdout)
    git(space.folder, "apply", "--check", "change.patch")
    space.undrift(*adopt, "--yes", "--commit", exits=0)

    assert git(space.folder, "status", "--porcelain", "m") == ""
    assert len(space.report("-k", "m", exits=0)["resources"]) == 6
    assert found(space, "-k", "m", exits=0) == {}
    assert (
        (space.folder / "m/kustomization.yaml").read_text().startswith(base["m/kustomization.yaml"])
    )
    written = {p.stem: yaml.safe_load(p.read_text()) for p in (space.folder / "m").iterdir()}
    for name, wanted in (
        ("deployment-web", deployment()),
        ("service-headless", service("headless", clusterIP="None")),
    ):
        wanted["metadata"]["namespace"] = space.namespace
        for port in written[name]["spec"].get("ports", ()):
            port.pop("protocol", None)
        assert written[name] == wanted
    assert "clusterIP" not in written["service-extra"]["spec"]
    assert "uid" not in json.dumps(written["job-once"])


def test_adopt_refuses_what_must_not_go_into_git(space):
    space.kubectl("create", "secret", "generic", "db", "--from-literal=key=hunter2hunter2")
    space.kubectl("create", "configmap", "login", "--from-literal=password=hunter3hunter3")
    space.kubectl("create", "configmap", "plain", "--from-literal=a=b")
    space.kubectl("create", "configmap", "flags", "--from-literal=a=b")
    overlay = "namespace: elsewhere\nresources: [a.yaml]\n"
    files = {
        "m/a.yaml": [config_map()],
        "o/a.yaml": [config_map()],
        "o/kustomization.yaml": overlay,
    }
    write_files(space.folder, files)
    for only, folder, why in (
        ("secret/db", "m", "never written to Git"),
        ("cm/login", "m", "holds a credential"),
        ("cm/flags", "m", "Git has it already"),
        ("cm/plain", "o", "another name or namespace"),
        ("cm/absent", "m", "there is no ConfigMap"),
    ):
        flags = ["-n", space.namespace, "--only", only, "--into", folder, "--yes"]
        done = space.undrift("adopt", *flags, exits=2)
        assert why in done.stderr
        assert "hunter" not in done.stdout + done.stderr
    assert {str(p.relative_to(space.folder)) for p in space.folder.glob("?/*")} == set(files)
    assert (space.folder / "o/kustomization.yaml").read_text() == overlay


def test_the_daemon_shows_counts_and_announces_it_once_and_deletes_nothing(space):
    quick_policy(space)
    space.deploy(config_map())
    flags = ["-f", "git.yaml", "--unmanaged", "--interval=1s", "--self-heal"]
    with chat() as (url, texts), watching(space, *flags, UNDRIFT_WEBHOOK_URL=url) as daemon:
        assert 'undrift_unmanaged_objects{cluster="' in daemon.get("/metrics").data.decode()
        space.kubectl("create", "rolebinding", "backdoor", "--clusterrole=admin", "--user=bob")
        assert daemon.becomes("RoleBinding/backdoor", "Unmanaged")["manager"] == "kubectl-create"
        assert daemon.metric("undrift_unmanaged_objects", severity="high") == 1
        assert daemon.metric("undrift_findings") == 0
        page = daemon.get("/?status=Unmanaged").data.decode()
        assert "RoleBinding/backdoor" in page
        assert "made by hand" in page
        eventually(lambda: texts and events(space, "Unmanaged"))

        space.kubectl("create", "configmap", "later", "--from-literal=a=b")
        eventually(lambda: len(texts) == 2)
        assert [event["count"] for event in events(space, "Unmanaged", "RoleBinding")] == [1]
        space.kubectl("delete", "rolebinding", "backdoor")
        daemon.becomes("RoleBinding/backdoor", None)
