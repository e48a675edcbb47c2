"""Compares what was sent with what the server made of it."""

import json

from undrift.compare.canonical import canonical, without_defaults
from undrift.model.objects import identical
from undrift.model.paths import ABSENT, format_path, value_at, with_value

_JOB_LABELS = [
    f"{prefix}{name}"
    for prefix in ("", "batch.kubernetes.io/")
    for name in ("controller-uid", "job-name")
]
# What the server allocates or admission adds. The judge explains these, not the canonical form.
_ALLOCATED = {
    "Service": [
        *[("spec", name) for name in ("clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy")],
        ("spec", "healthCheckNodePort"),
        *[("spec", "ports", index, "nodePort") for index in range(2)],
    ],
    "Job": [
        ("spec", "selector"),
        *[("metadata", "labels", name) for name in _JOB_LABELS],
        *[("spec", "template", "metadata", "labels", name) for name in _JOB_LABELS],
    ],
    "Node": [("spec", "taints")],
    "PersistentVolume": [("metadata", "finalizers")],
    "PersistentVolumeClaim": [("metadata", "finalizers")],
    "Pod": [
        ("spec", name)
        for name in ("tolerations", "priority", "preemptionPolicy", "serviceAccountName")
    ],
}


def unallocated(obj):
    paths = [("metadata", "namespace"), *_ALLOCATED.get(obj["kind"], ())]
    if obj["kind"] == "Pod":
        paths.append(("spec", "serviceAccount"))
    for path in paths:
        if value_at(obj, path) is not ABSENT:
            obj = with_value(obj, path, ABSENT)
    return obj


def differences(one, other, path=()):
    if isinstance(one, dict) and isinstance(other, dict):
        steps = sorted(one.keys() | other.keys())
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        steps = range(len(one))
    else:
        return [] if identical(one, other) else [f"{format_path(path)}: {one!r} != {other!r}"]
    return [
        line
        for step in steps
        for line in differences(value_at(one, (step,)), value_at(other, (step,)), (*path, step))
    ]


def disagreements(sent, returned, shape):
    """Where the two canonical forms differ, or the form breaks one of its own laws."""
    before = json.dumps(sent)
    form = canonical(sent, shape)
    assert json.dumps(sent) == before
    found = differences(form, canonical(returned, shape))
    laws = {
        "twice": form,
        "stripped": without_defaults(form, shape),
        "declared": canonical(returned, shape, defaults=False),
    }
    for law, obj in laws.items():
        found += [f"{law}: {line}" for line in differences(form, canonical(obj, shape))]
    return [f"{sent['kind']} {line}" for line in found]
