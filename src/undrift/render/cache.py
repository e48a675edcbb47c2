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
    """A `Rendered` as the cache holds it."""

    objects: list[tuple[dict[str, object], Origin, tuple[Notice, ...], list[list[str | int]]]]
    unnamed: tuple[Ref, ...]
    skipped: tuple[str, ...]
    notes: tuple[str, ...]
    caveats: tuple[str, ...]
    # Stands for the helm and the capabilities, if helm ran.
    helm: str | None


class RenderCache:
    """Caches renders by their inputs. It is thread-safe.

    It looks at the installed programs once, so make a new one to see an upgrade.
    """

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
        """Returns the cached render of `inputs`, or else calls `render`.

        A fresh fetcher skips the cache. `inputs` must hold all that `render` depends on, except
        what it fetches with `Fetcher.follow`.
        """
        key, helm = self._key("objects", inputs), key_of(self._helm, capabilities)
        if cached := _decoded(self._recall(key, fetcher), helm):
            return cached
        fetcher.pins.clear()
        rendered = render()
        rendered = replace(rendered, caveats=(*_moving(fetcher.pins), *rendered.caveats))
        if rendered.repeatable:
            self._keep(key, fetcher, _encoded(rendered, helm))
        return rendered

    def output(self, inputs: object, fetcher: Fetcher, build: Callable[[], bytes]) -> bytes:
        """Like `get`, for what kustomize printed when it ran no helm."""
        key = self._key("output", inputs)
        if (kept := self._recall(key, fetcher)) is None:
            fetcher.pins.clear()
            self._keep(key, fetcher, kept := build())
        return kept

    def _key(self, form: str, inputs: object) -> str:
        return key_of(VERSION, form, self._programs, inputs)

    def _keep(self, key: str, fetcher: Fetcher, data: bytes) -> None:
        """Stores a line of pins and then `data`, unless an address in the pins holds a login."""
        if not any(pin.remote.url().login for pin in fetcher.pins):
            self._cache.put(key, msgspec.json.encode(fetcher.pins) + b"\n" + data)

    def _recall(self, key: str, fetcher: Fetcher) -> bytes | None:
        if fetcher.fresh:
            return None
        head, _, data = (self._cache.get(key) or b"").partition(b"\n")
        try:
            pins = msgspec.json.decode(head, type=list[Pin])
        except msgspec.DecodeError:
            return None
        return data if all(fetcher.resolve(pin.remote) == pin for pin in pins) else None


def _encoded(rendered: Rendered, helm: str) -> bytes:
    entry = {
        "objects": [(d.manifest, d.origin, d.warnings, d.volatile) for d in rendered.objects],
        "unnamed": rendered.unnamed,
        "skipped": rendered.skipped,
        "notes": rendered.notes,
        "caveats": rendered.caveats,
        "helm": helm if rendered.used_helm else None,
    }
    return msgspec.json.encode(entry)


def _decoded(data: bytes | None, helm: str) -> Rendered | None:
    try:
        entry = msgspec.json.decode(data or b"", type=_Entry)
    except msgspec.DecodeError:
        return None
    if entry.helm not in (None, helm):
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
    """Gives a caveat for each remote base, dependency or file that is not pinned to a version."""
    remotes = (pin.remote for pin in pins if pin.remote.revision != pin.version)
    names = (remote.chart or remote.url().without_query for remote in remotes)
    return [
        f"{name} is not pinned, and may have moved since it was deployed"
        for name in dict.fromkeys(names)
    ]
