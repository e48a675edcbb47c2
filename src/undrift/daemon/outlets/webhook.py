"""A Slack-compatible webhook. Its URL is a credential, so no message or log holds any of it."""

import contextlib
import threading
import time
import urllib.request
from http.client import HTTPException
from urllib.error import HTTPError

import msgspec

from undrift.cluster.addresses import parse_url
from undrift.daemon.logs import log
from undrift.daemon.outlets.news import News
from undrift.model.errors import InputError
from undrift.model.policy import Notifications
from undrift.model.report import SEVERITIES

_TITLES = {
    "Drifted": "Drift",
    "Healed": "Healed",
    "HealFailed": "Heal failed",
    "HealFight": "Fight",
    "DeprecatedAPI": "Deprecated API",
}
_LINES_SHOWN, _LINES_KEPT, _LONGEST_TEXT = 20, 10_000, 400
_TIMEOUT_SECONDS, _LONGEST_PAUSE = 10, 300
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "`": "'"})


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: object) -> None:
        return None


class Webhook:
    """An `Outlet`. What could not be sent goes with the next batch."""

    def __init__(self, url: str, policy: Notifications) -> None:
        parsed = parse_url(url, "") if url.isascii() else None
        if parsed is None or parsed.scheme not in ("http", "https") or parsed.username:
            raise InputError("the webhook's URL is not an address: write it like https://host/path")
        self.failures = 0
        self._url, self._policy = parsed.geturl(), policy
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._waiting: dict[str, int] = {}
        # In the order of sending.
        self._sent: dict[str, float] = {}

    def tell(self, news: News) -> None:
        rank, least = SEVERITIES.index(news.severity), SEVERITIES.index(self._policy.min_severity)
        report = news.checked.report
        where = _quoted(f"{report.app} on {report.cluster}" if report.app else report.cluster)
        line = f"*{_TITLES[news.reason]}* ({news.severity}) in {where}: "
        line += f"{_quoted(news.subject)} {_quoted(news.text)}"
        with self._lock:
            self._forget_old()
            if rank >= least and line not in self._sent and len(self._waiting) < _LINES_KEPT:
                self._waiting[line] = rank

    def run(self) -> None:
        pause = usual = max(0.1, self._policy.batch.total_seconds())
        while not self._stopped.wait(pause):
            pause = usual if self._flush() else min(2 * pause + 1, max(usual, _LONGEST_PAUSE))
        self._flush()

    def stop(self) -> None:
        self._stopped.set()

    def _forget_old(self) -> None:
        horizon = time.monotonic() - self._policy.repeat_after.total_seconds()
        while self._sent:
            line, sent = next(iter(self._sent.items()))
            if sent > horizon and len(self._sent) <= _LINES_KEPT:
                return
            del self._sent[line]

    def _flush(self) -> bool:
        with self._lock:
            lines = sorted(self._waiting, key=lambda line: -self._waiting[line])
        if not lines:
            return True
        more = len(lines) - _LINES_SHOWN
        text = "\n".join([*lines[:_LINES_SHOWN], *([f"and {more} more"] if more > 0 else [])])
        if failure := self._post(text):
            self.failures += 1
            log("warning", "cannot send to the webhook", reason=failure)
            return False
        with self._lock:
            for line in lines:
                del self._waiting[line]
                self._sent[line] = time.monotonic()
        return True

    def _post(self, text: str) -> str | None:
        """What went wrong, in words of its own: an error's text may quote the URL."""
        body = msgspec.json.encode({"text": text, "unfurl_links": False, "unfurl_media": False})
        request = urllib.request.Request(self._url, body, {"Content-Type": "application/json"})
        try:
            with urllib.request.build_opener(_NoRedirects).open(request, timeout=_TIMEOUT_SECONDS):
                return None
        except HTTPError as refusal:
            with contextlib.closing(refusal):
                return f"HTTP {refusal.code}"
        except (OSError, HTTPException, ValueError) as error:
            return type(getattr(error, "reason", error)).__name__


def _quoted(text: str) -> str:
    """In a code span, text from a cluster makes no link, mention or markup."""
    shown = "".join(c if c.isprintable() else "?" for c in text[:_LONGEST_TEXT])
    return f"`{shown.translate(_ESCAPES)}`"
