"""What a Kustomization and a HelmRelease have in common as an `App`."""

import re
from collections.abc import Iterator
from typing import TypeVar

from undrift.cluster.live import Live
from undrift.cluster.resources import Resource
from undrift.sources.app import Home
from undrift.sources.flux.kinds import FLUX_NAMESPACE
from undrift.sources.flux.objects import FluxObject
from undrift.sources.flux.reader import Reader
from undrift.sources.write_policy import PAUSE_ANNOTATION, Objection

F = TypeVar("F", bound=FluxObject)

_DEPLOYMENTS = Resource("apps", "v1", "Deployment", "deployments", True)
_DEFAULT_ACCOUNT = re.compile(r"--default-service-account[= ](\w\S*)")
_ONE_NAMESPACE = re.compile(r"--watch-all-namespaces=false\b")


def home_of(app: FluxObject, reader: Reader) -> Home:
    return Home(reader.cluster, app.api_version, app.identity, app.metadata.uid, FLUX_NAMESPACE)


def user_of(app: FluxObject, reader: Reader) -> str | None:
    """Whom Flux impersonates when it writes this app's objects."""
    account = app.spec.service_account_name or _default_account(app, reader)
    return f"system:serviceaccount:{app.metadata.namespace}:{account}" if account else None


def _default_account(app: FluxObject, reader: Reader) -> str | None:
    """The controller's `--default-service-account`, if its Deployment may be read.

    A controller in Flux's usual namespace is believed before any other, since a tenant may give
    that name to a Deployment of its own.
    """
    name, home = app.KIND.manager, app.metadata.namespace
    # None stands for all namespaces. The app's own is for a user who may not list those.
    for namespace in (FLUX_NAMESPACE, None, home):
        found = reader.named_if_allowed(_DEPLOYMENTS, namespace, name)
        commands = [
            command
            for live in found
            if not _ONE_NAMESPACE.search(command := _command_line(live)) or live.namespace == home
        ]
        if commands:
            accounts = (_DEFAULT_ACCOUNT.findall(command) for command in commands)
            return next((given[-1] for given in accounts if given), None)
    return None


def _command_line(deployment: Live) -> str:
    containers = deployment.body()["spec"]["template"]["spec"]["containers"]
    lists = (each.get(key) or () for each in containers for key in ("command", "args"))
    return " ".join(word for each in lists for word in each)


def read_again(app: F, reader: Reader) -> F | Objection:
    """Reads the object as it is now, or objects that it is gone. Raises UndriftError."""
    now = reader.app(app.KIND, app.metadata.namespace, app.metadata.name)
    if isinstance(now, type(app)) and now.metadata.uid == app.metadata.uid:
        return now
    return Objection("app-changed", f"the {app.KIND.kind} has been deleted since it was compared")


def state_objections(old: FluxObject, now: FluxObject, *, automatic: bool) -> Iterator[Objection]:
    """Yields the objections that both kinds share. `old` is the object as it was compared."""
    kind, metadata = now.KIND.kind, now.metadata
    if now.spec.suspend:
        resume = f"flux resume {kind.lower()} {metadata.name} -n {metadata.namespace}"
        yield Objection("app-paused", f"the {kind} is suspended: to heal it, run `{resume}`")
    if metadata.deletion_timestamp:
        yield Objection("app-changed", f"the {kind} is being deleted")
    if metadata.generation != old.metadata.generation:
        yield Objection("app-changed", f"the {kind} has changed since it was compared: heal again")
    if automatic and PAUSE_ANNOTATION in metadata.annotations:
        yield Objection("not-opted-in", f"the {kind} has the annotation {PAUSE_ANNOTATION}")
