"""What an AppProject lets its Applications do, by Argo CD's own rules of matching."""

import re

from undrift.model.blocks import Block
from undrift.model.globs import matches, matches_path
from undrift.model.objects import Ref
from undrift.sources.argocd.application import Destination, Wanted
from undrift.sources.argocd.project.windows import Window


class _Kind(Block, frozen=True):
    group: str = ""
    kind: str = ""
    name: str = ""

    def covers(self, ref: Ref) -> bool:
        named = not self.name or matches(self.name, ref.name)
        return named and matches(self.group, ref.group) and matches(self.kind, ref.kind)


class Project(Block, frozen=True):
    """An AppProject's spec."""

    source_repos: tuple[str, ...] = ()
    source_namespaces: tuple[str, ...] = ()
    destinations: tuple[Wanted, ...] = ()
    cluster_resource_whitelist: tuple[_Kind, ...] = ()
    cluster_resource_blacklist: tuple[_Kind, ...] = ()
    # Unlike that of cluster-scoped kinds, no list at all allows every kind.
    namespace_resource_whitelist: tuple[_Kind, ...] | None = None
    namespace_resource_blacklist: tuple[_Kind, ...] = ()
    permit_only_project_scoped_clusters: bool = False
    sync_windows: tuple[Window, ...] = ()

    def allows_repository(self, url: str) -> bool:
        url = _normalised(url)
        for pattern in self.source_repos:
            glob = _normalised(pattern.removeprefix("!"))
            # Where the meaning of `**` is in doubt, a denial takes the wider one.
            if pattern.startswith("!") and (matches if "**" in glob else matches_path)(glob, url):
                return False
        return any(
            pattern == "*" or pattern.startswith("!") or matches_path(_normalised(pattern), url)
            for pattern in self.source_repos
        )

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


def _normalised(url: str) -> str:
    url = url.strip().lower().removesuffix(".git")
    if "://" not in url:
        url = re.sub(r"^([^/@]+@[^/:]+):", r"\1/", url)
    return url.removeprefix("ssh://")
