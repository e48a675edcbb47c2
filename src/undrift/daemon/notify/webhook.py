"""A Slack-compatible webhook. Its URL is a credential, so no message or log holds any of it."""

import threading

import msgspec

from undrift.cluster.addresses import parse_url
from undrift.cluster.http import HttpError, post
from undrift.daemon.logs import log
from undrift.daemon.notify.notification import Notification, one_line
from undrift.model.clock import Clock
from undrift.model.errors import InputError
from undrift.model.policy import Notifications
from undrift.model.report import SEVERITIES

_TITLES = {
    "Drifted": "Drift",
    "Healed": "Healed",
    "Revealed": "Revealed",
    "HealFailed": "Heal failed",
    "HealFight": "Fight",
    "DeprecatedAPI": "Deprecated API",
    "Unmanaged": "Unmanaged",
}
_LINES_SHOWN, _LINES_KEPT, _LONGEST_TEXT = 20, 10_000, 400
_TIMEOUT_SECONDS, _LONGEST_PAUSE = 10, 300
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "`": "'"})


class Webhook:
    """A `Notifier` that posts in batches. What could not be sent goes with the next batch."""

    def __init__(self, url: str, policy: Notifications, clock: Clock) -> None:
        parsed = parse_url(url, "") if url.isascii() else None
        if parsed is None or parsed.scheme not in ("http", "https") or parsed.username:
            raise InputError("the webhook's URL is not an address: write it like https://host/path")
        self.failures = 0
        self._url, self._policy, self._clock = parsed.geturl(), policy, clock
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._period = self._pause = max(0.1, policy.batch.total_seconds())
        # The lines to send, with the rank of their severity.
        self._waiting: dict[str, int] = {}
        # When each line was sent, the oldest first.
        self._sent: dict[str, float] = {}

    def notify(self, notification: Notification) -> None:
        rank = SEVERITIES.index(notification.severity)
        least = SEVERITIES.index(self._policy.min_severity)
        report = notification.result.report
        where = _quoted(f"{report.app} on {report.cluster}" if report.app else report.cluster)
        line = f"*{_TITLES[notification.reason]}* ({notification.severity}) in {where}: "
        line += f"{_quoted(notification.subject)} {_quoted(notification.text)}"
        with self._lock:
            self._forget_old()
            if rank >= least and line not in self._sent and len(self._waiting) < _LINES_KEPT:
                self._waiting[line] = rank

    def run(self) -> None:
        pause = self._period
        while not self._stopped.wait(pause):
            pause = self.send_batch()
        self.send_batch()

    def send_batch(self) -> float:
        """Posts what is waiting. Returns the seconds until the next batch, more after a failure."""
        if self._flush():
            self._pause = self._period
        else:
            self._pause = min(2 * self._pause + 1, max(self._period, _LONGEST_PAUSE))
        return self._pause

    def stop(self) -> None:
        self._stopped.set()

    def _forget_old(self) -> None:
        horizon = self._clock.monotonic() - self._policy.repeat_after.total_seconds()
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
                self._sent[line] = self._clock.monotonic()
        return True

    def _post(self, text: str) -> str | None:
        """Posts the text, and returns what went wrong, if anything."""
        body = msgspec.json.encode({"text": text, "unfurl_links": False, "unfurl_media": False})
        try:
            status = post(self._url, body, _TIMEOUT_SECONDS)
        except HttpError as error:
            return str(error)
        return None if 200 <= status < 300 else f"HTTP {status}"


def _quoted(text: str) -> str:
    """Puts text from a cluster in a code span, where it makes no link, mention or markup."""
    return f"`{one_line(text, _LONGEST_TEXT).translate(_ESCAPES)}`"
