"""The rules of the API server that an edit of one field can break in another."""

from collections.abc import Iterator

from undrift.adopt.operations import nodes
from undrift.model.objects import Object, Ref
from undrift.model.paths import value_at


def rejections(ref: Ref, manifest: Object) -> Iterator[str]:
    """Why the server would reject the manifest. Each reason follows the words "it would"."""
    wanted = value_at(manifest, ("spec", "selector", "matchLabels"))
    labels = value_at(manifest, ("spec", "template", "metadata", "labels"))
    are_maps = isinstance(wanted, dict) and isinstance(labels, dict)
    if are_maps and any(labels.get(name) != value for name, value in wanted.items()):
        yield f"part the pod labels of {ref} from its selector"

    # A port's number is its key, so half of a change of number leaves a port too many or too few.
    lists = [node for place, node in nodes(manifest) if place[-3::2] == ("containers", "ports")]
    if (ref.group, ref.kind) == ("", "Service") and isinstance(spec := manifest.get("spec"), dict):
        lists.append(spec.get("ports"))
        names = _names(spec.get("ports"))
        if len(names) > 1 and "" in names:
            yield f"leave one of the ports of {ref} without a name"
        if not (names or spec.get("clusterIP") == "None" or spec.get("type") == "ExternalName"):
            yield f"leave {ref} with no port"
    if any(name and names.count(name) > 1 for names in map(_names, lists) for name in names):
        yield f"give two ports of {ref} one name"


def _names(ports: object) -> list[str]:
    items = ports if isinstance(ports, list) else []
    return [str(port.get("name") or "") for port in items if isinstance(port, dict)]
