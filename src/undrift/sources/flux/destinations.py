"""Finds the cluster that a Flux object deploys to. It never falls back on the current one."""

from msgspec.structs import replace

from undrift.cluster.base import Cluster
from undrift.cluster.connect import Clusters
from undrift.cluster.kubeconfig import Kubeconfig
from undrift.model.errors import ClusterError
from undrift.sources.flux.objects import FluxObject
from undrift.sources.flux.reader import Reader
from undrift.tools.redact import without_userinfo


def destination_of(app: FluxObject, reader: Reader, clusters: Clusters) -> Cluster:
    """Connects to the app's cluster, with Flux's credentials if they work outside its pod."""
    config, namespace = app.spec.kube_config, app.metadata.namespace
    if config is None:
        return reader.cluster
    if clusters.options.live:
        raise ClusterError("it deploys to another cluster than the one in the snapshot")
    server = ""
    if holder := config.secret_ref:
        data = reader.data("Secret", namespace, holder.name, "its kubeconfig")
        text = data.get(holder.key) if holder.key else data.get("value") or data.get("value.yaml")
        if not text:
            key = holder.key or "value"
            raise ClusterError(f'the Secret {namespace}/{holder.name} has no key "{key}"')
        name = f"{namespace}/{holder.name}"
        kubeconfig = Kubeconfig(f"the Secret {name}", text.encode())
        context = kubeconfig.current_context
        # Whoever may write the Secret must not make undrift read a file or run a program.
        if kubeconfig.is_self_contained(context):
            return clusters.open(replace(kubeconfig.endpoint(context), name=name))
        server = next(each.server for each in kubeconfig.contexts() if each.name == context)
    elif holder := config.config_map_ref:
        data = reader.data("ConfigMap", namespace, holder.name, "its cluster's address")
        server = data.get("address", "")
        if named := clusters.find(name=data.get("cluster")):
            return named
    if cluster := clusters.find(server=server):
        return cluster
    place = without_userinfo(server) or "another cluster"
    raise ClusterError(
        f"it deploys to {place} with credentials that only Flux's pod has: "
        "add a kubeconfig context for that cluster"
    )
