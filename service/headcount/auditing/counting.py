"""Counts a recording again, and scores a count of it against its tally."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import av

from headcount import offline
from headcount.analytics.lines import LineCounter
from headcount.auditing.recordings import Recording, Tally
from headcount.evaluation.audit import audit_figures
from headcount.evaluation.crossings import Crossing, passages_of, score_crossings
from headcount.inference.backend import Model
from headcount.ingest import recordings as sources
from headcount.ingest.frames import Decoded, Display
from headcount.render.stored import stored_frame
from headcount.runtime.errors import ConflictError
from headcount.settings.camera import AnalysisSettings
from headcount.settings.shapes import Line

NO_LINES = "lines: the recording has none, so there are no crossings to audit"


def figures(
    recording: Recording, counted: Sequence[Crossing], tally: Tally | None = None
) -> dict[str, Any]:
    """Give the figures of `headcount audit`, for the times and lines that the tally covers.

    By default the `tally` is the recording's, which must be finished.
    """
    if not (all_lines := [line.id for line in recording.settings.lines]):
        raise ConflictError(NO_LINES)
    if not tally and not ((tally := recording.tally) and tally.finished):
        raise ConflictError("the recording has no finished tally")
    true = [Crossing(c.time, c.line or all_lines[0], c.direction) for c in tally.crossings]
    named = tally.lines or {each.line for each in true} or all_lines
    lines, length_s = [line for line in all_lines if line in named], recording.length_s
    spans = _watched(tally, length_s)

    def covered(crossing: Crossing) -> bool:
        return crossing.line in lines and any(a <= crossing.time_s <= b for a, b in spans)

    # What was tallied at the edge of a span may have been counted just beyond it.
    score = score_crossings(counted, list(filter(covered, true)))
    score = replace(score, false=list(filter(covered, score.false)))
    scored_s = round(sum(min(end_s, length_s) - start_s for start_s, end_s in spans), 3)
    partial = lines != all_lines or scored_s < length_s
    return audit_figures(score, lines) | {"partial": partial, "scored_s": scored_s}


def _watched(tally: Tally, length_s: float) -> list[tuple[float, float]]:
    """Give the spans that it covers, in order and joined where they overlap."""
    until_s, spans = math.inf if tally.until is None else tally.until, list[tuple[float, float]]()
    for start_s, end_s in sorted([(0, until_s)] if tally.watched is None else tally.watched):
        if spans and start_s <= spans[-1][1]:
            start_s, end_s = spans[-1][0], max(spans.pop()[1], end_s)
        if start_s <= min(until_s, length_s):
            spans.append((start_s, min(end_s, until_s)))
    return spans


def with_lines(recording: Recording, lines: Sequence[Line]) -> list[Crossing]:
    """Count other lines from the tracks that the camera had, which needs no model."""
    had = {(line.id, line.points, line.anchor) for line in recording.settings.lines}
    same = {line.id for line in lines if (line.id, line.points, line.anchor) in had}
    crossings = [each for each in recording.counted() if each.line in same]
    watches = {line.id: LineCounter(line) for line in lines if line.id not in same}
    for frame, people in zip(recording.frames(), recording.people(), strict=False):
        for line, watch in watches.items():
            ways = watch.update(people, frame.size, frame.time_s)
            crossings += [Crossing(frame.time_s, line, way) for way, _ in ways]
    return crossings


def recount(
    recording: Recording, model: Model, settings: AnalysisSettings, report: Callable[[float], None]
) -> list[Crossing]:
    """Analyse the stored frames, and `report` before each what share of them is done."""
    # The frames were chosen, turned, stretched and found unfrozen before they were stored.
    done: dict[str, object] = {"rotate": 0, "aspect": None, "frozen_after_s": 0}
    if settings.fps == recording.settings.fps:
        done["fps"] = 0
    frames = _decoded(recording, report)
    source = sources.Recording(recording.files.camera, None, frames, is_footage=True)
    results = offline.run(source, model, settings.model_copy(update=done))
    return [each for analysed in results for each in passages_of(analysed)]


def _decoded(recording: Recording, report: Callable[[float], None]) -> Iterator[Decoded]:
    for number, frame in enumerate(frames := recording.frames()):
        report(number / len(frames))
        stored = av.VideoFrame.from_ndarray(stored_frame(recording.files, number), "rgb24")
        display = Display(stored.width, stored.height)
        yield Decoded(stored, display, frame.time_s, number, missing_s=frame.missing_s)
