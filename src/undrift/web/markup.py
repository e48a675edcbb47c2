"""The helpers of the templates: escaping, links and ages."""

from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from flask import Flask, request
from jinja2 import StrictUndefined
from markupsafe import Markup

from undrift.model.report import ResourceReport
from undrift.model.times import format_duration, format_time, now, parse_time
from undrift.model.version import VERSION
from undrift.report.terminal import count, printable
from undrift.report.values import SIGNS, inline, summary


def install(app: Flask) -> None:
    app.jinja_options = {
        "finalize": _visible,
        "undefined": StrictUndefined,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    app.jinja_env.globals.update(
        link=link, here=here, object_link=object_link, root=root, SIGNS=SIGNS, VERSION=VERSION
    )
    app.jinja_env.filters.update(
        counted=count, inline=inline, summary=summary, instant=_instant, distance=_distance
    )
    app.jinja_env.filters.update(stamp=format_time, duration=format_duration)


def _visible(value: Any) -> Any:
    """Makes control characters visible. Every expression of every template passes through it."""
    return value if isinstance(value, Markup) else printable(str(value))


def link(page: str = "", /, **query: object) -> str:
    """Builds a link without empty values. It is relative, to work under a proxy's prefix."""
    given = {name: value for name, value in query.items() if value}
    return f"./{page}?{urlencode(given, errors='replace')}".removesuffix("?")


def here(**changes: object) -> str:
    """This page, with some of its query changed."""
    return link(request.path.lstrip("/"), **{**request.args.to_dict(), **changes})


def object_link(resource: ResourceReport, **more: object) -> str:
    ref = resource.ref
    place = {"cluster": resource.cluster, "app": resource.app, "namespace": ref.namespace}
    return link("object", **place, group=ref.group, kind=ref.kind, name=ref.name, **more)


def root() -> str:
    """The relative link to the overview, because an error page can be at any depth."""
    return "../" * (request.path.count("/") - 1) or "./"


def _instant(time: datetime | str | None) -> datetime | None:
    return time if isinstance(time, datetime) else parse_time(time)


def _distance(instant: datetime) -> str:
    ahead = instant - now()
    # A server's clock may run a little ahead of this one.
    if ahead.total_seconds() > 60:
        return f"in {format_duration(ahead)}"
    return f"{format_duration(-ahead)} ago"
