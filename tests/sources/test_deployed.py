"""Whether Argo CD has compared an Application since its last sync."""

import pytest

from tests.support.repos import application
from undrift.sources.argocd.application import Declared

FORMER, SYNCED, NEWER = "a" * 40, "b" * 40, "c" * 40


@pytest.mark.parametrize(
    ("phase", "automated", "compared", "second", "lags"),
    [
        ("Failed", True, NEWER, 29, True),
        ("Failed", True, NEWER, 30, False),
        ("Failed", True, FORMER, 30, True),
        ("Failed", True, FORMER, 31, False),
        ("Succeeded", True, NEWER, 30, True),
        # The commit may have changed only a README, and been compared before the sync.
        ("Failed", False, NEWER, 30, True),
        ("Failed", False, NEWER, 31, False),
    ],
)
def test_only_a_new_commit_after_a_failed_automated_sync_settles_a_tie(
    phase, automated, compared, second, lags
):
    status = {
        "history": [{"revision": FORMER, "deployedAt": "2026-01-01T00:00:00Z"}],
        "operationState": {
            "phase": phase,
            "operation": {"initiatedBy": {"automated": automated}},
            "finishedAt": "2026-01-01T00:00:30Z",
            "syncResult": {"revision": SYNCED},
        },
        "reconciledAt": f"2026-01-01T00:00:{second}Z",
        "sync": {"status": "Synced", "revision": compared},
    }
    app = application("shop", "argocd", {"repoURL": "https://git.example.com/r"}, status=status)
    assert Declared.of(app).deployed.lags is lags
