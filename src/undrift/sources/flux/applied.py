"""Which revision of a Kustomization the cluster holds.

`lastAppliedRevision` moves only after the health checks pass, so it alone would roll back an apply
that still awaits them.
"""

from typing import Literal

from msgspec import Struct

from undrift.sources.flux.objects import Kustomization

# A reconcile that ended for one of these reasons had applied every object.
_APPLIED = ("ReconciliationSucceeded", "HealthCheckFailed", "PruneFailed")
_APPLY_FAILED = "ReconciliationFailed"
_UNDER_WAY = ("Progressing", "HealthCheckCanceled")


class Applied(Struct, frozen=True):
    """The revision that Flux has applied. It is empty if Flux has never applied one.

    `state` is `applying` while the revision is being applied or checked. It is `partial` if the
    apply of another build has failed since, so that some objects may be newer.
    """

    revision: str
    state: Literal["settled", "applying", "partial"] = "settled"
    # Of the build, if Flux recorded it.
    digest: str = ""


def applied_by(kustomization: Kustomization) -> Applied:
    status = kustomization.status
    reason, attempted = status.condition("Ready").reason, status.last_attempted_revision
    whole = next((each for each in status.history if each.last_reconciled_status in _APPLIED), None)
    if whole:
        revision, latest = whole.metadata.get("revision", ""), status.history[0]
        digest, is_partial = whole.digest, latest.digest != whole.digest
        if not is_partial:
            revision = latest.metadata.get("revision", "")
    else:
        revision = attempted if reason in _APPLIED else status.last_applied_revision
        digest, is_partial = "", reason == _APPLY_FAILED and attempted != revision
    if reason in _UNDER_WAY and attempted != revision:
        return Applied(attempted, "applying")
    return Applied(revision, "partial" if is_partial and revision else "settled", digest)


def has_newer_spec(kustomization: Kustomization) -> bool:
    """Whether the spec has changed since Flux last applied every object."""
    status = kustomization.status
    ready = status.condition("Ready")
    seen = ready.observed_generation if ready.reason in _APPLIED else status.observed_generation
    return max(seen, status.observed_generation) < kustomization.metadata.generation
