from headcount.outputs.feed import MemoryFeed
from headcount.store.protocols import Entry


def test_a_late_poller_learns_how_many_it_missed():
    feed = MemoryFeed(0)
    assert feed.after(None) == ([], -1, 0)
    for frame in range(400):
        feed.append(Entry(frame, "{}"))
    entries, following, missed = feed.after(9)
    assert (entries[0].frame, len(entries), following, missed) == (100, 300, 399, 90)
    assert feed.after(399) == ([], 399, 0)


def test_frames_from_before_a_restart_count_as_missed():
    feed = MemoryFeed(50)
    feed.append(Entry(50, "{}"))
    assert feed.after(44) == ([Entry(50, "{}")], 50, 5)
