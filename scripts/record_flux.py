"""Runs each history beside real Flux, and saves what it left for the ordinary tests.

Usage: python -m scripts.record_flux [NAME ...]
"""

import sys
import tempfile
from pathlib import Path

from tests.flux.driver import Fleet
from tests.flux.histories import HISTORIES
from tests.flux.servers import missing_programs, running_flux
from tests.support.plane import control_plane
from tests.support.repos import serving
from tests.support.tools import put_tools_on_path


def main(names):
    if problem := missing_programs():
        sys.exit(problem)
    put_tools_on_path()
    with control_plane() as plane, running_flux(plane):
        for history in HISTORIES:
            if names and history.__name__ not in names:
                continue
            with tempfile.TemporaryDirectory() as folder, serving(Path(folder, "served")) as server:
                fleet = Fleet(plane, history.__name__, Path(folder), server)
                history(fleet)
                fleet.save()
            print(f"recorded {history.__name__}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
