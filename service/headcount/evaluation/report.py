"""Writes an evaluation as one HTML page that needs no other file."""

import base64
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from headcount.evaluation.clips import clips
from headcount.evaluation.pages import render_page
from headcount.evaluation.scoring import Outcome
from headcount.ingest.frames import FrameShaper
from headcount.render.pictures import jpeg
from headcount.settings.camera import AnalysisSettings

_PICTURE_PX = 1024
_TICKS = 5


def report(figures: Mapping[str, Any], worst: Sequence[Outcome]) -> str:
    counts = Counter((each["labelled"], each["predicted"]) for each in figures["frames"])
    ticks, drawings = _ticks(max(map(max, counts))), _drawings(worst)
    return render_page("report.html", figures=figures, counts=counts, ticks=ticks, worst=drawings)


def _ticks(highest: int) -> range:
    """Give round numbers from 0 to at least `highest`."""
    least = max(highest / _TICKS, 1)
    power = 10 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    return range(0, max(highest, 1) + step, step)


def _drawings(worst: Sequence[Outcome]) -> list[dict[str, Any]]:
    drawings: list[dict[str, Any]] = []
    for outcome in worst:
        extent = np.vstack([outcome.labelled, outcome.predicted]).max(0, initial=0) + 20
        drawings.append(
            {
                "title": outcome.case.title,
                "size": extent.round().tolist(),
                "picture": None,
                "right": outcome.predicted[outcome.true].round(1).tolist(),
                "invented": outcome.predicted[~outcome.true].round(1).tolist(),
                "missed": outcome.labelled[~outcome.found].round(1).tolist(),
            }
        )
    shaper = FrameShaper(AnalysisSettings(max_side=_PICTURE_PX))
    for index, clip in clips([each.case.picture for each in worst if each.case.picture]):
        drawings[index]["size"] = clip.centre.display.width, clip.centre.display.height
        encoded = base64.b64encode(jpeg(shaper.shape(clip.centre).picture))
        drawings[index]["picture"] = encoded.decode()
    return drawings
