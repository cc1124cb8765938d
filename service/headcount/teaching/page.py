"""The page that shows what teaching has changed. It needs no other file."""

import base64
from typing import Any

from headcount.evaluation.pages import render_page
from headcount.render.pictures import jpeg
from headcount.settings.camera import AnalysisSettings
from headcount.store.taught import Outcome
from headcount.teaching.frames import Frame, FrameSet, scaled

_PICTURE_PX, _MOST_FRAMES = 800, 12
_GAINS = {
    "clear": "The new model is clearly better on frames that it has not learnt from.",
    "unclear": "The new model is neither clearly better nor clearly worse on frames that it has "
    "not learnt from. Check it with an audit before you rely on it.",
    "loss": "The new model was worse on frames that it had not learnt from, so the folder holds "
    "the old one.",
}


def conclusion(outcome: Outcome) -> str:
    return _GAINS[outcome.gain or "unclear"]


def page(picked: FrameSet, outcome: Outcome, settings: AnalysisSettings) -> str:
    old, new = (found := picked.found()).old, found.new

    def drawing(frame: Frame) -> dict[str, Any]:
        picture = picked.shown(frame.number, settings)
        picture = scaled(picture, min(1, _PICTURE_PX / max(picture.shape)))
        return {
            "frame": frame,
            "size": picture.shape[1::-1],
            "picture": base64.b64encode(jpeg(picture)).decode(),
            "old": old[frame.number],
            "new": new[frame.number],
        }

    apart = [frame for frame in picked.frames() if frame.number in new]
    apart.sort(key=lambda frame: -abs(len(new[frame.number]) - len(old[frame.number])))
    drawings = list(map(drawing, apart[:_MOST_FRAMES]))
    return render_page(
        "teaching.html", outcome=outcome, conclusion=conclusion(outcome), drawings=drawings
    )
