"""The episodes that a result has, with the digests that later show which side has changed."""

import hashlib
import os
from collections.abc import Iterator
from datetime import datetime

import msgspec

from undrift.compare.findings import Drift
from undrift.compare.severity import object_severity
from undrift.daemon.history.store import OpenEpisode
from undrift.model.history import EpisodeHold
from undrift.model.paths import ABSENT, Path, value_at
from undrift.model.report import MASK
from undrift.model.scrub.output import scrubbed
from undrift.scan.attribution.change import Author
from undrift.scan.holds import Holds
from undrift.scan.results import CheckResult, Orphaned

# Lives only in memory, so that no stored digest lets anyone test a guess at a Secret.
_SALT = os.urandom(16)


def episodes_in(result: CheckResult, began: datetime) -> Iterator[tuple[Path, OpenEpisode]]:
    """Yields an episode for each finding. A Missing or Orphaned object counts as one."""
    app, origin = result.target.report, result.report.origin
    project = app.project if app else None
    revision = (app.revision if app else None) or (origin.revision if origin else None)
    if result.report.status in ("Missing", "Orphaned"):
        whole, severity = result.report.status.lower(), object_severity(result.ref)
        held = (
            isinstance(result, Orphaned) and isinstance(result.holds, Holds) and result.holds.active
        )
        episode = OpenEpisode(
            finding=whole,
            path="",
            type=whole,
            severity=severity,
            began=began,
            project=project,
            revision=revision,
            hold=EpisodeHold(held[0].until, held[0].reason, held[0].by) if held else None,
        )
        yield (), episode
    for f, drift in zip(result.report.findings, result.drifts, strict=True):
        path = drift.difference.path
        episode = OpenEpisode(
            finding=f.id,
            path=f.path,
            type=f.type,
            severity=f.severity,
            manager=f.manager,
            author=Author(user=f.user, impersonated=f.impersonated, changed_at=f.changed_at),
            live_digest=live_digest(result, drift),
            project=project,
            revision=revision,
            hold=EpisodeHold(f.held_until, scrubbed(f.held_reason or ""), f.held_by)
            if f.held_until
            else None,
            began=began,
            desired_digest="" if result.ref.is_secret else desired_digest(result, path),
        )
        yield path, episode


def live_digest(result: CheckResult, drift: Drift) -> str:
    """Hashes the masked live value. Behind a mask, any later write counts as a change."""
    finding = drift.finding
    value = msgspec.json.encode(scrubbed(finding.live), order="sorted")
    time = finding.time if MASK.encode() in value else None
    owner = msgspec.json.encode([result.live and result.live.uid, finding.manager, time])
    return hashlib.blake2b(owner + value, digest_size=8).hexdigest()


def desired_digest(result: CheckResult, path: Path) -> str:
    """Hashes the desired value at `path`, to tell later whether Git changed."""
    if result.resolved is None:
        return ""
    manifest, secret = result.resolved.source.manifest, result.ref.is_secret
    value = value_at(manifest, path)
    if secret and value is ABSENT:
        value = value_at(manifest, ("stringData", *path[1:]))
    text = b"" if value is ABSENT else msgspec.json.encode(value, order="sorted")
    return hashlib.blake2b(text, digest_size=8, key=_SALT if secret else b"").hexdigest()
