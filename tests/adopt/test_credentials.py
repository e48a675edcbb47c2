"""What a preview masks is never written to Git, nor to a baseline."""

import msgspec
import pytest

from tests.adopt.support import config_map, deployment, planned, reasons, request_for, variables
from tests.support.repos import write_files
from undrift.model.scrub.output import scrubbed
from undrift.scan.scanning import scanning

SETTINGS = "level: {}\npassword: {}\n"


def request(folder, desired, live):
    write_files(folder, {"git.yaml": [desired]})
    return request_for(folder, [live], files=(str(folder / "git.yaml"),))


@pytest.mark.parametrize(
    ("desired", "live"),
    [
        (deployment(), deployment(env=variables(DB_PASSWORD="qz7"))),
        (deployment(env=variables(TOKEN="old")), deployment(env=variables(TOKEN="qz7"))),
        (deployment(args=["-v"]), deployment(args=["-v", "--api-key", "qz7"])),
        (config_map(url="db"), config_map(url="postgres://shop:qz7@db/shop")),
        (config_map(f=SETTINGS.format(1, "old")), config_map(f=SETTINGS.format(1, "qz7"))),
    ],
)
def test_a_masked_credential_is_refused(tmp_path, desired, live):
    asked = request(tmp_path, desired, live)
    plan = planned(asked)
    assert (plan.edits, plan.exit_code) == ((), 2)
    assert "credential" in reasons(plan)
    with scanning(asked) as scan:
        assert b"qz7" not in msgspec.json.encode([plan.refused, scrubbed(scan.report)])


@pytest.mark.parametrize(
    ("desired", "live"),
    [
        (config_map(f=SETTINGS.format(1, "qz7")), config_map(f=SETTINGS.format(2, "qz7"))),
        (deployment(env=variables(DB_PASSWORD="qz7")), deployment()),
        (deployment(), deployment(env=variables(DB_PASSWORD="$(FROM_VAULT)"))),
    ],
)
def test_an_edit_that_brings_no_new_credential_is_adopted(tmp_path, desired, live):
    plan = planned(request(tmp_path, desired, live))
    assert (len(plan.edits), plan.refused) == (1, ())
