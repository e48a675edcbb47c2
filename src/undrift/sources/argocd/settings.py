"""Argo CD's version, and the settings in its ConfigMaps."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from undrift.cluster.base import Cluster
from undrift.cluster.resources import CONFIG_MAPS
from undrift.compare.known_types import KnownType
from undrift.model import globs
from undrift.model.blocks import Block, typed
from undrift.model.objects import Object
from undrift.model.policy import ArgoCD, IgnoreRule
from undrift.model.yaml.reader import read_one
from undrift.sources.argocd.annotations import comma_separated
from undrift.sources.argocd.keyring import Trust
from undrift.sources.argocd.repo_server.job import ToolSettings
from undrift.sources.argocd.spec import Rule
from undrift.sources.argocd.version import NEWEST, Version, installed_version, parse_version

T = TypeVar("T")

_MAIN, _PARAMETERS = "argocd-cm", "argocd-cmd-params-cm"
_CERTIFICATES, _HOSTS = "argocd-tls-certs-cm", "argocd-ssh-known-hosts-cm"
_CUSTOM = "resource.customizations"
_ROLLOUT_PODS = KnownType("argoproj.io", "Rollout", "spec.template.spec", "core/v1/PodSpec")
_NEVER_GROUPS = ("events.k8s.io", "metrics.k8s.io")
_NEVER_KINDS = (("", "Event"), ("coordination.k8s.io", "Lease"))


class _Filter(Block, frozen=True):
    api_groups: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    clusters: tuple[str, ...] = ()

    def is_about(self, server: str) -> bool:
        return any(globs.matches(pattern, server) for pattern in self.clusters or ("*",))

    def matches(self, group: str, kind: str) -> bool:
        named = not self.kinds or kind in self.kinds or "*" in self.kinds
        return named and any(globs.matches(pattern, group) for pattern in self.api_groups or ("*",))


class _TypedField(Block, frozen=True):
    field: str = ""
    type: str = ""


class _Customization(Block, frozen=True):
    ignore_differences: str = ""
    known_type_fields: tuple[_TypedField, ...] = ()


class Coverage:
    """The kinds that Argo CD manages on one cluster."""

    def __init__(self, excluded: list[_Filter], included: list[_Filter]) -> None:
        self._excluded, self._included = excluded, included
        self._answers: dict[tuple[str, str], bool] = dict.fromkeys(_NEVER_KINDS, False)

    def __eq__(self, other: object) -> bool:
        filters = self._excluded, self._included
        return isinstance(other, Coverage) and filters == (other._excluded, other._included)

    def covers(self, group: str, kind: str) -> bool:
        if (group, kind) not in self._answers:
            self._answers[group, kind] = (
                group not in _NEVER_GROUPS
                and not any(rule.matches(group, kind) for rule in self._excluded)
                and (not self._included or any(r.matches(group, kind) for r in self._included))
            )
        return self._answers[group, kind]


class Settings(Struct, frozen=True, kw_only=True):
    """The settings of one Argo CD. The defaults are what it does when nothing is set."""

    ignore: tuple[IgnoreRule, ...] = ()
    known_types: tuple[KnownType, ...] = (_ROLLOUT_PODS,)
    exclusions: tuple[_Filter, ...] = ()
    inclusions: tuple[_Filter, ...] = ()
    # None if it could not be found, and the newest is assumed.
    version: Version | None = None
    tracking_method: str = "annotation"
    # Either argocd-cm names the method, or the version is known.
    is_tracking_known: bool = False
    instance_label: str = "app.kubernetes.io/instance"
    installation_id: str = ""
    server_side_diff: bool = False
    tools: ToolSettings = ToolSettings()
    trust: Trust = Trust()
    # Globs or `/regular expressions/` for the other namespaces that may hold Applications.
    namespaces: tuple[str, ...] = ()
    # Why argocd-cm could not be read.
    unread: str | None = None

    @property
    def notes(self) -> tuple[str, ...]:
        if self.unread:
            return (f"argocd-cm's ignore rules and other settings are not applied: {self.unread}",)
        if self.version is None:
            newest = ".".join(map(str, NEWEST[:2]))
            return (
                f"Argo CD's version was not found, so its Helm and its tracking method are taken "
                f"to be those of {newest}: set argocd.version in .undrift.yaml",
            )
        return ()

    def coverage(self, server: str) -> Coverage:
        return Coverage(
            [rule for rule in self.exclusions if rule.is_about(server)],
            [rule for rule in self.inclusions if rule.is_about(server)],
        )

    def allows_namespace(self, namespace: str) -> bool:
        return any(namespace_matches(pattern, namespace) for pattern in self.namespaces)


def read_settings(
    home: Cluster,
    namespace: str,
    policy: ArgoCD,
    version_from_api: Callable[[], Version | None] = lambda: None,
) -> Settings:
    """Reads Argo CD's ConfigMaps and its version.

    Raises UndriftError for a setting that cannot be understood, as Argo CD would stop too.
    """
    names = (_MAIN, _PARAMETERS, _CERTIFICATES, _HOSTS)
    reading = home.read(CONFIG_MAPS, [(namespace, name) for name in names])
    found = {name: live.body() for (_, name), live in reading.objects.items()}
    data = {name: _data(found.get(name, {})) for name in names}
    main, usual = data[_MAIN], Settings()
    version = (
        parse_version(policy.version)
        or installed_version(home, namespace, found.get(_MAIN, {}))
        or version_from_api()
    )
    method = main.get("application.resourceTrackingMethod")
    older = _parsed(main, _CUSTOM, dict[str, _Customization], {})
    return Settings(
        ignore=tuple(_ignore_rules(main, older)),
        known_types=(*usual.known_types, *_known_types(main, older)),
        exclusions=_parsed(main, "resource.exclusions", tuple[_Filter, ...], []),
        inclusions=_parsed(main, "resource.inclusions", tuple[_Filter, ...], []),
        version=version,
        tracking_method=method or ("label" if version and version < (3, 0, 0) else "annotation"),
        is_tracking_known=bool(method or version),
        instance_label=main.get("application.instanceLabelKey") or usual.instance_label,
        installation_id=main.get("installationID", ""),
        server_side_diff=data[_PARAMETERS].get("controller.diff.server.side", "").lower() == "true",
        tools=_tools(main, data[_PARAMETERS], version),
        trust=Trust(data[_CERTIFICATES], data[_HOSTS].get("ssh_known_hosts", "")),
        namespaces=comma_separated(data[_PARAMETERS].get("application.namespaces", "")),
        unread=reading.failures.get((namespace, _MAIN)),
    )


def _data(config_map: Object) -> dict[str, str]:
    return typed(config_map.get("data") or {}, dict[str, str], "a ConfigMap of Argo CD")


def _parsed(data: Mapping[str, str], key: str, shape: type[T], empty: Any) -> T:
    name = f"{key} in argocd-cm"
    return typed(read_one(data.get(key, ""), name) or empty, shape, name)


def _split_keys(main: Mapping[str, str], setting: str) -> Iterator[tuple[str, str]]:
    """Each `group/Kind` that has a key of its own for a setting, and that key."""
    for key in main:
        if (subject := key.removeprefix(f"{_CUSTOM}.{setting}.")) != key:
            yield "*/*" if subject == "all" else subject.replace("_", "/"), key


def _known_types(main: Mapping[str, str], older: dict[str, _Customization]) -> Iterator[KnownType]:
    fields = {subject: entry.known_type_fields for subject, entry in older.items()}
    for subject, key in _split_keys(main, "knownTypeFields"):
        fields[subject] = _parsed(main, key, tuple[_TypedField, ...], [])
    for subject, entries in fields.items():
        group, _, kind = subject.rpartition("/")
        yield from (KnownType(group, kind, entry.field, entry.type) for entry in entries)


def _ignore_rules(
    main: Mapping[str, str], older: dict[str, _Customization]
) -> Iterator[IgnoreRule]:
    texts = {subject: entry.ignore_differences for subject, entry in older.items()}
    texts |= {subject: main[key] for subject, key in _split_keys(main, "ignoreDifferences")}
    for subject in (subject for subject, text in texts.items() if text.strip()):
        group, _, kind = subject.rpartition("/")
        name = f"ignoreDifferences for {subject}"
        rule = _parsed({name: texts[subject]}, name, Rule, {})
        yield replace(rule, group=group, kind=kind).as_ignore_rule()


def _tools(
    main: Mapping[str, str], parameters: Mapping[str, str], version: Version | None
) -> ToolSettings:
    tools = ("helm", "kustomize", "jsonnet")
    return ToolSettings(
        tuple(tool for tool in tools if main.get(f"{tool}.enable", "").lower() == "false"),
        tuple(main.get("kustomize.buildOptions", "").split()),
        comma_separated(main.get("helm.valuesFileSchemes", "https, http")),
        submodules=parameters.get("reposerver.enable.git.submodule", "").lower() != "false",
        argocd_version=version[:2] if version else None,
    )


def namespace_matches(pattern: str, namespace: str) -> bool:
    """Matches a namespace with a glob, or with a regular expression between slashes."""
    if not (len(pattern) > 2 and pattern[0] == pattern[-1] == "/"):
        return globs.matches(pattern, namespace)
    try:
        return re.search(pattern[1:-1], namespace) is not None
    except re.error:
        return False
