"""Runs undrift on one Application, in this process."""

import contextlib

import undrift
from tests.argocd.recordings import live_maps
from undrift import ClusterOptions, Sources
from undrift.cluster.connect import Clusters
from undrift.model.policy import ArgoCD, Policy
from undrift.sources.load import load

_MARKS = dict.fromkeys(
    (
        'metadata.annotations["argocd.argoproj.io/tracking-id"]',
        'metadata.labels["app.kubernetes.io/instance"]',
    ),
    "tracking mark",
)


class Checks:
    """The app has the name of the space's namespace."""

    def __init__(self, space, argocd_namespace, version="", **sources):
        self.space = space
        self.sources = Sources(
            apps=(space.namespace,), argocd_namespace=argocd_namespace, **sources
        )
        self.policy = Policy(argocd=ArgoCD(version=version.lstrip("v")))
        self.cluster = ClusterOptions(kubeconfig=str(space.plane.admin))

    def diff(self):
        report = undrift.diff(self.sources, cluster=self.cluster, policy=self.policy)
        assert not report.errors
        return report

    def plan(self, **options):
        given = {"cluster": self.cluster, "policy": self.policy, "prune": True}
        return undrift.plan(self.sources, **given, **options)

    def heal(self, **options):
        with self.plan(**options) as plan:
            return undrift.heal(plan)

    @contextlib.contextmanager
    def app(self):
        with Clusters(self.cluster) as clusters:
            yield load(self.sources, clusters, self.policy).targets[0].app

    def found(self, report=None):
        """Each object that is not in sync, with the paths of its findings or else its status."""
        found = {}
        for resource in (report or self.diff()).resources:
            if resource.status != "Synced":
                name = resource.name.replace(self.space.namespace, "@APP@")
                paths = [_MARKS.get(f.path, f.path) for f in resource.findings] or [resource.status]
                found[name] = sorted([*found.get(name, ()), *paths])
        return found

    def agree_with(self, history):
        report = self.diff()
        assert self.found(report) == history.found
        assert history.noted in "\n".join(report.notes)
        outcomes = self.heal().outcomes
        refusals = [outcome.reason for outcome in outcomes if outcome.state != "done"]
        assert history.refused in "\n".join(refusals)
        assert history.refused or not refusals
        assert {m["metadata"]["name"]: m["data"] for m in live_maps(self.space)} == {
            name: {"colour": data} if isinstance(data, str) else data
            for name, data in history.healed.items()
        }
        assert bool(self.found()) == bool(history.refused)
