"""Whether Argo CD has compared an Application since its last sync."""

import pytest

from tests.support.repos import application
from undrift.sources.argocd.application import Declared

FORMER, SYNCED, NEWER = "a" * 40, "b" * 40, "c" * 40


@pytest.mark.parametrize(
    ("phase", "compared", "second", "lags"),
    [
        ("Failed", NEWER, 29, True),
        ("Failed", NEWER, 30, False),
        ("Failed", FORMER, 30, True),
        ("Failed", FORMER, 31, False),
        ("Succeeded", NEWER, 30, True),
    ],
)
def test_only_a_new_commit_after_a_failed_sync_settles_a_tie(phase, compared, second, lags):
    status = {
        "history": [{"revision": FORMER, "deployedAt": "2026-01-01T00:00:00Z"}],
        "operationState": {
            "phase": phase,
            "finishedAt": "2026-01-01T00:00:30Z",
            "syncResult": {"revision": SYNCED},
        },
        "reconciledAt": f"2026-01-01T00:00:{second}Z",
        "sync": {"status": "Synced", "revision": compared},
    }
    app = application("shop", "argocd", {"repoURL": "https://git.example.com/r"}, status=status)
    assert Declared.of(app).deployed.lags is lags
