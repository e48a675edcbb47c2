"""Runs the practice cluster until it is interrupted. `make practice` calls this."""

import argparse
import contextlib
import shlex
import signal

from tests.manual.fleet import practice_cluster
from tests.manual.starts import STARTS
from tests.support.tools import put_tools_on_path

parser = argparse.ArgumentParser(prog="python -m tests.manual", description=__doc__)
parser.add_argument("guide", choices=STARTS)
guide = parser.parse_args().guide

for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(ending, signal.default_int_handler)
print("Starting the practice cluster. The first start downloads Kubernetes.", flush=True)
put_tools_on_path()
with contextlib.suppress(KeyboardInterrupt), practice_cluster() as fleet:
    STARTS[guide](fleet)
    lines = [f"export {name}={shlex.quote(value)}" for name, value in fleet.exports.items()]
    script = fleet.folder / "activate"
    script.write_text("\n".join([*lines, f"cd {shlex.quote(str(fleet.clone))}", ""]))
    print(
        f"It is ready for docs/guides/{guide}.md. In another terminal, run:\n\n"
        f"    . {shlex.quote(str(script))}\n\n"
        f"That exports KUBECONFIG={fleet.exports['KUBECONFIG']}, puts undrift and kubectl\n"
        "on PATH, and enters a clone of the apps' repository. Ctrl-C here deletes it all.",
        flush=True,
    )
    signal.pause()
