"""Heals in this process, and reads and edits the cluster without starting kubectl."""

from msgspec.structs import replace

import undrift
from tests.support.repos import application
from undrift import ClusterOptions, Sources
from undrift.heal.brakes.tracker import BrakeTracker
from undrift.heal.plan import plan_automatic
from undrift.model.clock import Clock
from undrift.model.paths import parse_path, value_at
from undrift.scan.request import Request
from undrift.scan.scanning import scanning

POLICY = undrift.Policy()
POD = "spec.template.spec"
APP = f"{POD}.containers[name=app]"
OPEN_PROJECT = {
    "sourceRepos": ["*"],
    "destinations": [{"namespace": "*", "server": "*"}],
    "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
}


class Bench:
    def __init__(self, space, cluster):
        self.space, self.cluster, self.namespace = space, cluster, space.namespace
        self.sources = Sources(files=(str(space.folder / "git.yaml"),))
        self.options = ClusterOptions(kubeconfig=str(space.plane.admin), namespace=space.namespace)

    def through(self, proxy):
        self.options = replace(self.options, kubeconfig=str(proxy.kubeconfig))

    def plan(self, **options):
        return undrift.plan(self.sources, cluster=self.options, **options)

    def heal(self, *, dry_run=False, **options):
        with self.plan(**options) as plan:
            return undrift.heal(plan, dry_run=dry_run)

    def scanning(self, policy=POLICY):
        return scanning(Request(sources=self.sources, cluster=self.options, policy=policy))

    def self_heal(self, brakes=None, policy=POLICY):
        """Heals all that differs as a daemon would, by default one that has only just started."""
        with self.scanning(policy) as scan:
            brakes = brakes or BrakeTracker(policy, Clock())
            for result in scan.checked:
                brakes.observe(None, result, leading=True)
            due = {r.ref: [drift.finding.id for drift in r.drifts] for r in scan.checked}
            return undrift.heal(plan_automatic(scan.checked, scan.checker, due=due, brakes=brakes))

    def undo(self, heal_id=None, **options):
        return undrift.undo(heal_id, **options)

    def report(self):
        return undrift.diff(self.sources, cluster=self.options)

    def findings(self):
        resources = self.report().resources
        return {(r.name, f.path, f.type, f.manager) for r in resources for f in r.findings}

    def address(self, name):
        kind, _, name = name.partition("/")
        return self.cluster.discovery().resolve(kind), self.namespace, name

    def get(self, name, path=None):
        """The whole object or None, or the value at `path`."""
        live = self.cluster.get(*self.address(name))
        obj = live and live.whole()
        return value_at(obj, parse_path(path)) if path else obj

    def edit(self, name, change, manager="kubectl-edit"):
        """A list is a JSON patch, and a dict a merge patch."""
        return self.cluster.patch(*self.address(name), change, manager=manager)

    def create(self, *objects, manager="kubectl-create"):
        for obj in objects:
            resource = self.cluster.discovery().find(obj["apiVersion"], obj["kind"])
            place = {"namespace": self.namespace} if resource.namespaced else {}
            placed = {**obj, "metadata": {**place, **obj["metadata"]}}
            self.cluster.create(resource, placed, manager=manager)

    def delete(self, name):
        self.cluster.delete(*self.address(name), uid=None, resource_version=None)

    def managers(self, name):
        entries = self.get(name, "metadata.managedFields")
        return {(e["manager"], e["operation"]) for e in entries if not e.get("subresource")}

    def install_app(self, repo, objects, **spec):
        """An Application in a project that allows all. Later calls heal that."""
        revision = repo.commit({"all.yaml": objects})
        project = {"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "spec": OPEN_PROJECT}
        app = application(self.namespace, self.namespace, repo.source(), **spec)
        self.create({**project, "metadata": {"name": "default"}}, app)
        self.options = replace(self.options, namespace=None)
        self.app = f"application/{self.namespace}"
        self.sources = Sources(apps=(self.namespace,), argocd_namespace=self.namespace)
        return revision


def states(result):
    return [(outcome.resource.name, outcome.state) for outcome in result.outcomes]


def rules(result):
    """By object, the rule that stopped its write, or else the outcome's state."""
    return {o.resource.name: o.rule or o.state for o in result.outcomes}


def reasons(result):
    return "\n".join(outcome.reason or "" for outcome in result.outcomes)


def annotated(obj, **metadata):
    return {**obj, "metadata": {**obj["metadata"], **metadata}}
