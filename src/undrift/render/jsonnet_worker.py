"""A script: evaluates the Jsonnet request on standard input, reading only below its folder."""

import contextlib
import json
import os
import resource
import sys
from functools import partial
from pathlib import Path

import _jsonnet

_MOST_MEMORY = 2 << 30


def _import(folders: list[str], importer: str, wanted: str) -> tuple[str, bytes]:
    root = Path.cwd()
    places = [Path(os.path.realpath(root / folder / wanted)) for folder in (importer, *folders)]
    inside = [place for place in places if place.is_relative_to(root)]
    for place in inside:
        if place.is_file():
            return str(place.relative_to(root)), place.read_bytes()
    raise RuntimeError("no such file" if inside == places else "it is outside the repository")


def _main() -> None:
    with contextlib.suppress(ValueError, OSError):  # macOS refuses this limit.
        resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY, _MOST_MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    request = json.load(sys.stdin.buffer)
    try:
        result = _jsonnet.evaluate_file(
            f"./{request['file']}",
            import_callback=partial(_import, request["folders"]),
            **request["variables"],
        )
    except (RuntimeError, ValueError, MemoryError) as error:
        sys.exit(str(error) or "it ran out of memory")
    sys.stdout.buffer.write(f'{{"result": {result}}}'.encode())


if __name__ == "__main__":
    _main()
