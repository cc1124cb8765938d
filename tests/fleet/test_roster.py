from hypothesis import given
from hypothesis import strategies as st

from headcount.fleet.roster import giver, quotas
from headcount.status import WorkerLoad

SIZES = st.tuples(st.integers(1, 9), st.integers(0, 9), st.integers(0, 8))


def at_rest(workers, free):
    def with_more(more):
        return [w._replace(held=w.held + more(w), movable=w.held + more(w)) for w in workers]

    for _ in range(free + sum(each.held for each in workers) + 1):
        dealt = quotas(workers, free)
        workers, free = with_more(lambda w, dealt=dealt: dealt[w.id]), free - dealt.total()
        if not (name := giver(workers)):
            break
        workers, free = with_more(lambda w, name=name: -(w.id == name)), free + 1
    assert name is None
    return workers


@given(st.lists(SIZES, min_size=1, max_size=6), st.integers(0, 20))
def test_dealing_and_giving_up_come_to_rest_at_an_even_load(sizes, free):
    workers = [
        WorkerLoad(f"w{n}", "", most, *[min(held, most)] * 2, most)
        for n, (most, held, _) in enumerate(sizes)
    ]
    cameras, workers = free + sum(each.held for each in workers), at_rest(workers, free)
    assert sum(each.held for each in workers) == min(cameras, sum(most for most, *_ in sizes))
    assert max(each.load() for each in workers) <= min(1, *(each.load(1) for each in workers))


@given(st.lists(SIZES, min_size=1, max_size=6), st.integers(0, 20))
def test_a_worker_stays_over_its_limit_only_if_nobody_has_room_and_drops_none(sizes, free):
    before = [
        WorkerLoad(f"w{n}", "", most, *[min(held, most)] * 2, max(most - fewer, 1))
        for n, (most, held, fewer) in enumerate(sizes)
    ]
    after = at_rest(before, free)
    assert min(each.room for each in after) >= 0 or max(each.room for each in after) <= 0
    assert all(new.held <= max(old.held, old.limit) for old, new in zip(before, after, strict=True))
    assert sum(each.held for each in after) >= sum(each.held for each in before)
