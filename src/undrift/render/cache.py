"""Keeps renders between runs, for as long as nothing that they used has moved."""

from collections.abc import Callable, Iterable

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from undrift.fetch.cache import Cache, key_of
from undrift.fetch.fetcher import Fetcher, Pin
from undrift.model.objects import Desired, Notice, Origin, Ref
from undrift.model.version import VERSION
from undrift.render.programs import HelmFinder, fingerprint
from undrift.render.result import Capabilities, Rendered


class _Entry(Struct, frozen=True):
    """A render, and the inputs that only came to light while it ran."""

    objects: list[tuple[dict[str, object], Origin, tuple[Notice, ...], list[list[str | int]]]]
    unnamed: tuple[Ref, ...]
    skipped: tuple[str, ...]
    notes: tuple[str, ...]
    caveats: tuple[str, ...]
    pins: list[Pin]
    # Stands for the helm and the capabilities, if helm ran.
    helm: str | None


class RenderCache:
    """Thread-safe. It looks at the installed programs once: make a new one to see an upgrade."""

    def __init__(self, cache: Cache, helm: HelmFinder) -> None:
        self._cache, self._helm = cache, helm.fingerprint()
        self._programs = [fingerprint(program) for program in ("kustomize", "kubectl")]

    def get(
        self,
        inputs: object,
        capabilities: Capabilities,
        fetcher: Fetcher,
        render: Callable[[], Rendered],
    ) -> Rendered:
        """The kept render of `inputs`, or else a new one. A fresh fetcher always gets a new one.

        `inputs` holds all that `render` depends on, but for what it fetches by `Fetcher.follow`.
        """
        key, helm = key_of(VERSION, self._programs, inputs), key_of(self._helm, capabilities)
        if not fetcher.fresh and (cached := self._recall(key, helm, fetcher)):
            return cached
        fetcher.pins.clear()
        rendered = render()
        rendered = replace(rendered, caveats=(*_moving(fetcher.pins), *rendered.caveats))
        if rendered.repeatable and not any(pin.remote.url().login for pin in fetcher.pins):
            entry = {
                "objects": [
                    (d.manifest, d.origin, d.warnings, d.volatile) for d in rendered.objects
                ],
                "unnamed": rendered.unnamed,
                "skipped": rendered.skipped,
                "notes": rendered.notes,
                "caveats": rendered.caveats,
                "pins": fetcher.pins,
                "helm": helm if rendered.used_helm else None,
            }
            self._cache.put(key, msgspec.json.encode(entry))
        return rendered

    def _recall(self, key: str, helm: str, fetcher: Fetcher) -> Rendered | None:
        try:
            entry = msgspec.json.decode(self._cache.get(key) or b"", type=_Entry)
        except msgspec.DecodeError:
            return None
        if entry.helm not in (None, helm):
            return None
        if any(fetcher.resolve(pin.remote) != pin for pin in entry.pins):
            return None
        objects = (
            Desired(manifest, origin, warnings, tuple(map(tuple, volatile)))
            for manifest, origin, warnings, volatile in entry.objects
        )
        return Rendered(
            tuple(objects),
            entry.unnamed,
            entry.skipped,
            used_helm=entry.helm is not None,
            notes=entry.notes,
            caveats=entry.caveats,
        )


def _moving(pins: Iterable[Pin]) -> list[str]:
    """A caveat for each remote base, dependency or file that no version holds still."""
    remotes = (pin.remote for pin in pins if pin.remote.revision != pin.version)
    names = (remote.chart or remote.url().text.partition("?")[0] for remote in remotes)
    return [
        f"{name} is not pinned, and may have moved since it was deployed"
        for name in dict.fromkeys(names)
    ]
