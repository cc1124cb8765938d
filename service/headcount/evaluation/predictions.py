"""The two sources of heads to score: a model, and a file."""

import itertools
import logging
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from headcount.evaluation.runs import Run, runs
from headcount.inference.backend import Model
from headcount.ingest.frames import Frame, FrameShaper
from headcount.pipeline import Pipeline
from headcount.settings.camera import AnalysisSettings
from headcount_models.data.beside import NoPicturesError, pictures_beside, stem_of
from headcount_models.data.label_files import read_label_file
from headcount_models.data.labels import Floats, FrameRef, LabelledPicture, LabelledSet, Labels
from headcount_models.data.layouts import label_file_of, read_pictures
from headcount_models.errors import HeadcountError
from headcount_models.metrics.points import outside

_log = logging.getLogger("headcount")

Part = Literal["test", "validation", "train"]


@dataclass(frozen=True)
class Case:
    """A labelled frame. Scoring a file of predictions needs no picture."""

    ref: FrameRef
    labels: Labels
    picture: LabelledPicture | None

    @property
    def title(self) -> str:
        return self.ref.name or f"frame {self.ref.number}"


class Prediction(NamedTuple):
    """`people` is a density map's, and stands in for the number of points."""

    case: Case
    xy: Floats
    score: Floats
    people: int | None = None


def read_cases(data: Path, part: Part, *, need_pictures: bool) -> list[Case]:
    """`validation` is what training holds out. A label file has no `test` part of its own."""
    file = label_file_of(data)
    if file is None:
        pictures = read_pictures(data, "test" if part == "test" else "train")
        if part == "validation":
            pictures = LabelledSet.split("", pictures).validation
        if not pictures:
            raise HeadcountError(f"{data}: training holds none of it out")
        return [Case(FrameRef(each.path.name, None), each.labels, each) for each in pictures]
    if part != "test":
        raise HeadcountError("--split: a label file is scored whole")
    frames = read_label_file(file)
    beside: Sequence[LabelledPicture | None] = [None] * len(frames)
    try:
        beside = pictures_beside(file, frames)
    except NoPicturesError:
        if need_pictures:
            raise
    return [Case(*frame, picture) for frame, picture in zip(frames.items(), beside, strict=True)]


def of_model(
    cases: Sequence[Case], model: Model, settings: AnalysisSettings
) -> Iterator[Prediction]:
    shaper = FrameShaper(settings)
    indexes: deque[int | None] = deque()

    def frames(run: Run) -> Iterator[Frame]:
        for decoded, index in run:
            indexes.append(index)
            yield shaper.shape(decoded)

    for run in runs([case.picture for case in cases if case.picture]):
        first = list(itertools.islice(run, 2))
        # As in `analyze`, a picture that stands alone is computed whole.
        own = settings if first[1:] else settings.model_copy(update={"economy": False})
        for analysed in Pipeline("", model, own).run(frames(itertools.chain(first, run))):
            if (index := indexes.popleft()) is not None:
                case, heads, count = cases[index], analysed.detections.heads, None
                if crowd := analysed.crowd:
                    count = round(crowd.people[outside(crowd.head, case.labels.ignore)].sum())
                yield Prediction(case, heads.xy, heads.score, count)


def of_file(cases: Sequence[Case], path: Path) -> Iterator[Prediction]:
    """Pair by name where both sides have names, and otherwise by number."""
    frames = read_label_file(path)
    if any(each.approximate for each in frames.values()):
        raise HeadcountError(f"{path}: holds boxes; give predictions as points, in .jsonl or .csv")
    by_name = all(ref.name for ref in (*frames, *(case.ref for case in cases)))

    def key(ref: FrameRef) -> str | int | None:
        return stem_of(ref.name) if by_name and ref.name else ref.number

    predicted = {key(ref): heads for ref, heads in frames.items()}
    wanted = Counter(key(case.ref) for case in cases)
    if None in predicted or None in wanted:
        raise HeadcountError(f"{path}: one side names its pictures and the other numbers them")
    if len(wanted) < len(cases) or len(predicted) < len(frames):
        raise HeadcountError(f"{path}: picture names repeat, so they cannot be paired")
    absent = len(wanted.keys() - predicted.keys())
    if absent == len(cases):
        raise HeadcountError(f"{path}: has none of the labelled frames")
    if absent:
        _log.warning("%s: lacks %d of the labelled frames; they count as empty", path, absent)
    for case in cases:
        heads = predicted.get(key(case.ref), Labels.of_points([]))
        score = np.ones(len(heads.xy)) if heads.score is None else heads.score
        yield Prediction(case, heads.xy, score)
