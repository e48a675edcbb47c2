"""Whether Argo CD has compared an Application since its last sync."""

import pytest

from tests.support.repos import application
from undrift.sources.argocd.application import Declared

FORMER, SYNCED, NEWER = "a" * 40, "b" * 40, "c" * 40
AUTOMATED = {"initiatedBy": {"automated": True}, "sync": {"revision": SYNCED}}
MANUAL = {"initiatedBy": {"username": "admin"}, "sync": {"revision": SYNCED}}
WITH_KUBECTL = AUTOMATED | {"initiatedBy": {"automated": True, "username": "ci"}}
ROLLING = AUTOMATED | {"sync": {}}
RETRIED_AT_ANOTHER = AUTOMATED | {"sync": {"revision": "d" * 40}}


@pytest.mark.parametrize(
    ("phase", "operation", "compared", "second", "lags"),
    [
        ("Failed", AUTOMATED, NEWER, 29, True),
        ("Failed", AUTOMATED, NEWER, 30, False),
        ("Failed", AUTOMATED, FORMER, 30, True),
        ("Failed", AUTOMATED, FORMER, 31, False),
        ("Succeeded", AUTOMATED, NEWER, 30, True),
        # The commit may have changed only a README, and be older than the one that was synced.
        ("Failed", MANUAL, NEWER, 30, True),
        ("Failed", WITH_KUBECTL, NEWER, 30, True),
        ("Failed", ROLLING, NEWER, 30, True),
        ("Failed", RETRIED_AT_ANOTHER, NEWER, 30, True),
        ("Failed", MANUAL, NEWER, 31, False),
    ],
)
def test_only_a_commit_that_replaced_the_failed_one_settles_a_tie(
    phase, operation, compared, second, lags
):
    status = {
        "history": [{"revision": FORMER, "deployedAt": "2026-01-01T00:00:00Z"}],
        "operationState": {
            "phase": phase,
            "operation": operation,
            "finishedAt": "2026-01-01T00:00:30Z",
            "syncResult": {"revision": SYNCED},
        },
        "reconciledAt": f"2026-01-01T00:00:{second}Z",
        "sync": {"status": "Synced", "revision": compared},
    }
    app = application("shop", "argocd", {"repoURL": "https://git.example.com/r"}, status=status)
    assert Declared.of(app).deployed.lags is lags
