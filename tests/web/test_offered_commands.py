"""Every command that the page offers succeeds, settles its own change, and touches no other.

Some cards of a varied cluster are visited in a seeded order, and each command is taken from the
rendered page and split by a real shell. UNDRIFT_TEST_CARDS=100 visits them all, and
UNDRIFT_TEST_SEED picks another order.
"""

import html
import os
import random
import re
import subprocess
from collections import Counter
from urllib.parse import urlencode

import yaml
from msgspec.structs import asdict, replace

from tests.heal.bench import Bench, annotated
from tests.support.repos import git
from tests.support.samples import config_map, deployment, gadget, secret, service
from undrift import ClusterOptions
from undrift.cli.main import undrift
from undrift.cluster.connect import Clusters
from undrift.demo.view import RecordedView
from undrift.model.policy import Policy
from undrift.model.policy_file import parse_policy
from undrift.model.report import by_change
from undrift.scan.request import Request
from undrift.scan.scanning import scanning
from undrift.web.app import application

SEED = int(os.environ.get("UNDRIFT_TEST_SEED", "1"))
CARDS = int(os.environ.get("UNDRIFT_TEST_CARDS", "7"))
ODD = "it's $(odd) *, [a=b]\"\N{RIGHT-TO-LEFT OVERRIDE}"
ROLE = "team:it's $odd"
POD = "/spec/template/spec"
APP = f"{POD}/containers/0"


def change(op, path, value=None):
    return {"op": op, "path": path} | ({} if op == "remove" else {"value": value})


def desired():
    web = deployment()
    web["spec"]["template"]["spec"]["containers"][0] |= {
        "env": [{"name": name, "value": name.lower()} for name in ("A", "B", "C", "D")],
        "ports": [{"name": "http", "containerPort": 8080}],
        "readinessProbe": {"httpGet": {"path": "/", "port": 8080}},
    }
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role"}
    role |= {"metadata": {"name": ROLE, "labels": {"team": "a"}}}
    return [
        web,
        service(),
        service("bare", ports=[{"port": 80}]),
        config_map(colour="blue", size="big", held="no"),
        config_map("lost"),
        secret(password="from-git-1"),
        gadget(tags=["a", "b", "c"], free={"kept": 1}),
        role,
    ]


def orphans():
    kept = {"argocd.argoproj.io/sync-options": "Prune=false"}
    return [config_map("old"), config_map("held"), annotated(config_map("kept"), annotations=kept)]


EDITS = {
    "deploy/web": [
        change("replace", "/spec/replicas", 5),
        change("replace", f"{APP}/ports/0/containerPort", 8081),
        change("replace", f"{APP}/readinessProbe", {"tcpSocket": {"port": 8081}}),
        change("add", f"{POD}/volumes", [{"name": "scratch", "emptyDir": {}}]),
        change("add", f"{APP}/volumeMounts", [{"name": "scratch", "mountPath": "/my files"}]),
        change(
            "replace",
            f"{APP}/env",
            [
                {"name": "B", "value": "b"},
                {"name": "A", "value": "other"},
                {"name": "C", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
                {"name": "E", "value": "d"},
            ],
        ),
    ],
    "svc/web": [change("replace", "/spec/ports/0/port", 81)],
    "svc/bare": {"spec": {"ports": [{"name": "a", "port": 80}, {"name": "b", "port": 90}]}},
    "cm/flags": {"data": {"size": None, "held": "yes"}},
    "secret/db": {"stringData": {"password": "by-hand-2"}},
    "gadget/g": {"spec": {"tags": ["a", ODD, "c", "d"], "free": {ODD: 1}}},
    f"role/{ROLE}": {"metadata": {"labels": {"team": "b"}}},
}


class Changing(RecordedView):
    def show(self, scan):
        self.__init__(scan)
        self.generation += 1


class Visitor:
    """Reads the page of the present state, and runs what it offers in a checkout."""

    def __init__(self, bench, checkout):
        self.bench, self.checkout = bench, checkout
        self.view, arguments = Changing(self.scan()), ["--argocd-namespace", bench.namespace]
        self.browser = application(self.view, token=None, arguments=arguments).test_client()

    def scan(self, policy=None, **sources):
        bench = self.bench
        request = Request(
            sources=replace(bench.sources, **sources),
            cluster=bench.options,
            policy=policy or Policy(),
        )
        with scanning(request) as scan:
            assert not scan.report.errors
            return scan

    def offers(self, scan, ref, ids, *, in_pod):
        """What the one card of these findings offers, by verb."""
        (result,) = (each for each in scan.checked if each.ref == ref)
        report = replace(result.report, cluster="in-cluster") if in_pod else result.report
        self.view.show(replace(scan, checked=(replace(result, report=report),)))
        query = urlencode({"cluster": report.cluster, "app": report.app, **asdict(ref)})
        page = self.browser.get(f"/object?{query}").text
        anchors = [f'id="finding-{key}"' for key in ids] or ['id="whole"']
        (card,) = (card for card in page.split("<article") if all(a in card for a in anchors))
        found = re.findall(r'data-remedy="(\w+)".*?<pre>(.*?)</pre>', card, re.DOTALL)
        assert len(found) == len(dict(found))
        return {verb: html.unescape(text) for verb, text in found}

    def run(self, line, *more):
        script = f'undrift() {{ printf "%s\\0" "$@"; }}; {line}'
        words = subprocess.check_output(["bash", "-c", script]).decode().split("\0")[:-1]
        assert undrift.main([*words, *more], standalone_mode=False, obj=[]) == 0, line

    def assert_the_server_accepts_the_checkout(self, ref):
        manifests = yaml.safe_load_all((self.checkout / "all.yaml").read_text())
        wanted = ref.kind, ref.name
        (manifest,) = (m for m in manifests if (m["kind"], m["metadata"]["name"]) == wanted)
        cluster = self.bench.cluster
        resource = cluster.discovery().find(manifest["apiVersion"], manifest["kind"])
        trial = annotated(manifest, name="trial", namespace=self.bench.namespace)
        cluster.create(resource, trial, manager="trial", dry_run=True)


def state(scan):
    """What differs, by object and finding id, and whether each is held."""
    found = {}
    for result in scan.checked:
        report = result.report
        if report.status not in ("Synced", "Drifted"):
            found[result.ref, ""] = report.status, report.severity is None
        for drift in result.drifts:
            finding = drift.finding
            # An order lists the items that both sides have, which other changes add to.
            values = drift.difference.form == "order" or (finding.desired, finding.live)
            found[result.ref, finding.id] = values, bool(finding.held_until)
    return found


def expected_verbs(ref, ids):
    if ids:
        return {"ignore", "hold", "release", "heal"} | (set() if ref.is_secret else {"adopt"})
    # A Missing object cannot carry a hold, and an orphan that has Prune=false is never deleted.
    limited = {"lost": {"heal"}, "kept": {"hold", "release"}}
    return limited.get(ref.name, {"hold", "release", "heal"})


def visit(visitor, scan, ref, ids, in_pod):
    """Runs all that one card offers, and gives the scan after that."""
    keys = {(ref, key) for key in ids or [""]}

    # A hold on a variable covers the list's order too, since to heal that would move it.
    of_env = {
        (ref, drift.finding.id): drift.difference.form
        for result in scan.checked
        for drift in result.drifts
        if result.ref == ref and "env" in drift.difference.path
    }
    covered = keys | {key for key in of_env if of_env[key] == "order" and keys & of_env.keys()}

    def held(now):
        return {key: (what, now if key in covered else was) for key, (what, was) in before.items()}

    def offered(verb):
        line = visitor.offers(scan, ref, ids, in_pod=in_pod).get(verb)
        assert (line is not None) == (verb in expected_verbs(ref, ids)), (verb, ref, ids)
        return line

    before = state(scan)
    others = {key: value for key, value in before.items() if key not in keys}
    if rule := offered("ignore"):
        after = state(visitor.scan(parse_policy(rule, ".undrift.yaml")))
        # No rule can name an order alone, and the card says that it hides the whole list.
        hidden = of_env if "order" in map(of_env.get, keys) else ()
        assert after == {key: value for key, value in others.items() if key not in hidden}, rule
    if line := offered("adopt"):
        visitor.run(line, "--yes")
        assert state(visitor.scan(checkout=str(visitor.checkout))) == others, line
        visitor.assert_the_server_accepts_the_checkout(ref)
        git(visitor.checkout, "checkout", ".")
    # The page does not look at the rest of the app, and heal prunes nothing while it has a gap.
    statuses = {key[0]: what for key, (what, _) in before.items() if not key[1]}
    must_wait = statuses.get(ref) == "Orphaned" and "Missing" in statuses.values()
    expected = {"hold": held(True), "release": held(False)}
    expected["heal"] = held(False) if must_wait else others
    for verb, after in expected.items():
        if line := offered(verb):
            visitor.run(line, *["--yes"] * (verb == "heal"))
            scan = visitor.scan()
            assert state(scan) == after, line
    return scan


def test_each_offered_command_does_just_what_its_card_says(space, repo, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(space.plane.admin))
    with Clusters(ClusterOptions(kubeconfig=str(space.plane.admin))) as clusters:
        bench = Bench(space, clusters.current())
        bench.install_app(repo, [*desired(), *orphans()])
        assert bench.heal().exit_code() == 0
        repo.commit({"all.yaml": desired()})
        for name, edit in EDITS.items():
            bench.edit(name, edit)
        bench.delete("cm/lost")
        visitor = Visitor(bench, repo.clone(space.folder / "checkout"))
        monkeypatch.chdir(visitor.checkout)
        for held in ("cm/held", "cm/flags:data.held"):
            visitor.run(f"undrift hold {held} -n {space.namespace} --for 1h --reason before")

        scan, chance = visitor.scan(), random.Random(SEED)
        cards = [
            (report.ref, [finding.id for finding in findings])
            for report in scan.report.resources
            if report.status != "Synced"
            for findings in by_change(report.findings) or [()]
        ]
        assert Counter(len(ids) for _, ids in cards) == {0: 4, 1: 13, 2: 6}
        for ref, ids in chance.sample(cards, min(CARDS, len(cards))):
            scan = visit(visitor, scan, ref, ids, in_pod=chance.random() < 0.5)
