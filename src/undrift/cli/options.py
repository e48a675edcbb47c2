"""The flags that commands share, and the values that they stand for."""

import functools
import re
from collections.abc import Callable, Collection
from datetime import timedelta
from typing import Any

import click
from click.core import ParameterSource

from undrift.cluster.options import ClusterOptions
from undrift.model.errors import InputError
from undrift.model.policy import Policy
from undrift.model.policy_file import load_policy
from undrift.model.report import SEVERITIES
from undrift.model.times import parse_duration
from undrift.scan.request import Request
from undrift.scan.selection import ACTORS, Selection
from undrift.sources.configured import with_configured
from undrift.sources.flags import Flag
from undrift.sources.options import Sources
from undrift.sources.registry import SOURCES

Command = Callable[..., Any]


class DurationType(click.ParamType[timedelta]):
    """`90s`, `1h30m` or `7d`. A bare number is seconds, as for kubectl."""

    name = "duration"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> timedelta:
        try:
            text = f"{value}s" if isinstance(value, str) and value.isdecimal() else value
            return value if isinstance(value, timedelta) else parse_duration(text)
        except InputError as error:
            self.fail(str(error), param, ctx)


def _shard(
    _ctx: click.Context, _param: click.Parameter, text: str | None
) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not match or int(match[1]) >= int(match[2]):
        raise click.BadParameter("write it like 0/3, 1/3 or 2/3: the index counts from 0")
    return int(match[1]), int(match[2])


def _many(*names: str, **settings: Any) -> Callable[[Command], Command]:
    return click.option(*names, multiple=True, **settings)


def _option(flag: Flag) -> Callable[[Command], Command]:
    names, default = (*flag.spellings, flag.field), getattr(Sources(), flag.field)
    if flag.metavar is None:
        return click.option(*names, is_flag=True, help=flag.help)
    return click.option(
        *names,
        default=default,
        multiple=isinstance(default, tuple),
        type=click.Path(readable=False) if flag.is_path else str,
        metavar=flag.metavar,
        help=flag.help,
    )


# Each parameter is named after its field in Sources, ClusterOptions or Selection.
_SOURCES = (
    *(_option(flag) for source in SOURCES for flag in source.flags),
    _many("--exclude-app", "exclude_apps", metavar="GLOB", help="Leave these apps out."),
    click.option(
        "--shard", metavar="I/N", callback=_shard, help="Only one of N parts of the apps, from 0."
    ),
    click.option(
        "--checkout", type=click.Path(), metavar="DIR", help="A local clone of the repository."
    ),
)
_SELECTION = (
    _many("--only", metavar="KIND/NAME[:PATH]|ID", help="Only these; * is a wildcard."),
    _many("--exclude", metavar="KIND[/NAME]", help="Leave this kind or object out."),
)
_FINDINGS = (
    _many("--manager", "managers", metavar="GLOB", help="Only what this manager wrote."),
    _many("--actor", "actors", type=click.Choice(ACTORS), help="Only what such a writer wrote."),
    click.option("--severity", type=click.Choice(SEVERITIES), help="Only this severity or higher."),
    click.option("--since", type=DurationType(), help="Only what may be this recent, such as 2h."),
)
_CLUSTER = (
    click.option(
        "--kubeconfig", type=click.Path(readable=False), metavar="FILE", help="As for kubectl."
    ),
    click.option("--context", metavar="NAME", help="The kubeconfig context."),
    click.option(
        "-n",
        "--namespace",
        metavar="NS",
        help="The namespace to look in, and of manifests that name none. Apps are narrowed to it.",
    ),
    click.option("--as", "as_user", metavar="USER", help="Impersonate this user."),
    _many("--as-group", "as_groups", metavar="GROUP", help="Impersonate this group."),
    click.option(
        "--request-timeout",
        type=DurationType(),
        default="30s",
        help="For one request: 30s by default, 0 for none.",
    ),
    click.option(
        "--live",
        type=click.Path(readable=False),
        metavar="FILE",
        help="A saved snapshot, in place of a cluster.",
    ),
)
_POLICY = (
    click.option(
        "--config",
        type=click.Path(readable=False),
        metavar="FILE",
        help="The policy: .undrift.yaml by default.",
    ),
)

# Passed as `audit_logs`, or in `request` if the command has one.
audit_option = _many(
    "--audit-log",
    "audit_logs",
    type=click.Path(readable=False, allow_dash=True),
    metavar="PATH",
    help="Name users from this Kubernetes audit log: a file, a folder or -.",
)

text_or_json_option = click.option(
    "-o", "--output", type=click.Choice(["text", "json"]), default="text", help="The format."
)


def needs_real_cluster(command: click.Command) -> click.Command:
    """Hides `--live` from the help. It is still parsed, so that the command can say why not."""
    for parameter in command.params:
        if isinstance(parameter, click.Option) and parameter.name == "live":
            parameter.hidden = True
    return command


def with_options(options: tuple[Callable[[Command], Command], ...], command: Command) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def _take(given: dict[str, Any], fields: tuple[str, ...]) -> dict[str, Any]:
    return {name: given.pop(name) for name in fields if name in given}


def _cluster(given: dict[str, Any]) -> ClusterOptions:
    fields = _take(given, ClusterOptions.__struct_fields__)
    return ClusterOptions(
        **{**fields, "request_timeout": fields["request_timeout"].total_seconds()}
    )


def _policy(given: dict[str, Any]) -> Policy:
    return load_policy(given.pop("config"))


def cluster_options(command: Command) -> Command:
    """Adds the cluster's and the policy's flags, and passes them as `cluster` and `policy`."""

    @functools.wraps(command)
    def run(**given: Any) -> Any:
        return command(cluster=_cluster(given), policy=_policy(given), **given)

    return with_options((*_CLUSTER, *_POLICY), run)


def request_options(command: Command) -> Command:
    """Adds the flags for sources, narrowing, cluster and policy, and passes them as `request`."""

    @functools.wraps(command)
    def run(**given: Any) -> Any:
        policy, named = _policy(given), _take(given, Sources.__struct_fields__)
        # A command without the filters may have a `--since` of its own.
        chosen = Selection.__struct_fields__ if "actors" in given else ("only", "exclude")
        request = Request(
            sources=with_configured(
                {k: v for k, v in named.items() if _was_typed(k)}, policy.sources
            ),
            selection=Selection(**_take(given, chosen)),
            cluster=_cluster(given),
            policy=policy,
            audit_logs=given.pop("audit_logs", ()),
        )
        if "-" in request.audit_logs and "-" in request.sources.files:
            raise InputError("-f and --audit-log cannot both read standard input: give one a file")
        return command(request=request, **given)

    return with_options((*_SOURCES, *_SELECTION, *_CLUSTER, *_POLICY), run)


def finding_options(command: Command) -> Command:
    """`request_options`, and the flags that choose among the findings of one run."""
    return with_options(_FINDINGS, request_options(command))


def _was_typed(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) == ParameterSource.COMMANDLINE


def typed_arguments(*fields: str) -> list[str]:
    """The flags that the user typed for these parameters, to repeat in a suggested command."""
    context, words = click.get_current_context(), []
    for parameter in context.command.params:
        name = parameter.name or ""
        if name not in fields or not _was_typed(name):
            continue
        value = context.params[name]
        for item in value if parameter.multiple else [value]:
            words += [parameter.opts[0], *([] if item is True else [_spelt(item)])]
    return words


def request_arguments(without: Collection[str] = ()) -> list[str]:
    """All that `request_options` got, as flags."""
    structs = (Sources, Selection, ClusterOptions)
    fields = (name for s in structs for name in s.__struct_fields__ if name not in without)
    return typed_arguments(*fields, "config")


def _spelt(value: object) -> str:
    if isinstance(value, timedelta):
        return f"{value.total_seconds():.10g}s"
    return "/".join(map(str, value)) if isinstance(value, tuple) else str(value)
