"""Objects as flat maps of paths to values. It uses nothing of undrift, so it can judge undrift."""

# What changes with every write, or records one.
_BOOKKEEPING = (
    "apiVersion",
    "kind",
    "status",
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "metadata.resourceVersion",
    "metadata.generation",
    "metadata.creationTimestamp",
    "metadata.managedFields",
    "metadata.annotations.kubectl.kubernetes.io/last-applied-configuration",
    "metadata.annotations.undrift/brakes",
)
DELETED_AT = "metadata.deletionTimestamp"


def name_of(obj):
    return f"{obj['kind']}/{obj['metadata']['name']}"


def flat(node, path=""):
    """The leaves of an object, by paths like `spec.containers[name=app].args[0]`."""
    if path in _BOOKKEEPING or node is None:
        return {}
    if isinstance(node, dict):
        parts = {f"{path}.{key}".lstrip("."): value for key, value in node.items()}
    elif isinstance(node, list):
        parts = {f"{path}[{_key(item, at)}]": item for at, item in enumerate(node)}
    else:
        return {path: node}
    return {leaf: value for at, part in parts.items() for leaf, value in flat(part, at).items()}


def _key(item, index):
    return f"name={item['name']}" if isinstance(item, dict) and "name" in item else index


def is_below(path, parent):
    return path == parent or path.startswith((f"{parent}.", f"{parent}["))


def changes(before, after):
    """Each path whose value differs, with both values. None stands for no value."""
    paths = sorted(before.keys() | after.keys())
    return {p: (before.get(p), after.get(p)) for p in paths if before.get(p) != after.get(p)}


def users_of(name, objects):
    """The workloads and pods among the flat `objects` that mount or load this ConfigMap."""
    kind, _, short = name.partition("/")
    return [
        user
        for user, values in objects.items()
        if kind == "ConfigMap"
        and any(p.endswith("configMapRef.name") and v == short for p, v in values.items())
    ]


def dependents_of(name, objects):
    """Those among the flat `objects` that this object owns."""
    kind, _, short = name.partition("/")
    reference = f"metadata.ownerReferences[name={short}].kind"
    return [other for other, values in objects.items() if values.get(reference) == kind]
