"""Plays the tests' histories beside real Argo CD, and saves the state that each leaves.

Run `python -m scripts.record_argocd [HISTORY...]` with `argocd` on PATH.
"""

import sys
import tempfile
from pathlib import Path

from tests.argocd import recordings, servers
from tests.argocd.driver import Driver
from tests.argocd.histories import HISTORIES
from tests.support.plane import control_plane
from tests.support.repos import serving
from tests.support.samples import shared_crds
from tests.support.space import Space


def main() -> None:
    names = sys.argv[1:] or list(HISTORIES)
    if unknown := [name for name in names if name not in HISTORIES]:
        sys.exit(f"tests/argocd/histories.py has no {', '.join(unknown)}")
    servers.enter_private_network()
    with tempfile.TemporaryDirectory() as scratch, control_plane() as plane:
        plane.install_crds(shared_crds())
        with servers.running(plane) as argocd, serving(Path(scratch, "served")) as server:
            for index, name in enumerate(names):
                space = Space(plane, f"recorded-{index}", Path(scratch, name))
                plane.kubectl("create", "namespace", space.namespace)
                app = Driver(argocd, space, server.repository(name))
                HISTORIES[name].play(app)
                recordings.save(name, app)
                print(name, flush=True)


if __name__ == "__main__":
    main()
