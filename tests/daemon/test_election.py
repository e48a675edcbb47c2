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


def leaders(*elections):
    for election in elections * 2:
        election.try_acquire_or_renew()
    return [election.leads for election in elections]


@pytest.fixture
def candidate(space, cluster, clock):
    return lambda name, scope: Election(lambda: cluster, space.namespace, "job", name, clock, scope)


@pytest.mark.parametrize("first", [0, 2])
def test_daemons_that_differ_only_in_their_namespace_each_have_a_leader(candidate, clock, first):
    scopes = ["shop", "bank", None]
    scopes = (scopes[first:] + scopes[:first]) * 2
    daemons = [candidate(f"daemon-{n}", scope) for n, scope in enumerate(scopes)]
    for _ in range(3):
        assert leaders(*daemons) == [True] * 3 + [False] * 3
        clock.advance(8)


def test_an_older_release_and_a_scoped_daemon_never_both_lead(space, candidate, clock):
    def older_release_sets_holder(holder):
        """As undrift 0.1 writes: it changes the spec, and keeps the metadata."""
        time = clock.now().strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        space.patch("lease/job", {"spec": {"holderIdentity": holder, "renewTime": time}})

    new = candidate("new", "shop")
    assert leaders(new) == [True]
    before = space.get("lease/job")["spec"]
    clock.advance(8)
    assert leaders(new) == [True]
    after = space.get("lease/job")["spec"]
    assert after["holderIdentity"]
    assert after["renewTime"] > before["renewTime"]

    for _ in range(3):
        clock.advance(8)
        older_release_sets_holder("old")
        assert leaders(new) == [False]
    older_release_sets_holder("")
    assert leaders(new) == [True]
