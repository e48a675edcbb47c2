import itertools
import os
import shutil

import pytest

from tests.support.repos import application
from undrift.cluster.connect import Clusters
from undrift.cluster.options import ClusterOptions
from undrift.model.policy import ArgoCD, Policy
from undrift.sources.argocd.loader import ApplicationLoader
from undrift.sources.load import load
from undrift.sources.options import Sources
from undrift.sources.session import Session

_namespaces = (f"argocd-{n}" for n in itertools.count())


class Argo:
    """A namespace that stands for Argo CD's. It is made only if something is put in it."""

    def __init__(self, plane, clusters):
        self.plane, self.clusters, self.namespace = plane, clusters, next(_namespaces)
        self.policy = ArgoCD(version="3.5.1")
        self._made = False

    def create(self, *objects):
        own = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.namespace}}
        objects = objects if self._made else (own, *objects)
        self.plane.kubectl("apply", "-n", self.namespace, "-f", "-", stdin=list(objects))
        self._made = True

    def configure(self, data, name="argocd-cm"):
        self.create(
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data}
        )

    def app(self, source, name="shop", **spec):
        return application(name, self.namespace, source, **spec)

    def loader(self, **options):
        sources = Sources(all_apps=True, argocd_namespace=self.namespace, **options)
        return ApplicationLoader(Session(sources, self.clusters, Policy(argocd=self.policy)))

    def select(self, **options):
        """Loads the Applications that were created."""
        sources = Sources(argocd_namespace=self.namespace, **options)
        return load(sources, self.clusters, Policy(argocd=self.policy))

    def load(self, *apps, **options):
        """Loads Applications that need not be in the cluster. A source stands for its app."""
        with self.loader(**options) as loader:
            return loader.load([app if "kind" in app else self.app(app) for app in apps])

    def target(self, app, **options):
        loaded = self.load(app, **options)
        assert not loaded.errors, loaded.errors[0].message
        return loaded.targets[0]

    def objects(self, app, **options):
        objects = self.target(app, **options).objects
        return {desired.manifest["metadata"]["name"]: desired.manifest for desired in objects}

    def data(self, app, **options):
        """Of the app's one object."""
        (manifest,) = self.objects(app, **options).values()
        return manifest["data"]

    def error(self, app, **options):
        loaded = self.load(app, **options)
        assert not loaded.targets
        (failure,) = loaded.errors
        assert failure.message.startswith(f"{failure.app}: ")
        return failure.message


class Programs:
    """Puts scripts before the real programs on PATH."""

    def __init__(self, folder, monkeypatch):
        self.folder, self._log = folder, folder / "calls"
        folder.mkdir()
        self._log.touch()
        self._monkeypatch, self._path = monkeypatch, os.environ["PATH"]
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{self._path}")

    def add(self, name, script):
        (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / name).chmod(0o755)

    def record(self, *names):
        for name in names:
            real = shutil.which(name, path=self._path)
            self.add(name, f'printf "%s\\n" "{name} $*" >> {self._log}; exec {real} "$@"')

    def calls(self):
        """Those since the last time."""
        lines = self._log.read_text().splitlines()
        self._log.write_text("")
        return lines

    def keep_only(self, *names):
        for name in names:
            (self.folder / name).symlink_to(shutil.which(name, path=self._path))
        self._monkeypatch.setenv("PATH", str(self.folder))


@pytest.fixture
def argo(plane):
    with Clusters(ClusterOptions(kubeconfig=str(plane.admin))) as clusters:
        yield Argo(plane, clusters)


@pytest.fixture
def programs(tmp_path, monkeypatch):
    return Programs(tmp_path / "bin", monkeypatch)


@pytest.fixture
def outside(tmp_path):
    """A folder that no Application may read, and whose files would render if one did."""
    folder = tmp_path / "outside"
    folder.mkdir()
    manifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: private}, data: {a: private}}"
    (folder / "private.yaml").write_text(manifest)
    (folder / "kustomization.yaml").write_text("resources: [private.yaml]")
    (folder / "Chart.yaml").write_text("{apiVersion: v2, name: private, version: 1.0.0}")
    return folder
