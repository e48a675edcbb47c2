"""The control plane that histories run on, and one history's namespace in it."""

import contextlib

from tests.histories.values import flat, name_of
from tests.support.plane import control_plane
from tests.support.repos import serving
from tests.support.samples import shared_crds
from undrift import ClusterOptions
from undrift.cluster.connect import Clusters

# The kinds that histories use, with their API groups.
KINDS = {
    "ConfigMap": "",
    "Secret": "",
    "PersistentVolumeClaim": "",
    "Pod": "",
    "Deployment": "apps",
    "Job": "batch",
    "HorizontalPodAutoscaler": "autoscaling",
    "Gadget": "example.org",
}
# For each of these there is a user `without-KIND`, who may do anything but touch that kind.
DENIABLE = ("HorizontalPodAutoscaler", "Deployment", "Pod", "Gadget", "AppProject", "Lease")


class Stage:
    """It runs no controllers, so that every write is one that the history chose."""

    def __init__(self, plane, cluster, server):
        self.plane, self.cluster, self.server = plane, cluster, server
        self._count = 0

    def new_namespace(self):
        self._count += 1
        name = f"history-{self._count}"
        place = Namespace(self, name)
        place.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        place.create(
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}
        )
        return place


class Namespace:
    """Reads and writes objects, which it names as `Kind/name`."""

    def __init__(self, stage, name):
        self.stage, self.cluster, self.name = stage, stage.cluster, name

    def _address(self, name):
        kind, _, short = name.partition("/")
        return self.cluster.discovery().resolve(kind), self.name, short

    def _placed(self, obj):
        resource = self.cluster.discovery().find(obj["apiVersion"], obj["kind"])
        place = {"namespace": self.name} if resource.namespaced else {}
        return resource, {**obj, "metadata": {**obj["metadata"], **place}}

    def get(self, name):
        live = self.cluster.get(*self._address(name))
        return live and live.whole()

    def create(self, obj, manager="kubectl-create"):
        self.cluster.create(*self._placed(obj), manager=manager)

    def apply(self, obj, manager):
        self.cluster.apply(*self._placed(obj), manager=manager, force=True)

    def patch(self, name, change, manager):
        self.cluster.patch(*self._address(name), change, manager=manager)

    def delete(self, name):
        self.cluster.delete(*self._address(name), uid=None, resource_version=None)

    def kubectl(self, *args, **options):
        return self.stage.plane.kubectl("-n", self.name, *args, **options)

    def objects(self):
        """Every object of the kinds in use, flat."""
        resources = (self.cluster.discovery().resolve(kind) for kind in KINDS)
        found = (live.whole() for r in resources for live in self.cluster.list(r, self.name).items)
        return {name_of(obj): flat(obj) for obj in found}

    def clear(self):
        """Leaves nothing that a later history's search of all namespaces would have to read."""
        for app in self.cluster.list(self._address("Application/")[0], self.name).items:
            self.delete(f"Application/{app.name}")
        for name in self.objects():
            self.delete(name)


@contextlib.contextmanager
def stage(folder):
    """Call `put_tools_on_path` first."""
    with control_plane("histories", controllers=False) as plane, serving(folder) as server:
        plane.install_crds(shared_crds())
        with Clusters(ClusterOptions(kubeconfig=str(plane.admin))) as clusters:
            cluster = clusters.current()
            roles = [obj for kind in DENIABLE for obj in _user_without(kind, cluster.discovery())]
            plane.kubectl("create", "-f", "-", stdin=roles)
            yield Stage(plane, cluster, server)


def _user_without(kind, discovery):
    group, name = "rbac.authorization.k8s.io", f"without-{kind.lower()}"
    rules = [
        {"apiGroups": [resource.group], "resources": [resource.plural], "verbs": ["*"]}
        for resource in discovery.preferred()
        if resource.kind != kind
    ]
    head = {"apiVersion": f"{group}/v1", "metadata": {"name": name}}
    yield {**head, "kind": "ClusterRole", "rules": rules}
    yield {
        **head,
        "kind": "ClusterRoleBinding",
        "roleRef": {"apiGroup": group, "kind": "ClusterRole", "name": name},
        "subjects": [{"apiGroup": group, "kind": "User", "name": name}],
    }
