"""A reader knows how late it is, skips ahead, and decodes no more than it must."""

import time
from functools import partial
from types import SimpleNamespace

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount.ingest import camera_reader, decoding
from headcount.ingest.camera_reader import CameraReader
from headcount.ingest.decoding import VideoTrack
from headcount.ingest.frames import Decoded
from headcount.ingest.sampling import Sampler
from headcount.ingest.skipping import PacketSkipper
from headcount.settings.camera import CameraSettings
from tests.rig import media, stream_faults
from tests.rig.scripted import ScriptedCamera
from tests.rig.waiting import eventually


def simulate(*, decode_s=0.002, sent_s=None, stamp_s=None, key_every=25, within_s=0, seconds=30):
    """Read 25 frames a second. Give, for those decoded, their true and their claimed age."""
    missed, now_s, frames, sampler = [], 0.0, [], Sampler(5)
    skipping = PacketSkipper(Sampler(5), lambda: missed.append(1), lambda: within_s)
    for number in range(25 * seconds):
        at_s = number / 25
        stamp, came_s = (stamp_s or float)(at_s), (sent_s or float)(at_s)
        read_s = max(came_s - now_s, 0.0001)
        now_s += read_s
        if not skipping.passes_over(stamp, now_s, read_s, key=number % key_every == 0):
            now_s += decode_s
            frames.append((number, now_s - came_s, now_s - skipping.backlog.arrival_s(stamp)))
    numbers, ages_s, claimed_s = np.array(frames).T
    kept = sum(map(sampler.keep, numbers / 25))
    return SimpleNamespace(
        numbers=numbers, ages_s=ages_s, claimed_s=claimed_s, missed=len(missed), kept=kept
    )


@pytest.mark.parametrize(("decode_s", "key_every"), [(0.06, 25), (0.2, 50), (0.06, 1), (0.06, 250)])
def test_slow_decoding_gives_true_ages_and_skips_ahead(decode_s, key_every):
    read = simulate(decode_s=decode_s, key_every=key_every)
    assert read.claimed_s == pytest.approx(read.ages_s, abs=0.05)
    assert read.ages_s.max() < 2.2
    assert read.numbers[-1] > 750 - 25 - key_every
    assert read.kept + read.missed == pytest.approx(150, rel=0.1)


def test_a_burst_after_a_stall_has_its_true_age_and_is_decoded_whole():
    read = simulate(sent_s=lambda at_s: 17 if 10 < at_s < 17 else at_s)
    assert read.claimed_s.max() == pytest.approx(7, abs=0.1)
    assert (read.missed, read.claimed_s[-1] < 0.01) == (0, True)


@pytest.mark.parametrize(
    "camera",
    [
        *({"stamp_s": clock} for clock in stream_faults.CLOCKS.values()),
        {"stamp_s": lambda at_s: None},
        {"stamp_s": lambda at_s: at_s * 0.6},
        {"stamp_s": lambda at_s: at_s * 2},
        {"stamp_s": lambda at_s: at_s + (0.08, -0.04, -0.04)[round(at_s * 25) % 3]},
        {"sent_s": lambda at_s: at_s * 50},
        {"sent_s": lambda at_s: at_s + 3 * (at_s > 10)},
        {"sent_s": lambda at_s: at_s // 0.5 * 0.5},
    ],
    ids=[*stream_faults.CLOCKS, "none", "slow", "fast", "reordered", "rare", "paused", "bursts"],
)
def test_a_cameras_odd_clock_is_not_taken_for_a_backlog(camera):
    read = simulate(**camera)
    assert (len(read.numbers), read.missed) == (750, 0)
    assert np.median(read.claimed_s) < 0.5


def rested(*, pace=1, ahead_s=0):
    """Give the ages of the kept frames of a reader that rests, and how often it had to wait."""
    clock, sampler, ages_s = SimpleNamespace(now_s=0.0, waits=0), Sampler(5), []

    def wait(length_s):
        clock.now_s += max(length_s, 0)
        clock.waits += length_s > 0

    skipping, done_s = PacketSkipper(sampler, pytest.fail, float, wait), 0
    for number in range(750):
        stamp_s, came_s = pace * number / 25, number / 25 - ahead_s
        wait(came_s - clock.now_s)
        assert not skipping.passes_over(stamp_s, clock.now_s, clock.now_s - done_s, key=False)
        done_s = clock.now_s = clock.now_s + 0.002
        skipping.note_picture(stamp_s, skipping.backlog.arrival_s(stamp_s))
        if sampler.keep(stamp_s):
            ages_s.append(clock.now_s - came_s)
        skipping.rest(clock.now_s)
    return ages_s, clock.waits


def test_a_reader_wakes_twice_for_a_kept_frame_and_that_is_not_late():
    ages_s, waits = rested()
    assert (len(ages_s), max(ages_s)) == (150, pytest.approx(0.002))
    assert waits == pytest.approx(2 * 150, abs=5)


@given(st.floats(0.5, 4), st.floats(0, 5))
def test_resting_builds_no_backlog_with_an_odd_clock_or_a_first_burst(pace, ahead_s):
    ages_s, _ = rested(pace=pace, ahead_s=ahead_s)
    assert max(ages_s[len(ages_s) // 4 :]) < 0.15


@pytest.mark.parametrize(("key_every", "decoded", "missed"), [(25, 54, 116), (100, 750, 0)])
def test_key_frames_alone_are_decoded_if_they_come_often_enough(key_every, decoded, missed):
    read = simulate(key_every=key_every, within_s=2)
    assert (len(read.numbers), read.missed) == (decoded, pytest.approx(missed, abs=2))


def kept_of(path, monkeypatch, *, skips, within_s=0):
    """Play a file as a stream in no time. Give the kept pictures, and how many were decoded."""
    clock, sampler, kept, decoded = SimpleNamespace(now_s=0.0), Sampler(5), {}, 0
    monkeypatch.setattr(
        decoding, "time", SimpleNamespace(monotonic=lambda: clock.now_s, time=time.time)
    )

    def arrive(_):
        clock.now_s += 0.04

    with av.open(path) as container:
        track = VideoTrack(container)
        skipping = PacketSkipper(sampler, lambda: None, lambda: within_s) if skips else None
        for frame in track.frames(live=True, on_packet=arrive, skipping=skipping):
            decoded += 1
            if sampler.keep(frame.pts_s):
                kept[round(frame.pts_s, 2)] = frame.stored.to_ndarray(format="rgb24").tobytes()
    assert not track.damaged
    return kept, decoded


@pytest.mark.parametrize(
    ("name", "how", "most"),
    [
        ("b-frames.ts", {"options": {"g": "25", "bf": "3", "x264-params": "b-adapt=0"}}, 70),
        ("stills.mkv", {"codec": "mjpeg", "pix_fmt": "yuvj420p"}, 25),
    ],
)
def test_frames_that_nothing_needs_are_not_decoded(tmp_path, monkeypatch, name, how, most):
    path = media.write_video(tmp_path / name, media.sample_at_25_fps(4, (128, 96)), **how)
    everything, _ = kept_of(path, monkeypatch, skips=False)
    kept, decoded = kept_of(path, monkeypatch, skips=True)
    assert (len(kept), decoded <= most) == (20, True)
    assert kept == everything


@pytest.mark.parametrize(
    ("codec", "options"),
    [("libx264", {"bf": "2"}), ("libx265", {"x265-params": "log-level=none:pools=none"})],
)
def test_key_frames_alone_are_whole_and_no_damage(tmp_path, monkeypatch, codec, options):
    pictures = media.sample_at_25_fps(4, (128, 96))
    path = media.write_video(
        tmp_path / "a.ts", pictures, codec=codec, options={"g": "25", **options}
    )
    everything, _ = kept_of(path, monkeypatch, skips=False)
    kept, decoded = kept_of(path, monkeypatch, skips=True, within_s=2)
    assert ([each for each in kept if each >= 1], decoded <= 28) == ([1, 2, 3], True)
    assert kept.items() <= everything.items()


@pytest.mark.parametrize(
    ("source", "age_s", "missed"), [("segments", 0, 0), ("slow decoder", 4, 0), ("file", 0, 20)]
)
def test_a_paced_source_is_late_only_by_this_machines_fault(monkeypatch, source, age_s, missed):
    clock, misses = SimpleNamespace(now_s=100.0), []
    now = partial(getattr, clock, "now_s")
    monkeypatch.setattr(camera_reader, "time", SimpleNamespace(monotonic=now, time=now))
    listener = SimpleNamespace(on_video=lambda: None, on_missed=lambda: misses.append(1))
    reader = CameraReader(CameraSettings(id="a", url="unused"), listener, None)
    skipping = None if source == "file" else PacketSkipper(Sampler(5), listener.on_missed, float)

    def frames():
        """Each second of video takes two to get."""
        for second in range(5):
            yield Decoded(None, None, second)
            clock.now_s += 2
            if source == "segments":
                skipping.read_s += 2

    *_, last = reader._paced(frames(), skipping)
    assert (108 - last.arrival_s, len(misses)) == (age_s, missed)
    assert skipping is None or skipping.backlog.lag_s == age_s


@pytest.mark.slow
def test_a_reader_that_falls_behind_a_real_camera_says_so_and_catches_up():
    heard = SimpleNamespace(frames=[], missed=[], faults=[])

    def on_frame(decoded):
        heard.frames.append((decoded.pts_s, decoded.arrival_s, time.time()))
        time.sleep(0.5)

    listener = SimpleNamespace(
        on_frame=on_frame,
        on_video=lambda: None,
        on_missed=lambda: heard.missed.append(1),
        on_damage=lambda: heard.faults.append("damage"),
        on_failure=heard.faults.append,
    )
    with ScriptedCamera(stream_faults.walkers("h264")) as camera:
        reader = CameraReader(CameraSettings(id="a", url=camera.url), listener, None)
        reader.start()
        eventually(lambda: len(heard.frames) >= 12)
        reader.stop()
        reader.join(5)
    pts_s, arrivals_s, heard_s = (np.array(heard.frames) - heard.frames[0]).T
    assert (heard_s - arrivals_s).max() > 1
    # Without skipping, twelve frames would span 2.2 s.
    assert (pts_s[-1] > 3.5, len(heard.missed) > 5, heard.faults) == (True, True, [])
