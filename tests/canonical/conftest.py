import msgspec
import pytest

from scripts.derive_tables.decoder import decoder
from scripts.derive_tables.served import served_schema
from tests.support.plane import control_plane
from undrift.compare.schema import BuiltinKind


@pytest.fixture(scope="package")
def server(_tools):
    """An API server of its own, which also shows how it decoded an object that it rejects."""
    with control_plane("decoder", controllers=False) as plane, decoder(plane) as running:
        yield running


@pytest.fixture(scope="package")
def served(server):
    return served_schema(server.api)


@pytest.fixture(scope="package")
def kinds(served):
    """The server's built-in kinds, by `apiVersion/kind`."""
    found = msgspec.convert(served["resources"], list[BuiltinKind])
    return {f"{kind.api_version}/{kind.kind}": kind for kind in found}
