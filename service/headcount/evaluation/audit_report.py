"""Writes an audit as one HTML page, with the frames around each disagreement."""

import base64
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from headcount.evaluation.audit import disagreements
from headcount.evaluation.crossings import PAIRING_S, Crossing, CrossingScore
from headcount.evaluation.pages import render_page
from headcount.pipeline import Analysed
from headcount.render.drawing import draw_result
from headcount.render.pictures import jpeg
from headcount.render.privacy import picture_of
from headcount_models.patches import resized

MAX_PICTURED = 300
_OFFSETS_S = (-1.0, -0.5, 0.0, 0.5, 1.0)
_APART_S = 0.15
_PICTURE_PX = 640
_QUALITY = 70


class Evidence:
    """Holds the last seconds of a recording, and keeps their frames where the two counts differ.

    `score` gives the score of the results so far. A crossing's fate is known `PAIRING_S` after it.

    Attributes:
        frames: By a disagreement's time, each frame's time and its JPEG in Base64.
    """

    def __init__(self, tallied: Iterable[Crossing], score: Callable[[], CrossingScore]) -> None:
        self.frames: dict[float, dict[float, str]] = {}
        self._score = score
        self._undecided_s = {each.time_s for each in tallied}
        self._recent: deque[Analysed] = deque()

    def note(self, analysed: Analysed) -> None:
        now_s = analysed.result["pts"]
        if not self._recent or now_s - self._recent[-1].result["pts"] >= _APART_S:
            self._recent.append(analysed)
        if analysed.figures.passages:
            self._undecided_s.add(now_s)
        self.decide(now_s - PAIRING_S)
        while self._recent[0].result["pts"] < now_s - PAIRING_S + _OFFSETS_S[0] - _APART_S:
            self._recent.popleft()

    def decide(self, before_s: float) -> None:
        due_s = {time_s for time_s in self._undecided_s if time_s < before_s}
        self._undecided_s -= due_s
        if due_s and len(self.frames) < MAX_PICTURED:
            for time_s in due_s & {each.time_s for each, _ in disagreements(self._score())}:
                self.frames[time_s] = self._around(time_s)

    def _around(self, time_s: float) -> dict[float, str]:
        by_time = {each.result["pts"]: each for each in self._recent}
        near_s = [pts_s for pts_s in by_time if abs(pts_s - time_s) <= PAIRING_S]
        chosen_s = {
            min(near_s, key=lambda pts_s: abs(pts_s - time_s - offset_s))
            for offset_s in (_OFFSETS_S if near_s else ())
        }
        return {pts_s: _encoded(by_time[pts_s]) for pts_s in sorted(chosen_s)}


def _encoded(analysed: Analysed) -> str:
    picture = picture_of(analysed, analysed.settings)
    draw_result(picture, analysed.result, analysed.settings)
    scale = min(1, _PICTURE_PX / max(picture.shape))
    width, height = (max(1, round(side * scale)) for side in picture.shape[1::-1])
    return base64.b64encode(jpeg(resized(picture, (width, height)), _QUALITY)).decode()


def audit_report(figures: Mapping[str, Any], frames: Mapping[float, Mapping[float, str]]) -> str:
    return render_page("audit.html", figures=figures, frames=frames, most=MAX_PICTURED)
