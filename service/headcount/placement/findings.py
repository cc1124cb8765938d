"""Puts into plain words what will hurt a camera's count, and what to do about it."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from headcount.analytics.geometry import unmasked
from headcount.analytics.visibility import hidden_share
from headcount.inference.backend import Model
from headcount.placement.lines import Fate, fates
from headcount.placement.upright import needed_turn
from headcount.placement.watch import Seen
from headcount.settings.camera import AnalysisSettings
from headcount_models.gnanet.config import USUAL_FOOT

Kind = Literal[
    "hidden_shape",
    "dark",
    "sideways",
    "small_heads",
    "unsure",
    "few_frames",
    "line_at_edge",
    "broken_tracks",
    "still_head",
]

_DARK_LEVEL = 60
_SMALL_PX, GOOD_PX, _MIN_FRAMES_WITH_HEADS = 9, 16, 25
# From one frame to the next, in head sizes. Those who go further often get no track at all.
_LONG_STRIDE, _GOOD_STRIDE = 2.0, 1.2
_SLOW_STEP_S, _MOSTLY_UNTRACKED, _GOOD_FPS = 0.45, 0.5, 5
# A finding needs so many people. A line must lose these shares of all, or of one direction.
_MIN_PEOPLE, _LOST_SHARE, _LOST_OF_A_WAY = 4, 1 / 3, 1 / 2
# A few tracks break anywhere, but those lost at the edge would be counted by a line further in.
_LOST_AT_EDGE = 1 / 6
_MAX_STILL_HEADS = 5
_DOUBTFUL_SHARE = 0.3
# A mask on a poster within a zone hides less, and is no fault.
_HIDDEN_SHARE = 0.05


@dataclass(frozen=True)
class Finding:
    """`line` or `zone` is the id of what it is about. `mask` holds the points of one to add."""

    kind: Kind
    problem: str
    advice: str
    line: str | None = None
    mask: list[tuple[float, float]] | None = None
    zone: str | None = None


DARK = Finding(
    "dark",
    "The picture is too dark, so heads are missed.",
    "Add light, or switch on the camera's night mode or infrared lamp.",
)


def findings(
    seen: Seen, settings: AnalysisSettings, model: Model, *, overloaded: bool = False
) -> list[Finding]:
    """Lines and masks are those of now, so a line that is moved is judged at once."""
    dark = [DARK] if seen.light is not None and seen.light < _DARK_LEVEL else []
    if turn := needed_turn(seen.cutouts, model):
        # Whatever else was seen is of a picture that is about to change.
        return [*dark, _sideways(turn, settings)]
    pace = list(_pace(seen, settings, overloaded=overloaded))
    # With too few frames, tracks break anywhere, and that is not the line's fault.
    lines = [] if pace else _lines(seen, settings)
    # Darkness and small heads explain doubt, and have better cures.
    sight = [*dark, *_head_size(seen, settings)] or _doubt(seen)
    return [*sight, *pace, *lines, *_still_heads(seen, settings)]


def hidden_shapes(settings: AnalysisSettings, seen: Seen | None) -> Iterator[Finding]:
    """These need no frame, but people's size tells better whose feet a mask hides."""
    body = None
    if seen and seen.head_sizes:
        body = USUAL_FOOT[1] * float(np.median(seen.head_sizes)) / seen.size[1]
    for kind, shapes in (("line", settings.lines), ("zone", settings.zones)):
        for shape in shapes:
            share = max(hidden_share(shape, settings, each) for each in {None, body})
            if share >= _HIDDEN_SHARE:
                yield Finding(
                    "hidden_shape",
                    f"The crop or a mask hides {'all' if share == 1 else f'{share:.0%}'} of the "
                    f"{kind} “{shape.name or shape.id}”, and nobody is counted there.",
                    f"Move the {kind} or the mask, or widen the crop.",
                    line=shape.id if kind == "line" else None,
                    zone=shape.id if kind == "zone" else None,
                )


def _sideways(turn: int, settings: AnalysisSettings) -> Finding:
    rotate = (settings.rotate + turn) % 360
    turned = {0: "not at all", 90: "90° clockwise", 180: "upside down", 270: "90° anticlockwise"}
    return Finding(
        "sideways",
        f"The picture is {'upside down' if turn == 180 else 'on its side'}, "
        "and people are found and followed best when they stand upright.",
        f"Set `rotate` to {rotate} ({turned[rotate]}). Lines and zones turn with the picture.",
    )


def _head_size(seen: Seen, settings: AnalysisSettings) -> Iterator[Finding]:
    if len(seen.head_sizes) < _MIN_FRAMES_WITH_HEADS:
        return
    if (size_px := np.median(seen.head_sizes) * seen.scale) < _SMALL_PX:
        advice = "Use the camera's stream of a higher resolution, zoom in, or mount it closer."
        if seen.scale < 1:
            # Small heads are taken for larger than they are, so this asks for a good deal more.
            seen_px = seen.scale * max(settings.cropped(seen.size))
            side = min(4096, round(seen_px * min(GOOD_PX / size_px, 1 / seen.scale)))
            advice = f"Raise `max_side` to {side}, or crop the picture to the part that matters."
        problem = f"Heads are at most about {size_px:.0f} pixels across, so many are missed."
        yield Finding("small_heads", problem, advice)


def _doubt(seen: Seen) -> Iterator[Finding]:
    if len(seen.head_sizes) >= _MIN_FRAMES_WITH_HEADS and seen.doubtful >= _DOUBTFUL_SHARE:
        yield Finding(
            "unsure",
            f"The model is unsure of {seen.doubtful:.0%} of the heads that it counts here, "
            "so do not rely on the count yet.",
            "Clean and focus the lens, and take the camera's best stream. Then audit the count, "
            "and teach the model this view if the audit is poor.",
        )


def _pace(seen: Seen, settings: AnalysisSettings, *, overloaded: bool) -> Iterator[Finding]:
    speeds = [path.speed for path in seen.walks]
    speed = float(np.median(speeds)) if len(speeds) >= _MIN_PEOPLE else 0.0
    is_slow = seen.step_s >= _SLOW_STEP_S and len(seen.head_sizes) >= _MIN_FRAMES_WITH_HEADS
    if speed * seen.step_s < _LONG_STRIDE and not (is_slow and seen.untracked > _MOSTLY_UNTRACKED):
        return
    fps, wanted = 1 / seen.step_s, min(60, max(_GOOD_FPS, math.ceil(speed / _GOOD_STRIDE)))
    if overloaded:
        advice = (
            "The machine is overloaded. Lower `max_side`, crop the picture, or run fewer cameras."
        )
    elif settings.fps and fps > 0.8 * settings.fps:
        advice = f"Raise `fps` to {wanted}."
    else:
        advice = f"Set the camera itself to send at least {wanted} frames a second."
    rate = "1 frame" if round(fps, 1) == 1 else f"{round(fps, 1):g} frames"
    problem = f"At {rate} a second, people go too far from one frame to the next to be followed."
    yield Finding("few_frames", problem, advice)


def _loses(counts: Counter[Fate], share: float) -> bool:
    return counts.total() - counts["crossed"] >= max(_MIN_PEOPLE, share * counts.total())


def _lines(seen: Seen, settings: AnalysisSettings) -> Iterator[Finding]:
    analysed = np.reshape(settings.crop or (0, 0, 1, 1), (2, 2)) * seen.size
    for line in settings.lines:
        ways, name = fates(line, seen.walks, seen.size, analysed), f"“{line.name or line.id}”"
        counts = ways["in"] + ways["out"]
        # A line that loses one direction alone makes an area's count drift.
        loses_a_way = any(_loses(each, _LOST_OF_A_WAY) for each in ways.values())
        loses_at_edge = counts["at_edge"] >= max(_MIN_PEOPLE, _LOST_AT_EDGE * counts.total())
        if not (loses_a_way or loses_at_edge or _loses(counts, _LOST_SHARE)):
            continue
        lost = counts.total() - counts["crossed"]
        share = f"{lost} of the {counts.total()} tracks that came up to it"
        if counts["at_edge"] >= counts["broken"]:
            problem = (
                f"The line {name} is so near the edge that {share} were seen on one side only."
            )
            advice = "Move it inward, so that people take two steps in view on each side of it."
            if settings.crop:
                advice += " Or widen the crop."
            yield Finding("line_at_edge", problem, advice, line.id)
        else:
            problem = f"People appear or vanish on the line {name}: {share} began or ended there."
            advice = "Move it away from the door, or from whatever hides people, onto open floor."
            yield Finding("broken_tracks", problem, advice, line.id)


def _still_heads(seen: Seen, settings: AnalysisSettings) -> Iterator[Finding]:
    spots = seen.spots[unmasked(settings.masks, seen.spots["xy"] / seen.size)]
    for spot in spots[:_MAX_STILL_HEADS]:
        corners = (spot["xy"] + spot["size"] * np.array([[-1], [1]])) / seen.size
        (left, top), (right, bottom) = corners.clip(0, 1).round(4).tolist()
        column, row = np.clip(3 * spot["xy"] / seen.size, 0, 2).astype(int)
        where = f"{('top', '', 'bottom')[row]} {('left', '', 'right')[column]}".strip() or "middle"
        hours = (spot["last_s"] - spot["first_s"]) // 3600
        yield Finding(
            "still_head",
            f"A “head” at the {where} of the picture has not moved for {hours:.0f} hours, "
            "and is counted as a person.",
            "If it is a poster, a dummy or the like, mask it.",
            mask=[(left, top), (right, top), (right, bottom), (left, bottom)],
        )
