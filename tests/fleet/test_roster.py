from hypothesis import given
from hypothesis import strategies as st

from headcount.fleet.roster import giver, quotas
from headcount.status import WorkerLoad


@given(
    st.lists(st.tuples(st.integers(1, 9), st.integers(0, 9)), min_size=1, max_size=6),
    st.integers(0, 20),
)
def test_dealing_and_giving_up_come_to_rest_at_an_even_load(sizes, free):
    workers = [
        WorkerLoad(f"w{n}", "", most, *[min(held, most)] * 2)
        for n, (most, held) in enumerate(sizes)
    ]
    cameras = free + sum(each.held for each in workers)

    def with_more(more):
        return [w._replace(held=w.held + more(w), movable=w.held + more(w)) for w in workers]

    for _ in range(cameras + 1):
        dealt = quotas(workers, free)
        workers, free = with_more(lambda w, dealt=dealt: dealt[w.id]), free - dealt.total()
        if not (name := giver(workers)):
            break
        workers, free = with_more(lambda w, name=name: -(w.id == name)), free + 1
    assert name is None
    assert sum(each.held for each in workers) == min(cameras, sum(most for most, _ in sizes))
    assert max(each.load() for each in workers) <= min(1, *(each.load(1) for each in workers))
