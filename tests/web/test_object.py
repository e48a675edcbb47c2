"""An object's page, of objects from the real server."""

import base64
import html
import json
import re
from datetime import timedelta

import pytest
from msgspec.structs import replace

from tests.argocd import recordings
from tests.support.daemon import watching
from tests.support.plane import eventually
from tests.support.repos import application, serving
from tests.support.samples import config_map, deployment, gadget, secret, service
from tests.web.views import scanned
from undrift.demo.view import RecordedView
from undrift.model.history import Episode, Gap
from undrift.model.policy_file import parse_policy
from undrift.model.report import Failure
from undrift.model.times import now
from undrift.web.markup import object_link
from undrift.web.sides import folded, side_by_side

TABS = ("findings", "diff", "desired", "live", "explained", "history")
HOSTILE = [
    "a/b~c~0",
    "",
    "0",
    "*",
    'q"\\(1)\\',
    "x: y #z",
    "it's $(id) `id`",
    "<img src=x>",
    "line\nbreak\t",
    "rtl\N{RIGHT-TO-LEFT OVERRIDE}\x85\x7f",
    "ü\N{GRINNING FACE}",
]


def live(space, *names):
    return [space.get(name) for name in names]


def pages(client, scan):
    """Every tab of every object."""
    for resource in scan.report.resources:
        for tab in TABS:
            response = client.get(object_link(resource, tab=tab).removeprefix("."))
            assert response.status_code == 200, (resource.ref, tab)
            yield response.text


def test_pasting_an_ignore_rule_takes_out_just_its_finding(space, client_of):
    routes = [{"host": "kept"}, {"host": "dropped"}]
    desired = [gadget(tags=["a", "b"], routes=routes, free={"k": 1}), deployment(), service()]
    space.deploy(*desired)
    spec = {
        "free": dict.fromkeys(HOSTILE, 1),
        "tags": ["b", *HOSTILE],
        "routes": [{"host": "kept", "weight": 2}, *({"host": host} for host in HOSTILE)],
    }
    space.patch("gadget/g", {"spec": spec})
    space.kubectl("set", "env", "deployment/web", "TRACE=1", "MODE=slow")
    space.patch("service/web", [{"op": "add", "path": "/spec/ports/0/targetPort", "value": 81}])
    objects = live(space, "gadget/g", "deployment/web", "service/web", "crd/gadgets.example.org")

    def ids(scan):
        return {(f.id, f.path) for resource in scan.report.resources for f in resource.findings}

    before = scanned(desired, objects)
    client, tried = client_of(RecordedView(before)), set()
    for resource in before.report.resources:
        shown = "".join(
            client.get(object_link(resource, page=page).removeprefix(".")).text for page in (1, 2)
        )
        for finding in resource.findings:
            pattern = f'id="finding-{finding.id}".*?data-remedy="ignore".*?<pre>(.*?)</pre>'
            rule = html.unescape(re.search(pattern, shown, re.DOTALL)[1])
            after = scanned(desired, objects, parse_policy(rule, ".undrift.yaml"))
            assert ids(after) == ids(before) - {(finding.id, finding.path)}, rule
            tried.add(finding.id)
    assert len(tried) == 3 * len(HOSTILE) + 6


def test_a_rule_names_an_object_whose_name_cannot_be_shown(space, client_of):
    name = "a\N{RIGHT-TO-LEFT OVERRIDE}: *b"
    rbac = "rbac.authorization.k8s.io/v1"
    role = {"apiVersion": rbac, "kind": "Role", "metadata": {"name": name}}
    space.deploy(role)
    space.kubectl("label", "role", name, "extra=1")
    objects = live(space, f"role/{name}")
    before = scanned([role], objects)
    page = next(pages(client_of(RecordedView(before)), before))
    rule = html.unescape(re.findall("<pre>(.*?)</pre>", page, re.DOTALL)[-1])
    assert scanned([role], objects, parse_policy(rule, "rule")).report.exit_code() == 0


def test_text_from_the_cluster_stays_text_on_every_tab(space, client_of):
    desired = gadget(free={"k": "<img src=x>\n\N{RIGHT-TO-LEFT OVERRIDE}"})
    space.deploy(desired)
    change = {"spec": {"free": {"k": "\x1b", **{text: text for text in HOSTILE}}}}
    space.patch("gadget/g", change, manager="<img src=x>")
    scan = scanned([desired], live(space, "gadget/g", "crd/gadgets.example.org"))
    shown = "".join(pages(client_of(RecordedView(scan)), scan))
    assert "&lt;img src=x&gt;" in shown
    assert "rtl\\u202e" in shown
    assert not re.search("<img src=x|[\u202e\x1b\x85\x7f]| style=|<style|<script>", shown)


def test_no_tab_shows_a_secrets_value(each_space, client_of):
    values = ["from-git-1", "from-git-2", "by-hand-3", "by-hand-4", "never-applied-5"]
    desired = secret(password=values[0], dropped=values[1])
    each_space.deploy(desired)
    change = {
        "metadata": {"annotations": {"was": values[0], "is": values[2]}},
        "stringData": {"password": values[2], "extra": values[3]},
        "data": {"dropped": None},
    }
    each_space.patch("secret/db", change)
    scan = scanned([desired, secret("missing", key=values[4])], live(each_space, "secret/db"))
    shown = "".join(pages(client_of(RecordedView(scan)), scan))
    assert "password: &#34;***" in shown
    for value in values:
        assert value not in shown
        assert base64.b64encode(value.encode()).decode().rstrip("=") not in shown


def test_the_diff_pairs_lines_names_managers_and_folds_the_rest(space, read):
    desired = config_map(**{f"key{n:03}": "old" for n in range(100)})
    space.deploy(desired)
    space.patch("configmap/flags", {"data": {"key050": "new", "key099": None}}, "k9s")
    scan = scanned([desired], live(space, "configmap/flags"))
    rows = side_by_side(scan.checked[0])
    changed, removed = (row for row in rows if row.differs)
    assert (changed.desired.text, changed.live.text) == ("  key050: old", "  key050: new")
    assert [owner.manager for owner in changed.live.owners] == ["k9s"]
    assert (removed.desired.text, removed.live) == ("  key099: old", None)
    assert sum(row if isinstance(row, int) else 1 for row in folded(rows)) == len(rows)
    view, resource = RecordedView(scan), scan.report.resources[0]
    assert "key020" not in read(view, object_link(resource, tab="diff"))
    assert "key020" in read(view, object_link(resource, tab="diff", lines="all"))


@pytest.mark.parametrize("tab", TABS)
def test_an_object_that_was_not_checked_says_so_on_every_tab(read, tab):
    other = {**service(), "metadata": {"name": "web", "namespace": "shop"}}
    scan = scanned([config_map()], [other])
    words = read(RecordedView(scan), object_link(scan.report.resources[0], tab=tab))
    assert "This object could not be checked: the snapshot holds no ConfigMap" in words
    assert not re.search("Synced|No findings|Not in the cluster|Nothing was explained", words)


def test_an_error_in_its_source_stands_beside_a_clean_verdict(read):
    scan = scanned([config_map()], [config_map()])
    errors = (Failure(message="git.yaml is broken"), Failure(message="elsewhere", app="other"))
    view = RecordedView(replace(scan, report=replace(scan.report, errors=errors)))
    words = read(view, object_link(scan.report.resources[0]))
    assert ("Error: git.yaml is broken" in words, "elsewhere" in words) == (True, False)


def test_the_daemon_shows_an_applications_revision_and_orphan_and_no_secret(space, tmp_path):
    # Tracking marks are seen in the whole cluster, so they must be this test's own.
    own = f"{space.namespace}-shop"

    def tracked(obj):
        name = obj["metadata"]["name"]
        mark = {"argocd.argoproj.io/tracking-id": f"{own}:/Secret:{space.namespace}/{name}"}
        return {**obj, "metadata": {"name": name, "annotations": {**mark, "note": "hunter2"}}}

    space.deploy(tracked(secret(key="hunter2")), tracked(secret("old", key="hunter2")))
    with serving(tmp_path / "served") as server:
        repo = server.repository()
        revision = repo.commit({"db.yaml": json.dumps(secret(key="swordfish"))})
        status = recordings.status(
            "synced", space.namespace, repo.source(), revision, objects=[secret()]
        )
        app = application(own, space.namespace, repo.source(), status=status)
        space.kubectl("create", "-f", "-", stdin=app)
        with watching(space, "--all-apps", "--argocd-namespace", space.namespace) as daemon:
            daemon.becomes("Secret/old", "Orphaned")
            overview = daemon.get("/").data.decode()
            links = re.findall('class="name" href="\\.([^"]*)"', overview)
            answers = [daemon.get(f"{html.unescape(to)}&tab={t}") for to in links for t in TABS]
            old = next(html.unescape(to) for to in links if "name=old" in to)
            keep = "argocd.argoproj.io/sync-options=Prune=false"
            space.kubectl("annotate", "secret/old", keep)
            eventually(lambda: b"because it has the sync option" in daemon.get(old).data)
            assert b"--prune" not in daemon.get(old).data
            space.kubectl("delete", "secret/old")
            eventually(lambda: b"Secret/old: Gone" in daemon.get(old).data)
            assert b"The whole object" in daemon.get(old).data
    assert [answer.status for answer in answers] == [200] * 2 * len(TABS)
    shown = overview + "".join(answer.data.decode() for answer in answers)
    assert "misses this" in overview
    orphans = [answer.data.decode() for answer in answers if b": not in Git" in answer.data]
    assert ["key: &#34;***" in diff for diff in orphans] == [True]
    assert f"at revision <code>{revision}</code>" in shown
    assert f"--only Secret/{space.namespace}/old --prune" in shown
    assert not re.search("hunter2|aHVudGVyMg|swordfish|c3dvcmRmaXNo", shown)


def test_history_says_how_each_finding_ended(read):
    scan = scanned([config_map()], [config_map()])
    view, began = RecordedView(scan), now() - timedelta(hours=5)
    ended = {"ended": began + timedelta(minutes=3), "ending": "put back"}
    episode = Episode(path="", type="Missing", severity="high", manager=None, began=began, **ended)
    view.history = lambda *_: [episode]
    words = read(view, object_link(scan.report.resources[0], tab="history"))
    assert re.search(
        "Put back The whole object .* Missing, first seen 5h ago, .* lasted at least 3m", words
    )


def test_an_unknown_object_or_version_is_explained(view, client_of, read):
    response = client_of(view).get("/object?kind=Nothing&name=x")
    assert (response.status_code, "does not watch this object" in response.text) == (404, True)
    scan = scanned([config_map()], [config_map()])
    url = object_link(scan.report.resources[0], tab="live", version="../v9")
    assert "does not serve this kind" in read(RecordedView(scan), url)


def test_history_shows_the_gaps_of_its_own_cluster_and_app_among_the_episodes(read):
    scan = scanned([config_map()], [config_map()])
    view, at = RecordedView(scan), now()
    hours = [at - timedelta(hours=n) for n in range(10)]
    episode = Episode(path="data.a", type="added", severity="low", manager=None, began=hours[5])
    view.history = lambda *_: [episode]
    view.gaps = lambda since: [
        Gap(start=since, end=hours[9], cause="no history"),
        Gap(start=hours[8], end=hours[5], cause="not running"),
        Gap(start=hours[4], end=None, cause="could not check", cluster="elsewhere"),
        Gap(start=hours[4], end=None, cause="could not check", app="another"),
        Gap(start=hours[3], end=None, cause="could not check", cluster="prod"),
    ]
    words = read(view, object_link(scan.report.resources[0], tab="history"))
    order = "prod could not be checked from 3h .* data.a .* not running for 3h.* begins 9h ago"
    assert re.search(order, words)
    assert words.count("Gap") == 3


def test_a_port_that_was_changed_is_one_card(space, client_of):
    space.deploy(service())
    space.patch("service/web", [{"op": "replace", "path": "/spec/ports/0/port", "value": 81}])
    scan = scanned([service()], live(space, "service/web"))
    page = next(pages(client_of(RecordedView(scan)), scan))
    assert (page.count('id="finding-'), page.count('data-remedy="heal"')) == (2, 1)
