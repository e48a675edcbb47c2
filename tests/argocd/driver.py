"""Does to one app what its users would: commits, syncs and edits by hand."""

import json

from tests.argocd.servers import NAMESPACE
from tests.support.plane import eventually
from tests.support.repos import application, write_files
from tests.support.samples import config_map


def maps(**colours):
    """Files with one ConfigMap each, which holds that colour. None deletes the file."""
    return {
        f"{name}.yaml": colour and [config_map(name, colour=colour)]
        for name, colour in colours.items()
    }


class Driver:
    """The app has the name of the namespace that it deploys to."""

    def __init__(self, argocd, space, repo):
        self.argocd, self.space, self.repo, self.name = argocd, space, repo, space.namespace
        # The files of each commit, by its hash.
        self.commits = {}

    def commit(self, files):
        self.commits[self.repo.commit(files)] = files

    def create(self, *flags, path="."):
        """Makes the Application with Argo CD's own command."""
        source = (f"--repo={self.repo.url}", "--revision=main", f"--path={path}")
        destination = ("--dest-name=in-cluster", f"--dest-namespace={self.name}")
        self.app("create", *source, *destination, *flags)

    def apply(self, *flags, **spec):
        """Makes the Application with `kubectl apply`."""
        manifest = application(self.name, self.name, self.repo.source(), **spec)
        manifest["metadata"]["namespace"] = NAMESPACE
        self.space.plane.kubectl("apply", *flags, "-f", "-", stdin=manifest)
        eventually(lambda: self.argocd.get(f"/api/v1/applications/{self.name}").status == 200)

    def app(self, verb, *args, check=True):
        return self.argocd("app", verb, self.name, *args, check=check)

    def sync(self, *flags):
        """Syncs and waits for the end, whether that is a success or a failure."""
        self._operate(lambda: self.app("sync", "--async", *flags))

    def sync_with_kubectl(self, **request):
        """Argo CD merges such a sync into the record of the one before, and does not replace it."""
        patch = json.dumps({"operation": {"sync": request}})
        words = ("patch", "-n", NAMESPACE, f"application/{self.name}", "--type=merge", "-p", patch)
        self._operate(lambda: self.space.plane.kubectl(*words))

    def sync_local(self, files):
        write_files(self.space.folder / "local", files)
        self.sync(f"--local={self.space.folder / 'local'}")

    def rollback(self, entry):
        self.app("rollback", entry, check=False)
        self.until(lambda _: self._has_ended())

    def edit(self, name, **data):
        self.space.patch(f"configmap/{name}", {"data": data})

    def read(self):
        get = ("get", "-n", NAMESPACE, f"application/{self.name}", "--show-managed-fields")
        return json.loads(self.space.plane.kubectl(*get, "-o", "json"))

    def until(self, condition):
        """Makes Argo CD compare the app until its status meets the condition."""

        def holds():
            self.argocd.get(f"/api/v1/applications/{self.name}?refresh=normal")
            return condition(self.read().get("status", {}))

        eventually(holds, seconds=120)

    def settles(self, verdict):
        """Waits until Argo CD has compared the app after its last sync, with this verdict."""

        def is_settled(status):
            finished = status.get("operationState", {}).get("finishedAt", "")
            said = status.get("sync", {}).get("status")
            return said == verdict and status.get("reconciledAt", "") > finished

        self.until(is_settled)

    def _operate(self, start):
        before = self._operation()
        start()
        self.until(lambda _: self._operation() not in (before, None) and self._has_ended())

    def _operation(self):
        state = self.read().get("status", {}).get("operationState")
        return state and (state["startedAt"], state["operation"])

    def _has_ended(self):
        raw = self.read()
        return "operation" not in raw and "finishedAt" in raw["status"]["operationState"]
