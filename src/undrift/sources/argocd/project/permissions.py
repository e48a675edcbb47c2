"""What an AppProject lets its Applications do, by Argo CD's own rules of matching."""

import re
from typing import Any

from undrift.model.blocks import Block
from undrift.model.globs import matches, matches_separated
from undrift.model.objects import Ref
from undrift.model.paths import ABSENT, value_at
from undrift.sources.argocd.application import Destination
from undrift.sources.argocd.project.windows import Window
from undrift.sources.argocd.settings import namespace_matches
from undrift.sources.argocd.status import DestinationSpec


class _Kind(Block, frozen=True):
    group: str = ""
    kind: str = ""
    name: str = ""

    def covers(self, ref: Ref) -> bool:
        named = not self.name or matches(self.name, ref.name)
        return named and matches(self.group, ref.group) and matches(self.kind, ref.kind)


class _Account(Block, frozen=True):
    server: str = ""
    namespace: str = ""
    default_service_account: str = ""


class Project(Block, frozen=True):
    """An AppProject's spec."""

    source_repos: tuple[str, ...] = ()
    source_namespaces: tuple[str, ...] = ()
    destinations: tuple[DestinationSpec, ...] = ()
    cluster_resource_whitelist: tuple[_Kind, ...] = ()
    cluster_resource_blacklist: tuple[_Kind, ...] = ()
    # Unlike that of cluster-scoped kinds, no list at all allows every kind.
    namespace_resource_whitelist: tuple[_Kind, ...] | None = None
    namespace_resource_blacklist: tuple[_Kind, ...] = ()
    permit_only_project_scoped_clusters: bool = False
    sync_windows: tuple[Window, ...] = ()
    signature_keys: tuple[dict[str, Any], ...] = ()
    source_integrity: dict[str, Any] | None = None
    destination_service_accounts: tuple[_Account, ...] = ()

    @property
    def requires_signatures(self) -> bool:
        return bool(
            self.signature_keys
            or value_at(self.source_integrity, ("git", "policies")) not in (ABSENT, [])
        )

    def account_for(self, place: Destination, app_namespace: str) -> str | None:
        """The user that Argo CD impersonates for this destination, if impersonation is on."""
        for entry in self.destination_service_accounts:
            if matches(entry.server, place.server) and matches(entry.namespace, place.namespace):
                namespace, _, name = entry.default_service_account.rpartition(":")
                return (
                    f"system:serviceaccount:{namespace or place.namespace or app_namespace}:{name}"
                )
        return None

    def allows_apps_in(self, namespace: str) -> bool:
        return any(namespace_matches(pattern, namespace) for pattern in self.source_namespaces)

    def allows_repository(self, url: str) -> bool:
        """Matches `sourceRepos`. A pattern with `!` denies what it matches, and allows all else."""
        denials = [pattern[1:] for pattern in self.source_repos if pattern.startswith("!")]
        if any(_matches_url(pattern, url) for pattern in denials):
            return False
        return bool(denials) or any(p == "*" or _matches_url(p, url) for p in self.source_repos)

    def permits(self, place: Destination, ref: Ref) -> bool:
        """Whether Argo CD would manage and show this object for an app that deploys to `place`."""
        in_bounds = not ref.namespace or self.allows_destination(place, ref.namespace)
        return in_bounds and self.allows_kind(ref)

    def allows_destination(self, place: Destination, namespace: str) -> bool:
        allowed = False
        for entry in self.destinations:
            by_name = bool(place.name) and _admits(entry.name, place.name)
            by_server = bool(place.server) and _admits(entry.server.rstrip("/"), place.server)
            in_namespace = _admits(entry.namespace, namespace)
            denials = (
                not by_name and entry.name.startswith("!"),
                not by_server and entry.server.startswith("!") and in_namespace,
                not in_namespace and entry.namespace.startswith("!") and (by_server or by_name),
            )
            if (by_name or by_server) and in_namespace:
                allowed = True
            elif any(denials):
                return False
        return allowed

    def allows_kind(self, ref: Ref) -> bool:
        allowed, denied = (
            (self.namespace_resource_whitelist, self.namespace_resource_blacklist)
            if ref.namespace
            else (self.cluster_resource_whitelist, self.cluster_resource_blacklist)
        )
        listed = allowed is None or any(entry.covers(ref) for entry in allowed)
        return listed and not any(entry.covers(ref) for entry in denied)


def _admits(pattern: str, text: str) -> bool:
    return not matches(pattern[1:], text) if pattern.startswith("!") else matches(pattern, text)


def _matches_url(pattern: str, url: str) -> bool:
    return matches_separated(_normalised(pattern), _normalised(url))


def _normalised(url: str) -> str:
    url = url.strip().lower().removesuffix(".git")
    if "://" not in url:
        url = re.sub(r"^([^/@]+@[^/:]+):", r"\1/", url)
    return url.removeprefix("ssh://")
