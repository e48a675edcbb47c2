import threading

from tests.support.clock import FakeClock
from undrift.daemon.workqueue import WorkQueue
from undrift.model.clock import SYSTEM_CLOCK


def drain(queue):
    keys = []
    while (key := queue.get(block=False)) is not None:
        keys.append(key)
        queue.done(key)
    return keys


def test_a_key_waits_once_and_keeps_its_place():
    queue = WorkQueue(FakeClock())
    queue.add_all("abab")
    queue.add("a")
    assert not queue.idle
    assert drain(queue) == ["a", "b"]
    assert queue.idle


def test_a_key_added_while_it_is_processed_comes_again_but_not_to_a_second_worker():
    queue = WorkQueue(FakeClock())
    queue.add("a")
    assert queue.get() == "a"
    queue.add_all("aa")
    assert queue.get(block=False) is None
    assert not queue.idle
    queue.done("a")
    assert drain(queue) == ["a"]


def test_only_the_earliest_delay_of_a_key_counts():
    clock = FakeClock()
    queue = WorkQueue(clock)
    for key, seconds in [("a", 10), ("a", 3), ("a", 5), ("b", 4)]:
        queue.add_after(key, seconds)
    assert queue.idle
    seen = []
    for second in range(12):
        seen += [(second, key) for key in drain(queue)]
        clock.advance(1)
    assert seen == [(3, "a"), (4, "b")]


def test_a_blocked_worker_wakes_for_a_delayed_key_and_for_the_shutdown():
    queue, seen, woke = WorkQueue(SYSTEM_CLOCK), [], threading.Event()

    def work():
        for key in queue:
            seen.append(key)
            woke.set()

    queue.add_after("never", 1e12)
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    queue.add_after("soon", 0.01)
    assert woke.wait(30)
    queue.shut_down()
    worker.join(30)
    assert (seen, worker.is_alive()) == (["soon"], False)
