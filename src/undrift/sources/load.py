"""Turns the sources that the user named into targets."""

from undrift.cluster.connect import Clusters
from undrift.model.errors import InputError
from undrift.model.manifest_files import read_files
from undrift.model.objects import Desired
from undrift.model.policy import Policy
from undrift.sources.options import Sources
from undrift.sources.target import Loaded, Target


def load(sources: Sources, clusters: Clusters, policy: Policy) -> Loaded:
    """Raises UndriftError if local input is bad, or if nothing matches.

    An app or release that fails is in the result's `errors`, and stops no other.
    """
    check_sources(sources)
    parts = []
    if sources.files or sources.kustomize:
        parts.append(_local(sources, clusters))
    if sources.names_releases:
        from undrift.sources.helm.releases import load_releases

        parts.append(load_releases(sources, clusters))
    if sources.names_applications:
        from undrift.sources.argocd.loading import load_applications

        parts.append(load_applications(sources, clusters, policy))
    return Loaded.of(parts)


def check_sources(sources: Sources) -> None:
    if sources.checkout and sources.argocd_server:
        raise InputError(
            "Argo CD's API cannot render a local clone: drop --checkout or --argocd-server"
        )
    if sources.names_applications:
        return
    if not (sources.files or sources.kustomize or sources.names_releases):
        raise InputError(
            "no desired state was named: pass -f PATH, -k DIR, --helm-release NAME, "
            "--app NAME or --all-apps"
        )
    for flag, value in (
        ("--revision", sources.revision),
        ("--argocd-server", sources.argocd_server),
    ):
        if value:
            raise InputError(f"{flag} applies to Applications: pass --app NAME or --all-apps")


def _local(sources: Sources, clusters: Clusters) -> Loaded:
    objects: list[Desired] = []
    notes: list[str] = []
    if sources.files:
        found, remarks = read_files(sources.files)
        objects += found
        notes += remarks
    for folder in sources.kustomize:
        from undrift.render.kustomize import build

        objects += build(folder)
    cluster = clusters.current()
    target = Target(cluster=cluster, namespace=cluster.namespace, objects=tuple(objects))
    return Loaded(targets=(target,), notes=tuple(notes))
