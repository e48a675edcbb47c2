import pytest

from tests.flux.servers import crds, missing_programs, running_flux
from tests.support.plane import control_plane


@pytest.fixture(scope="session")
def plane_without_flux(plane):
    """The shared control plane with Flux's kinds, and no controller for them."""
    plane.install_crds(crds())
    return plane


@pytest.fixture(scope="session")
def plane_with_flux(_tools):
    if problem := missing_programs():
        pytest.exit(problem, returncode=2)
    with control_plane() as plane, running_flux(plane):
        yield plane
