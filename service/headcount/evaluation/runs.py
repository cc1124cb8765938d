"""Labelled frames in runs at a camera's pace, so that scoring counts them as serving would."""

import itertools
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from headcount.ingest.frames import Decoded, TooLargeError
from headcount.ingest.recordings import open_recording, read_image
from headcount.settings.camera import DEFAULT_FPS, SourceSettings
from headcount_models.data.labels import LabelledPicture
from headcount_models.errors import HeadcountError
from headcount_models.gnanet.config import CLIP_INTERVAL_S

_log = logging.getLogger("headcount")

# A track's score matters for 3 s, so a labelled frame of a video is led up to for as long.
_LEAD_FRAMES = 15

# Frames in order, each with its index among the labelled pictures, or None if it only leads there.
Run = Iterator[tuple[Decoded, int | None]]


def runs(pictures: Sequence[LabelledPicture]) -> Iterator[Run]:
    """Put each picture into one run. A still is a run of its own."""
    videos: dict[Path, dict[int, int]] = defaultdict(dict)
    waiting: dict[int, LabelledPicture] = {}
    for index, picture in enumerate(pictures):
        if picture.frame is None:
            waiting[index] = picture
        else:
            videos[picture.path][picture.frame] = index
    index_of = {picture.path: index for index, picture in waiting.items()}
    for first in list(waiting):
        chain, index = [], first
        while index in waiting:
            chain.append((picture := waiting.pop(index), index))
            index = index_of.get(picture.neighbours[1], index) if picture.neighbours else index
        if chain:
            yield _of_images(chain)
    for path, wanted in videos.items():
        while wanted:
            yield _of_video(path, wanted)


def _of_images(chain: Sequence[tuple[LabelledPicture, int]]) -> Run:
    paths: dict[Path, int | None] = {}
    for picture, index in chain:
        before, after = picture.neighbours or (picture.path, picture.path)
        paths.setdefault(before)
        paths[picture.path] = index
        paths.setdefault(after)
    for position, (path, labelled) in enumerate(paths.items()):
        try:
            yield replace(read_image(path), pts_s=position * CLIP_INTERVAL_S), labelled
        except TooLargeError as error:
            _log.warning("%s; left out", error)


def _of_video(path: Path, wanted: dict[int, int]) -> Run:
    """Take out of `wanted` the frames that one camera could keep. Closer ones need another run."""
    with open_recording(str(path), SourceSettings(), DEFAULT_FPS, _log.warning) as recording:
        frames = iter(recording.frames)
        first = list(itertools.islice(frames, 6))
        step_s = np.median(np.diff([each.pts_s for each in first])) if first[1:] else 1
        kept = _paced(sorted(wanted), max(1, int(CLIP_INTERVAL_S / max(step_s, 0.001) + 0.05)))
        indexes = {at: wanted.pop(at) if labelled else None for at, labelled in kept.items()}
        position, last = -1, max(indexes)
        for position, decoded in zip(range(last + 1), itertools.chain(first, frames), strict=False):
            if position in indexes:
                yield decoded, indexes[position]
        if beyond := [at for at, labelled in kept.items() if labelled and at > position]:
            raise HeadcountError(
                f"frame {beyond[-1]} is labelled, but there are {position + 1}, which count from 0"
            )


def _paced(labelled: Sequence[int], step: int) -> dict[int, bool]:
    """Give the positions to keep, at least `step` apart, and whether each is a labelled one."""
    kept: dict[int, bool] = {}
    last = -step
    for position in labelled:
        if position - last < step:
            continue
        if last >= 0 and position - last >= 2 * step:
            kept[last := last + step] = False
        earliest = max(last + step, position - _LEAD_FRAMES * step)
        kept |= dict.fromkeys(range(position, earliest - 1, -step), False) | {position: True}
        last = position
    return kept | {last + step: False}
