"""`undrift apis`."""

import click
from msgspec.structs import replace

from undrift.cli.console import painter, progress, show, show_json
from undrift.cli.options import request_options, text_or_json_option, typed_arguments
from undrift.report.apis import apis_text
from undrift.scan.apis import apis_of
from undrift.scan.deprecations import Release, release_of
from undrift.scan.request import Request
from undrift.sources.options import Sources


def _release(_ctx: click.Context, _param: click.Parameter, text: str | None) -> Release | None:
    release = release_of(text or "")
    if text is not None and (release is None or release[0] != 1):
        raise click.BadParameter("write a Kubernetes release like 1.36")
    return release


@click.command()
@request_options
@click.option(
    "-A", "--all-namespaces", is_flag=True, help="With no source: the whole cluster's objects."
)
@click.option(
    "--target-version",
    metavar="1.36",
    callback=_release,
    help="Judge by this Kubernetes release, not the cluster's.",
)
@text_or_json_option
def apis(
    request: Request, all_namespaces: bool, target_version: Release | None, output: str
) -> int:
    """Find deprecated and removed API versions, in the sources or else in the live objects.

    Exit codes: 0 none, 1 some, 2 something could not be checked.

    \b
    Examples:
      undrift apis -A
      undrift apis --all-apps --target-version 1.36
    """
    if all_namespaces and not typed_arguments(*Sources.__struct_fields__):
        # -A asks for the live objects, and so not for the policy file's sources.
        request = replace(request, sources=Sources())
    with progress() as tell:
        tell("checking API versions")
        report = apis_of(request, target_version, all_namespaces=all_namespaces)
    if output == "json":
        show_json(report)
    else:
        show(apis_text(report, painter()))
    return report.exit_code()
