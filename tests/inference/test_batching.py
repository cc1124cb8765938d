import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from headcount.inference.batching import Batcher
from headcount.inference.cores import CoreSharing
from tests.rig.waiting import eventually

FOR_EVER_S = 600


def test_a_full_batch_waits_no_longer_and_kinds_do_not_mix():
    batches = []

    def run(items):
        batches.append(sorted(items))
        return [-item for item in items]

    batcher = Batcher(run, 3, FOR_EVER_S, threading.Lock())
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda item: batcher.submit(item % 2, item), range(6)))
    assert results == [0, -1, -2, -3, -4, -5]
    assert sorted(batches) == [[0, 2, 4], [1, 3, 5]]


def test_a_lone_item_runs_once_the_wait_is_over():
    assert Batcher(list, 4, 0.01, threading.Lock()).submit("kind", 7) == 7


def test_under_contention_each_caller_gets_its_own_result_from_a_bounded_batch():
    sizes = []
    batcher = Batcher(lambda items: sizes.append(len(items)) or items, 4, 0.001, threading.Lock())
    with ThreadPoolExecutor(9) as pool:
        results = list(pool.map(lambda item: batcher.submit(item % 2, item), range(500)))
    assert results == list(range(500))
    assert (sum(sizes), max(sizes)) == (500, 4)


def test_a_failure_reaches_every_caller_of_its_batch_and_no_later_one():
    batcher = Batcher(lambda items: [1 / item for item in items], 2, FOR_EVER_S, threading.Lock())
    with ThreadPoolExecutor(2) as pool:
        for call in [pool.submit(batcher.submit, "kind", item) for item in (0, 1)]:
            with pytest.raises(ZeroDivisionError):
                call.result()
        assert list(pool.map(batcher.submit, ["kind"] * 2, (2, 4))) == [0.5, 0.25]


class Named:
    def __init__(self, name):
        self.encode = self.maps = lambda work: work() or name


def test_a_lone_frame_gets_all_cores_and_a_crowd_gets_one_each_for_a_while():
    now_s, held, release = 0, [], threading.Event()
    sharing = CoreSharing(Named("wide"), Named("narrow"), 2, lambda: now_s)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(sharing.encode, lambda: held.append(1) or not release.wait())
        eventually(lambda: held)
        second = sharing.maps(list)
        release.set()
    assert (first.result(), second, sharing.encode(list)) == ("wide", "narrow", "narrow")
    now_s += 3
    assert sharing.encode(list) == "wide"
