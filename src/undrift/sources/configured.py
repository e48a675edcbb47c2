"""Joins the sources that the policy file names with those that the user names for one run."""

from typing import Any

from msgspec.structs import asdict, replace

from undrift.model.named_sources import NamedSources
from undrift.sources import registry
from undrift.sources.options import Sources


def with_configured(given: dict[str, Any], configured: NamedSources) -> Sources:
    """The sources for a run. `given` has only the fields of `Sources` that the user set.

    If those name any source, they replace the file's choice, and keep only what says how to read
    it. Otherwise they adjust the file's choice.
    """
    named = Sources(**given)
    if not registry.named(named):
        return replace(Sources(**asdict(configured)), **given)
    kept: dict[str, Any] = {"argocd_namespace": configured.argocd_namespace}
    if named.helm_releases == configured.helm_releases and named.helm_releases and not named.chart:
        kept |= {"chart": configured.chart, "values": configured.values}
    return Sources(**kept | given)
