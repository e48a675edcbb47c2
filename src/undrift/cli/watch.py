"""`undrift watch`."""

import gc
import importlib.util
import os
import signal
import sys
from datetime import timedelta
from typing import TYPE_CHECKING, get_args

import click

from undrift.cli.options import (
    DurationType,
    audit_option,
    needs_real_cluster,
    request_arguments,
    request_options,
)
from undrift.cli.reveal import require_applications
from undrift.model.errors import InputError
from undrift.model.policy import GuardMode
from undrift.model.policy_file import DEFAULT_FILE
from undrift.model.reading import read_file
from undrift.scan.request import Request

if TYPE_CHECKING:
    from undrift.daemon.admission.guard import GuardOptions

_SERVER_EXTRA = ("flask", "waitress", "prometheus_client", "cryptography")
_FILE = click.Path(readable=False)


@needs_real_cluster
@click.command()
@request_options
@audit_option
@click.option("--self-heal", is_flag=True, help="Revert drift, within the policy's brakes.")
@click.option("--reveal", is_flag=True, help="Make Argo CD show additions, and sync them away.")
@click.option(
    "--listen",
    default="127.0.0.1:8080",
    metavar="HOST:PORT",
    help="127.0.0.1:8080 by default. Any address but loopback needs a token.",
)
@click.option(
    "--token-file", type=_FILE, metavar="FILE", help="Holds the token. Or set UNDRIFT_TOKEN."
)
@click.option("--private-metrics", is_flag=True, help="Ask for the token at /metrics too.")
@click.option(
    "--extension-token-file",
    type=_FILE,
    metavar="FILE",
    help="Holds the token of Argo CD's proxy, and switches the extension on.",
)
@click.option(
    "--allowed-host",
    "allowed_hosts",
    multiple=True,
    metavar="NAME",
    help="A name by which the server is reached.",
)
@click.option(
    "--webhook-file",
    type=_FILE,
    metavar="FILE",
    help="Holds a Slack-compatible webhook's URL. Or set UNDRIFT_WEBHOOK_URL.",
)
@click.option(
    "--interval",
    type=DurationType(),
    default="1m",
    help="Between looks at branches, kustomizations and Argo CD's settings: 1m by default.",
)
@click.option(
    "--unmanaged", is_flag=True, help="Also report objects that are in no Git, at each interval."
)
@click.option("--lease-namespace", metavar="NS", help="Where replicas elect their leader.")
@click.option("--no-leader-election", is_flag=True, help="Use no Lease: this is the only replica.")
@click.option(
    "--guard",
    type=click.Choice(get_args(GuardMode)),
    help="Be an admission webhook that records, warns of or denies edits that make drift.",
)
@click.option(
    "--guard-listen", metavar="HOST:PORT", help="The guard's address: 127.0.0.1:8443 by default."
)
@click.option("--guard-url", metavar="URL", help="Where the API server reaches --guard-listen.")
@click.option(
    "--guard-owner", metavar="NAME", help="A ClusterRole whose deletion unregisters the guard."
)
def watch(
    request: Request,
    self_heal: bool,
    reveal: bool,
    listen: str,
    token_file: str | None,
    private_metrics: bool,
    extension_token_file: str | None,
    allowed_hosts: tuple[str, ...],
    webhook_file: str | None,
    interval: timedelta,
    unmanaged: bool,
    lease_namespace: str | None,
    no_leader_election: bool,
    guard: GuardMode | None,
    guard_listen: str | None,
    guard_url: str | None,
    guard_owner: str | None,
) -> int:
    """Report drift as it happens and, with --self-heal, revert it.

    Serves a web page, /api/v1/report, /api/v1/history, /metrics, /healthz and /readyz.

    \b
    Examples:
      undrift watch -f manifests/ -n shop
      undrift watch --all-apps --self-heal
      UNDRIFT_TOKEN=... undrift watch --all-apps --shard 0/3 --listen :8080
    """
    if not all(map(importlib.util.find_spec, _SERVER_EXTRA)):
        raise InputError(
            "watch needs more packages: in undrift's clone, run `pip install '.[server]'`"
        )
    if reveal:
        require_applications(request)
    from undrift.daemon.daemon import Daemon, Options
    from undrift.daemon.logs import log
    from undrift.web.extension import Proxy
    from undrift.web.server import serving

    # The high threshold that suits a one-shot command would let a daemon's garbage pile up.
    gc.set_threshold(10_000, 10, 10)
    token = _secret(token_file, "UNDRIFT_TOKEN")
    proxy = None
    if extension_token_file:
        proxy = Proxy(
            # With "Bearer ", the file can be the same Secret that Argo CD takes its header from.
            token=_read_secret(extension_token_file).removeprefix("Bearer "),
            argocd_namespace=request.sources.argocd_namespace,
            namespaces=request.policy.extension.namespaces,
        )
    options = Options(
        self_heal=self_heal,
        reveal=reveal,
        interval=interval,
        unmanaged=unmanaged,
        leader_election=not no_leader_election,
        lease_namespace=lease_namespace,
        webhook_url=_secret(webhook_file, "UNDRIFT_WEBHOOK_URL"),
        guard=_guard_options(guard, guard_listen, guard_url, guard_owner),
        policy_file=click.get_current_context().params["config"] or DEFAULT_FILE,
    )
    arguments = request_arguments()
    with Daemon(request, options) as daemon:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: daemon.stop())
        with serving(
            daemon,
            listen=listen,
            token=token,
            arguments=arguments,
            allowed_hosts=allowed_hosts,
            proxy=proxy,
            private_metrics=private_metrics,
        ) as url:
            log("info", "listening", url=url, selfHeal=self_heal)
            daemon.run()
    return 0


def _guard_options(
    mode: GuardMode | None, listen: str | None, url: str | None, owner: str | None
) -> "GuardOptions | None":
    """Binds the guard's socket until the command ends, so that a bad address fails at once."""
    if mode is None:
        if listen or url or owner:
            raise click.UsageError("the guard is off: add --guard record, warn or deny")
        return None
    if url is None:
        raise click.UsageError("--guard needs --guard-url, where the API server reaches the guard")
    from undrift.daemon.admission.guard import GuardOptions
    from undrift.daemon.admission.registration import Address
    from undrift.web.address import bind

    address = Address.parse(url)
    listener = bind(listen or "127.0.0.1:8443", protected=True, flag="--guard-listen")
    click.get_current_context().with_resource(listener)
    # A review waits this long for a busy thread after each read and write: 5 ms by default.
    sys.setswitchinterval(0.001)
    return GuardOptions(mode=mode, listener=listener, address=address, owner=owner)


def _secret(file: str | None, variable: str) -> str | None:
    """Reads the file, or else the variable. It unsets that, so that no subprocess inherits it."""
    given = os.environ.pop(variable, "").strip()
    return given or None if file is None else _read_secret(file)


def _read_secret(file: str) -> str:
    if text := read_file(file).decode("utf-8-sig", "replace").strip():
        return text
    raise InputError(f"{file} is empty")
