"""Gathers the unlabelled body crops of a site, for `headcount adapt`."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, takewhile
from pathlib import Path

from headcount import offline
from headcount.inference.backend import Model
from headcount.pipeline import Analysed
from headcount.settings.camera import SourceSettings
from headcount.tracking.appearance import body_crop, body_in_view, in_the_clear
from headcount_models.data.labels import read_rgb
from headcount_models.errors import HeadcountError
from headcount_models.patches import Picture
from headcount_models.reid.people import crops_in

MAX_CROPS = 50_000
# These are held in memory, and never written out.
MAX_VIDEO_BYTES = 250_000_000
_MAX_VIDEO_S = 3600
_CROPS_OF_A_TRACK = 16
_FRAMES_APART = 2
_MIN_HEAD_PX = 6
_MIN_CROP_PX = 4


def gather(
    sources: Sequence[str],
    model: Callable[[], Model],
    settings: SourceSettings,
    size: tuple[int, int],
) -> list[Path | Picture]:
    """A folder holds crops. Anything else is a video, and gets an equal share of the memory."""
    # Unlike Path.is_dir, this does not fail on a URL too long to be a path.
    folders = list(filter(os.path.isdir, sources))
    files = [crop for each in folders for crop in crops_in(Path(each))]
    if len(files) > MAX_CROPS:
        raise HeadcountError(f"{len(files)} crops are over the limit of {MAX_CROPS}")
    for path in files:
        height, width = read_rgb(path).shape[:2]
        if min(width, height) < _MIN_CROP_PX:
            raise HeadcountError(f"{path}: a crop of {width}×{height} has no area to speak of")
    crops: list[Path | Picture] = list(files)
    videos = [each for each in sources if each not in folders]
    for video in videos:
        room = MAX_VIDEO_BYTES // (3 * size[0] * size[1] * len(videos))
        with offline.open_source(video, settings, None) as recording:
            results = offline.run(recording, model(), settings)
            hour = takewhile(lambda each: each.source.pts_s <= _MAX_VIDEO_S, results)
            crops += islice(_crops_of(hour, size), room)
    if not crops:
        raise HeadcountError("nobody was seen from head to foot, so there is nothing to adapt to")
    return crops


def _crops_of(results: Iterator[Analysed], size: tuple[int, int]) -> Iterator[Picture]:
    taken: Counter[int] = Counter()
    for analysed in islice(results, 0, None, _FRAMES_APART):
        heads, picture = analysed.detections.heads, analysed.source.render()
        rows = zip(heads.xy, heads.size, heads.ids, strict=True)
        for index, (xy, head_px, track) in enumerate(rows):
            if (
                track
                and taken[track] < _CROPS_OF_A_TRACK
                and head_px >= _MIN_HEAD_PX
                and body_in_view(picture, xy, head_px)
                and in_the_clear(heads, index)
            ):
                taken[track] += 1
                yield body_crop(picture, xy, head_px, size)
