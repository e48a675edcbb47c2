"""Installed as a stranger would install it, away from the checkout."""

import subprocess
import sys

import pytest

from tests.support.samples import config_map
from tests.support.tools import ROOT

pytestmark = pytest.mark.package


def run(*command, exits=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == exits, done.stdout + done.stderr
    return done.stdout + done.stderr


def wheel(folder):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT)
    return str(next(folder.glob("*.whl")))


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_install_runs_demo_and_diff(space, origin):
    venv = space.folder / "venv"
    requirement = wheel(space.folder) if origin == "wheel" else f"git+{ROOT.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    install = [sys.executable, "-m", "pip", "--python", venv / "bin/python", "install"]
    run(*install, requirement)
    space.deploy(config_map())
    space.kubectl("label", "configmap/flags", "x=y")
    flags = ["-f", "git.yaml", "-n", space.namespace, "--kubeconfig", space.plane.reader]

    def undrift(*args, exits=0, program="undrift"):
        return run(venv / "bin" / program, *args, exits=exits, cwd=space.folder)

    assert "image-janitor" in undrift("demo")
    assert "kubectl-label" in undrift("diff", *flags, exits=1)
    assert "kubectl undrift diff" in undrift("diff", "--help", program="kubectl-undrift")
    assert "server" in undrift("watch", *flags, exits=2)
