"""Counts a recording again, and scores a count of it against its tally."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import av

from headcount import offline
from headcount.analytics.lines import LineWatch
from headcount.auditing.recordings import Recording
from headcount.evaluation.audit import audit_figures
from headcount.evaluation.crossings import Crossing, score_crossings
from headcount.inference.backend import Model
from headcount.ingest import recordings as sources
from headcount.ingest.frames import Decoded, Display
from headcount.render.stored import stored_frame
from headcount.results import FrameResult
from headcount.runtime.errors import ConflictError
from headcount.settings.camera import AnalysisSettings
from headcount.settings.shapes import Line


def figures(recording: Recording, counted: Sequence[Crossing]) -> dict[str, Any]:
    """Give the figures of `headcount audit`."""
    if not (tally := recording.tally) or not tally.finished:
        raise ConflictError("the recording has no finished tally")
    lines = [line.id for line in recording.settings.lines]
    true = [Crossing(each.time, each.line or lines[0], each.direction) for each in tally.crossings]
    last_s = math.inf if tally.until is None else tally.until
    covered = ([each for each in kind if each.time_s <= last_s] for kind in (counted, true))
    return audit_figures(score_crossings(*covered), lines)


def with_lines(recording: Recording, lines: Sequence[Line]) -> list[Crossing]:
    """Count other lines from the tracks that the camera had, which needs no model."""
    had = {(line.id, line.points, line.anchor) for line in recording.settings.lines}
    same = {line.id for line in lines if (line.id, line.points, line.anchor) in had}
    crossings = [each for each in recording.counted() if each.line in same]
    watches = {line.id: LineWatch(line) for line in lines if line.id not in same}
    for shot, people in zip(recording.shots(), recording.people(), strict=False):
        for line, watch in watches.items():
            ways = watch.update(people, shot.size, shot.time_s)
            crossings += [Crossing(shot.time_s, line, way) for way in ways]
    return crossings


def reanalysed(
    recording: Recording, model: Model, settings: AnalysisSettings
) -> Iterator[FrameResult]:
    """Analyse the stored frames. `counted_crossings` takes the results."""
    # The frames were chosen, turned and stretched before they were stored.
    done: dict[str, object] = {"rotate": 0, "aspect": None}
    if settings.fps == recording.settings.fps:
        done["fps"] = 0
    source = sources.Recording(recording.album.camera, None, _frames(recording))
    for analysed in offline.run(source, model, settings.model_copy(update=done)):
        yield analysed.result


def _frames(recording: Recording) -> Iterator[Decoded]:
    for number, shot in enumerate(recording.shots()):
        stored = av.VideoFrame.from_ndarray(stored_frame(recording.album, number), "rgb24")
        display = Display(stored.width, stored.height)
        yield Decoded(stored, display, shot.time_s, number, missing_s=shot.missing_s)
