"""Decides when a finding is announced: once it has lasted, outside a release, and by the leader."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from undrift.daemon.election import Election
from undrift.daemon.history.store import OpenEpisode
from undrift.daemon.history.tracker import Tracker
from undrift.daemon.notify.notification import Notification, Notifier, listed, phrase
from undrift.daemon.results import Change, Key, Results
from undrift.daemon.view import API_WARNINGS
from undrift.model.clock import Clock
from undrift.model.objects import Notice
from undrift.model.policy import Notifications
from undrift.model.report import SEVERITIES
from undrift.model.scrub.output import scrub_message
from undrift.report.terminal import who
from undrift.scan.results import CheckResult
from undrift.sources.target import Target

# How often `announce_due` is called, here and in the leader.
PERIOD_SECONDS = 0.5


class Announcer:
    """Runs on the thread that records history. Any thread may call `notify`."""

    def __init__(
        self,
        results: Results,
        tracker: Tracker,
        election: Election,
        notifiers: Sequence[Notifier],
        is_deploying: Callable[[Target], bool],
        policy: Notifications,
        clock: Clock,
    ) -> None:
        self._results, self._tracker, self._election = results, tracker, election
        self._notifiers, self._is_deploying = notifiers, is_deploying
        self._delay, self._clock = policy.delay.total_seconds(), clock
        # When each object may be announced, on the monotonic clock.
        self._due: dict[Key, float] = {}
        # The objects whose deprecated API has been announced.
        self._deprecated: set[Key] = set()

    def notify(self, notification: Notification) -> None:
        """Scrubs a notification, and hands it to every notifier."""
        shown = replace(notification, text=scrub_message(notification.text))
        for notifier in self._notifiers:
            notifier.notify(shown)

    def observe(self, change: Change) -> None:
        """Starts or cancels the object's delay. The tracker must have recorded the change."""
        key, result = change.key, change.result
        if result is None:
            self._deprecated.discard(key)
        if result and (self._unannounced(key, result) or self._api_warnings(key, result)):
            self._due.setdefault(key, self._clock.monotonic() + self._delay)
        else:
            self._due.pop(key, None)

    def announce_due(self) -> None:
        """Announces the objects whose delay is over.

        A replica that stands by only marks them as announced, and only once the leader is known
        to have outlived their delay. So what a dead leader never sent is sent by the next.
        """
        election, moment = self._election, self._clock.monotonic()
        sends = election.announces
        horizon = moment if sends else election.other_leader_alive_at - PERIOD_SECONDS
        for key in [key for key, due in self._due.items() if due <= horizon]:
            del self._due[key]
            result = self._results.get(key)
            if result is None:
                continue
            if self._is_deploying(result.target):
                self._due[key] = moment + self._delay
                continue
            for notification in self._take_notifications(key, result):
                if sends:
                    self.notify(notification)

    def _take_notifications(self, key: Key, result: CheckResult) -> list[Notification]:
        """Makes the notifications that are due for the object, and marks them as announced."""
        warnings = self._api_warnings(key, result)
        found = [Notification("DeprecatedAPI", result, text, "low") for text in warnings]
        if warnings:
            self._deprecated.add(key)
        if episodes := self._unannounced(key, result):
            episodes.sort(key=lambda episode: -SEVERITIES.index(episode.severity))
            text = listed([_phrase(episode) for episode in episodes])
            found.append(Notification("Drifted", result, text, episodes[0].severity))
        for episode in episodes:
            self._tracker.mark_announced(key, episode)
        return found

    def _unannounced(self, key: Key, result: CheckResult) -> list[OpenEpisode]:
        if result.report.severity is None:
            return []
        held = {finding.id for finding in result.report.findings if finding.held_until}
        episodes = self._tracker.open_episodes(key).values()
        return [e for e in episodes if not e.announced and e.finding not in held]

    def _api_warnings(self, key: Key, result: CheckResult) -> list[str]:
        warnings = () if key in self._deprecated else result.report.warnings
        return [_describe(result, warning) for warning in warnings if warning.type in API_WARNINGS]


def _phrase(episode: OpenEpisode) -> str:
    author = episode.author
    text = phrase(
        episode.type, episode.path, who(episode.manager, author.user, author.impersonated)
    )
    return f"{text} at {author.changed_at}" if author.user and author.changed_at else text


def _describe(result: CheckResult, warning: Notice) -> str:
    """Describes an API warning without quoting the server, whose text could hold anything."""
    if warning.type != "deprecated-api":
        return warning.message
    way_out = f": use {warning.replacement}" if warning.replacement else ""
    return f"{result.report.api_version} {result.ref.kind} is deprecated{way_out}"
