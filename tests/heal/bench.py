"""Heals in this process, and reads and edits the cluster without starting kubectl."""

from msgspec.structs import replace

import undrift
from tests.support.repos import application
from undrift import ClusterOptions, Sources
from undrift.model.paths import parse_path, value_at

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
            return undrift.apply(plan, dry_run=dry_run)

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
        self.app = f"application/{self.namespace}"
        self.sources = Sources(apps=(self.namespace,), argocd_namespace=self.namespace)
        return revision


def states(result):
    return [(outcome.resource.name, outcome.state) for outcome in result.outcomes]


def reasons(result):
    return "\n".join(outcome.reason or "" for outcome in result.outcomes)


def annotated(obj, **metadata):
    return {**obj, "metadata": {**obj["metadata"], **metadata}}
