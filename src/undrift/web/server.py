"""Serving a View over HTTP, in background threads."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from waitress import wasyncore
from waitress.server import create_server

from undrift.daemon.view import View
from undrift.model.errors import InputError
from undrift.web.address import bind, url_of
from undrift.web.app import application
from undrift.web.extension import Proxy

_THREADS = 8
_LONGEST_BODY = 16 * 1024
_SECONDS_TO_STOP = 2


@contextmanager
def serving(
    view: View,
    *,
    listen: str,
    token: str | None,
    arguments: Sequence[str],
    allowed_hosts: Sequence[str] = (),
    proxy: Proxy | None = None,
    private_metrics: bool = False,
) -> Iterator[str]:
    """Binds at once, and yields the URL. Raises InputError if `listen` cannot be used.

    `arguments` are the source and cluster flags of the commands that the pages suggest.
    """
    token = (token or "").strip() or None
    if (proxy or private_metrics) and not token:
        flag = "--extension-token-file" if proxy else "--private-metrics"
        raise InputError(f"{flag} needs the daemon's own token too: pass --token-file")
    if proxy and proxy.token == token:
        raise InputError("the extension's token would open every route: give it one of its own")
    app = application(
        view,
        token=token,
        arguments=arguments,
        allowed_hosts=[*allowed_hosts, listen],
        proxy=proxy,
        private_metrics=private_metrics,
    )
    # waitress warns whenever a request has to wait for a thread.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    channels: dict[int, Any] = {}
    with bind(listen, protected=bool(token)) as listener:
        server: Any = create_server(
            app,
            map=channels,
            sockets=[listener],
            threads=_THREADS,
            ident="undrift",
            max_request_body_size=_LONGEST_BODY,
            # select() fails on high descriptors, which a daemon with many watches reaches.
            asyncore_use_poll=True,
        )
        loop = threading.Thread(target=server.run, name="web", daemon=True)
        loop.start()
        try:
            yield url_of(listener)
        finally:
            server.task_dispatcher.shutdown(timeout=_SECONDS_TO_STOP)
            # Sockets are closed by the thread that polls them, which then has nothing left to do.
            server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
            loop.join(_SECONDS_TO_STOP)
