"""Whether a HelmRelease asks for more than Flux has released."""

import re
from collections.abc import Iterator, Sequence

from undrift.model.errors import RenderError
from undrift.model.objects import Object, Ref
from undrift.model.paths import Path, is_within, scalars, value_at
from undrift.model.values import merged, values_in
from undrift.sources.flux.objects import HelmRelease, Release
from undrift.sources.flux.reader import Reader, data_of


def require_released_values(
    app: HelmRelease, made: Release, config: Object, reader: Reader
) -> None:
    """Raises if the HelmRelease asks for something that Flux has not yet tried to release.

    `config` has the values of the revision `made`. A failed attempt counts as a broken commit.
    """
    status = app.status
    seen = max(status.observed_generation, status.last_attempted_generation)
    is_waiting = status.condition("Ready").status in ("False", "Unknown")
    is_last = status.last_attempted_config_digest in ("", made.config_digest)
    if (is_waiting and seen < app.metadata.generation) or (
        is_last and _has_other_values(app, config, reader)
    ):
        raise RenderError(
            f"Flux has not released its latest spec or values: first reconcile {app.ref.name}"
        )


def _has_other_values(app: HelmRelease, config: Object, reader: Reader) -> bool:
    """Whether its values now differ from `config`, apart from those that `targetPath` sets."""
    references = app.spec.values_from
    targets = [_plain_start(each.target_path) for each in references if each.target_path]
    values: Object = {}
    for each in (each for each in references if not each.target_path):
        holder = reader.if_allowed(Ref("", each.kind, app.metadata.namespace, each.name))
        text = data_of(holder).get(each.values_key) if holder else None
        if text is None:
            # What that layer held is not known, but the inline values win over it.
            return any(value_at(config, at) != new for at, new in _leaves(app.spec.values, targets))
        values = merged(values, values_in(text, each.name))
    return dict(_leaves(merged(values, app.spec.values), targets)) != dict(_leaves(config, targets))


def _plain_start(target: str) -> Path:
    """The keys of a `targetPath`, up to its first index or escaped character."""
    return tuple(filter(None, re.sub(r"[^.]*\\.*|\[.*", "", target).split(".")))


def _leaves(values: Object, skipped: Sequence[Path]) -> Iterator[tuple[Path, object]]:
    for path, value in scalars(values):
        if value is not None and not any(is_within(path, each) for each in skipped):
            yield path, value
