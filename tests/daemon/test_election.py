"""The Lease's timing, on the real API server and a clock that the test moves."""

import pytest

from tests.support.clock import FakeClock
from undrift.daemon.election import Election


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def replicas(space, cluster, clock):
    made = [Election(lambda: cluster, space.namespace, "lease", name, clock) for name in "ab"]
    for replica in made:
        replica.try_acquire_or_renew()
    assert [replica.leads for replica in made] == [True, False]
    return made


def test_a_leader_that_cannot_renew_stops_well_before_the_next_begins(replicas, clock):
    leaders = []
    for _ in range(16):
        clock.advance(1)
        replicas[1].try_acquire_or_renew()
        leaders.append("".join(n for n, r in zip("ab", replicas, strict=True) if r.leads) or "-")
    assert "".join(leaders) == "aaaaaaaaa-----bb"


def test_a_leader_that_renews_stays_and_one_that_releases_causes_no_wait(replicas, clock):
    leader, other = replicas
    for _ in range(4):
        clock.advance(8)
        leader.try_acquire_or_renew()
        other.try_acquire_or_renew()
        assert (leader.leads, other.leads) == (True, False)
    assert other.other_leader_alive_at == 24
    leader.release()
    other.try_acquire_or_renew()
    assert (leader.leads, other.leads) == (False, True)
