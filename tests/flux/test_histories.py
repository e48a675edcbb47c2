import pytest

from tests.flux import checks
from tests.flux.driver import Fleet
from tests.flux.histories import HISTORIES

each_history = pytest.mark.parametrize("history", HISTORIES, ids=lambda each: each.__name__)


@each_history
def test_from_what_flux_recorded(history, plane_without_flux, server, tmp_path):
    fleet = Fleet(plane_without_flux, history.__name__, tmp_path, server)
    fleet.restore()
    getattr(checks, history.__name__)(fleet)


@pytest.mark.flux
@each_history
def test_beside_real_flux(history, plane_with_flux, server, tmp_path):
    fleet = Fleet(plane_with_flux, history.__name__, tmp_path, server)
    history(fleet)
    getattr(checks, history.__name__)(fleet)
