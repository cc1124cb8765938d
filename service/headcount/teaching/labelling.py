"""Lets the teacher label a set of frames."""

import time
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from headcount.extras import needing_extra
from headcount.inference.night import brightened_picture
from headcount.teaching.frames import FrameSet, Labelled
from headcount.teaching.hindsight import Sightings
from headcount.teaching.labels import Evidence, reduced, settled
from headcount.teaching.messages import Labelling, Report, Tell
from headcount_models.data.labels import Labels
from headcount_models.gnanet.peaks import Peaks
from headcount_models.teacher.fusion import Bodies

if TYPE_CHECKING:
    from headcount_models.teacher.network import Teacher

_COUNTED, _KEPT_BODY = 0.5, 0.3
# Small heads in a large picture cost the teacher many passes, but each frame then teaches more.
_FEWEST_FRAMES, _MOST_CPU_S = 15, 900.0


def label(request: Labelling, tell: Tell) -> None:
    """What the teacher finds in each frame is stored, so a second run takes only the rest."""
    frames = FrameSet.in_folder(request.pictures, request.camera)
    teacher = cache(partial(load_teacher, request))
    numbers = np.random.default_rng(0).permutation(list(frames.picked)).tolist()
    evidence, began_s = dict[int, Evidence](), time.process_time()
    for done, number in enumerate(numbers):
        tell(Report(stage="labelling", progress=done / len(numbers)))
        has_time = len(evidence) < _FEWEST_FRAMES or time.process_time() - began_s < _MOST_CPU_S
        if has_time or frames.files.record(f"teacher-{number}"):
            evidence[number] = _evidence(frames, number, teacher)
    if evidence:
        labelled = map(_labelled, settled(list(evidence.values())), evidence.values())
        frames.keep_labels(dict(zip(evidence, labelled, strict=True)))


def load_teacher(request: Labelling) -> "Teacher":
    with needing_extra("teach"):
        from headcount_models.teacher.network import Teacher
    return Teacher(request.teacher, cpu=request.cpu)


def _evidence(frames: FrameSet, number: int, teacher: Callable[[], "Teacher"]) -> Evidence:
    picture, name = brightened_picture(frames.for_training(number)), f"teacher-{number}"
    if not (found := frames.files.record(name)):
        peaks, bodies = teacher().heads(picture)
        assert peaks.foot is not None
        found = {
            "peaks": np.column_stack([peaks.xy, peaks.score, peaks.size, peaks.foot]).tolist(),
            "bodies": np.column_stack(bodies)[bodies.score >= _KEPT_BODY].tolist(),
        }
        frames.files.write_record(name, found)
    rows, boxes = np.reshape(found["peaks"], (-1, 6)), np.reshape(found["bodies"], (-1, 5))
    own, (height, width, _) = np.reshape(frames.picked[number].sightings, (-1, 5)), picture.shape
    return Evidence(
        Peaks(rows[:, :2], rows[:, 2], rows[:, 3], np.zeros(len(rows)), rows[:, 4:]),
        Bodies(boxes[:, :4], boxes[:, 4]),
        Sightings(own[:, :2] * (width, height), own[:, 3], own[:, 2] * width, own[:, 4]),
        (width, height),
        reduced(picture),
        frames.picked[number].night,
    )


def _labelled(labels: Labels, frame: Evidence) -> Labelled:
    size, teachers = frame.size, frame.teachers.select(frame.teachers.score >= _COUNTED)
    assert labels.feet is not None
    return Labelled(
        heads=(labels.xy / size).clip(0, 1).round(5).tolist(),
        sizes=(labels.size / size[0]).round(5).tolist(),
        feet=[None if np.isnan(x) else (x, y) for x, y in (labels.feet / size).round(5).tolist()],
        ignore=(labels.ignore / (size * 2)).clip(0, 1).round(5).tolist(),
        teachers=(teachers.xy / size).clip(0, 1).round(5).tolist(),
        height=size[1] / size[0],
        teachers_sizes=(teachers.size / size[0]).round(5).tolist(),
    )
