"""Runs a diff in this process, and reduces it to what a test asserts."""

import undrift
from undrift.model.policy_file import parse_policy

POD = "spec.template.spec"
APP = f"{POD}.containers[name=app]"


def report(space, *, user="reader", policy="", **options):
    """As the read-only user unless said otherwise, so that no dry run hides a false alarm."""
    kubeconfig = str(getattr(space.plane, user))
    return undrift.diff(
        undrift.Sources(files=(str(space.folder / "git.yaml"),)),
        cluster=undrift.ClusterOptions(kubeconfig=kubeconfig, namespace=space.namespace),
        policy=parse_policy(policy, "policy"),
        **options,
    )


def findings(space, **options):
    """By path. Every object must have been found and checked."""
    resources = report(space, **options).resources
    assert all(r.status in ("Synced", "Drifted") for r in resources), resources
    return {finding.path: finding for resource in resources for finding in resource.findings}


def verdicts(space, **options):
    return {path: (f.type, f.manager) for path, f in findings(space, **options).items()}


def rules(space, **options):
    """The rule that explains each difference, when there is no finding."""
    resources = report(space, explain=True, **options).resources
    assert [(r.status, r.findings) for r in resources] == [("Synced", ())] * len(resources)
    return {e.path: e.rule for resource in resources for e in resource.explained}


def pod_patch(**spec):
    return {"spec": {"template": {"spec": spec}}}


def manifest(api_version, kind, name, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}
