"""Decodes labelled pictures with their neighbours, as a camera's frames are decoded."""

import logging
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from headcount.inference.detector import MAX_CLIP_GAP_S
from headcount.ingest.frames import Decoded, TooLargeError
from headcount.ingest.recordings import open_recording, read_image
from headcount.settings.camera import DEFAULT_FPS, SourceSettings
from headcount_models.data.labels import LabelledPicture
from headcount_models.errors import HeadcountError
from headcount_models.gnanet.config import CLIP_INTERVAL_S

_log = logging.getLogger("headcount")

# A clip at 30 FPS spans 13 frames.
_RECENT_FRAMES = 16


class Clip(NamedTuple):
    """Where there is no usable neighbour, the centre frame stands in."""

    before: Decoded
    centre: Decoded
    after: Decoded


def clips(pictures: Sequence[LabelledPicture]) -> Iterator[tuple[int, Clip]]:
    """Yield each picture's index and clip. Frames of a video come in the video's order."""
    recent = lru_cache(_RECENT_FRAMES)(read_image)
    videos: dict[Path, dict[int, int]] = defaultdict(dict)
    for index, picture in enumerate(pictures):
        if picture.frame is not None:
            videos[picture.path][picture.frame] = index
            continue
        try:
            centre = (recent if picture.neighbours else read_image)(picture.path)
        except TooLargeError as error:
            _log.warning("%s; left out", error)
            continue
        around = [recent(path) for path in picture.neighbours or ()] or [centre, centre]
        before, after = (each if each.display == centre.display else centre for each in around)
        yield index, Clip(before, centre, after)
    for path, wanted in videos.items():
        yield from _video_clips(path, wanted)


def _video_clips(path: Path, wanted: dict[int, int]) -> Iterator[tuple[int, Clip]]:
    window: deque[Decoded] = deque()
    waiting: deque[tuple[int, Decoded]] = deque()
    last, position = max(wanted), -1
    with open_recording(str(path), SourceSettings(), DEFAULT_FPS, _log.warning) as recording:
        for position, decoded in enumerate(recording.frames):
            window.append(decoded)
            if position in wanted:
                waiting.append((wanted[position], decoded))
            while waiting and decoded.pts_s >= waiting[0][1].pts_s + CLIP_INTERVAL_S:
                index, centre = waiting.popleft()
                yield index, _clip(centre, window)
            if position >= last and not waiting:
                return
            earliest_s = (waiting[0][1] if waiting else decoded).pts_s - CLIP_INTERVAL_S
            while len(window) > 1 and window[1].pts_s <= earliest_s:
                window.popleft()
        if position < last:
            raise HeadcountError(
                f"frame {last} is labelled, but there are {position + 1}, which count from 0"
            )
    yield from ((index, _clip(centre, window)) for index, centre in waiting)


def _clip(centre: Decoded, window: Sequence[Decoded]) -> Clip:
    def neighbour(direction: int) -> Decoded:
        def away_s(frame: Decoded) -> float:
            return direction * (frame.pts_s - centre.pts_s)

        usable = [
            frame
            for frame in window
            if 0 < away_s(frame) <= MAX_CLIP_GAP_S and frame.display == centre.display
        ]
        return min(usable, key=lambda frame: abs(away_s(frame) - CLIP_INTERVAL_S), default=centre)

    return Clip(neighbour(-1), centre, neighbour(1))
