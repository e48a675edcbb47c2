"""When the Namespace that Argo CD manages is not known to be what was deployed."""

import pytest

from tests.argocd import recordings
from undrift.sources.argocd.application import Declared
from undrift.sources.argocd.choice import Choice
from undrift.sources.argocd.extras import namespace_doubt

SOURCE = {"repoURL": "https://example.org/shop.git", "path": "."}
OLD, NEW = {"labels": {"team": "a"}}, {"labels": {"team": "b"}}


@pytest.mark.parametrize(
    ("state", "in_last_sync", "about_others", "doubt"),
    [
        ("synced", OLD, None, None),
        ("sync_failed", NEW, None, None),
        ("sync_failed", OLD, None, "namespace"),
        ("synced_selectively", OLD, None, "namespace"),
        ("release_previewed", NEW, None, "namespace"),
        ("release_waits", NEW, "moved", "moved"),
    ],
)
def test_metadata_that_no_sync_has_applied_is_in_doubt(state, in_last_sync, about_others, doubt):
    status = recordings.status(state, "shop", SOURCE, "a" * 40, "b" * 40)
    status["operationState"]["syncResult"]["managedNamespaceMetadata"] = in_last_sync
    spec = {"source": SOURCE, "syncPolicy": {"managedNamespaceMetadata": NEW}}
    declared = Declared.of({"spec": spec, "status": status})

    assert namespace_doubt(declared, Choice(objects={}, doubt_about_others=about_others)) == doubt
