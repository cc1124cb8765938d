import av
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from headcount.ingest.sampling import Sampler, Timeline, without_strays


def kept(times_s, fps=5, delay_s=0):
    sampler = Sampler(fps, delay_s)
    return [time_s for time_s in times_s if sampler.keep(time_s)]


def test_25_fps_gives_every_fifth_frame():
    assert kept([n / 25 for n in range(100)]) == [n / 25 for n in range(0, 100, 5)]


def test_a_delay_keeps_the_first_frame_and_shifts_the_others():
    assert kept([n / 25 for n in range(20)], delay_s=0.08) == [0, 7 / 25, 12 / 25, 17 / 25]


@given(st.floats(0, 0.2), st.integers(0, 99))
def test_a_delay_costs_a_source_of_the_same_rate_one_frame_at_most(delay_s, seed):
    times_s = np.arange(60) / 5 + np.random.default_rng(seed).uniform(-0.02, 0.02, 60)
    assert len(kept(times_s, delay_s=delay_s)) >= 59


@given(st.floats(5, 120))
@example(5.01)
@example(6.0)
def test_any_faster_source_gives_five_a_second(rate):
    assert len(kept(np.arange(0, 20, 1 / rate))) == pytest.approx(100, abs=1)


@given(st.floats(0.2, 5), st.integers(0, 99))
def test_a_slower_source_keeps_every_frame_despite_jitter(rate, seed):
    times_s = np.arange(60) / rate + np.random.default_rng(seed).uniform(-0.02, 0.02, 60)
    assert kept(times_s) == list(times_s)


@given(st.lists(st.floats(0, 2), max_size=200))
def test_a_pause_is_not_made_up_for_by_a_burst(steps_s):
    times_s = kept(np.cumsum(steps_s))
    assert all(later - earlier > 0.79 for earlier, later in zip(times_s, times_s[5:], strict=False))


def test_fps_0_keeps_all():
    assert kept([0, 0, 0.001, 0.001, 5], fps=0) == [0, 0, 0.001, 0.001, 5]


@pytest.mark.parametrize("jump_s", [-60, 60, 2**32 / 90_000, -(2**32) / 90_000])
def test_a_streams_clock_jump_is_bridged_by_arrival_time(jump_s):
    timeline = Timeline()
    placed = [timeline.place(500 + n / 25 + jump_s * (n >= 10), n / 25) for n in range(20)]
    assert placed == pytest.approx([n / 25 for n in range(20)])


def test_a_file_keeps_its_pauses_and_bridges_a_restart_of_its_clock():
    timeline = Timeline(0.1)
    placed = [timeline.place(stamp) for stamp in (7, 7.1, 37.1, 0, 0.1, None, None)]
    assert placed == pytest.approx([0, 0.1, 30.1, 30.2, 30.3, 30.4, 30.5])


@given(st.lists(st.none() | st.floats(-1e6, 1e6)))
def test_time_never_goes_back(stamps):
    timeline = Timeline()
    placed = [timeline.place(stamp) for stamp in stamps]
    assert placed == sorted(placed)


def restamped(stamps_s):
    timeline = Timeline(0.1)
    return [timeline.place(stamp_s) for _, stamp_s in without_strays(enumerate(stamps_s))]


@given(st.integers(0, 29), st.integers(1, 3), st.sampled_from([-90_000, -700, 700, 10_800]))
def test_stray_stamps_in_a_file_leave_the_times_of_the_clean_one(first, count, off_s):
    clean_s = np.arange(30) / 10
    stamps_s = 20_000 + clean_s
    stamps_s[first : first + (count if 0 < first < 27 else 1)] += off_s
    assert restamped(stamps_s.tolist()) == pytest.approx(clean_s, abs=1e-6)


@pytest.mark.parametrize(
    "stamps_s", [[0, 0.1, 9000, 9000.1, 9000.2], [0, 900, 1800, 2700], [0, 4, 4.1, 8, 12, 40]]
)
def test_true_pauses_and_a_time_lapse_keep_their_times(stamps_s):
    assert restamped(stamps_s) == pytest.approx(stamps_s)


def test_a_file_that_breaks_off_loses_no_frame_that_was_read_ahead():
    def broken():
        yield from enumerate([0, 0.1, 50, 50.1])
        raise av.error.InvalidDataError(1, "cut short")

    given_out = []
    with pytest.raises(av.FFmpegError):
        given_out.extend(without_strays(broken()))
    assert len(given_out) == 4
