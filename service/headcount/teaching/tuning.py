"""Fine-tunes on a lesson, exports the model and scores it. Importing it imports torch."""

import sys
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from headcount.inference import self_check
from headcount.inference.backend import HostBackend
from headcount.inference.economy.zoom import Zoom
from headcount.inference.torch_loading import in_float
from headcount.render.pictures import jpeg
from headcount.store.pictures import GoneError
from headcount.store.taught import FrameScore, Outcome
from headcount.teaching.job import Job, Report
from headcount.teaching.lesson import Frame, Lesson, in_pixels, scaled
from headcount_export.compile import compile_folder
from headcount_export.onnx_runner import OnnxRunner
from headcount_models.data.labels import LabelledPicture, LabelledSet, Labels, read_rgb
from headcount_models.folder import ENCODER_GRAPH, Manifest, name_of
from headcount_models.gnanet.checkpoint import load_network
from headcount_models.gnanet.counting import MIN_SCORE, likely_heads
from headcount_models.gnanet.recipes import RECIPES
from headcount_models.gnanet.runner import TorchRunner
from headcount_models.gnanet.running import Runner
from headcount_models.gnanet.task import GNANetTask
from headcount_models.metrics.points import Score, within_radius
from headcount_models.training import Plan, Schedule, fit

# It takes the steps that fit into this time. A busy machine needs longer for the fewest.
_TRAINING_S, _FEWEST_STEPS, _MOST_STEPS = 200.0, 200, 1200
_RATE = 0.3
_TRAINED_AT, _EXPORTED_AT = 0.85, 0.97
# A click is less exact than a labeller's box.
_REACH_SIZES, _MIN_REACH_PX = 0.7, 8.0


def teach(job: Job) -> Iterator[Report]:
    album = job.picture_store().get(job.camera, job.album)
    if (lesson := Lesson.of(album)) is None:
        raise GoneError
    frames = [frame for frame in lesson.frames() if frame.checked]
    trained, apart = ([each for each in frames if each.apart == kind] for kind in (False, True))
    zoom, folder = _zoom(lesson, frames) if job.economy else 1.0, job.work / "model"

    # The threshold is chosen on the frames that train, so that the others stay a fair test.
    served = _staged(lesson, trained, zoom, job.work)
    sets = [LabelledSet(job.camera, served, served)]
    if zoom < 1:
        sets.append(LabelledSet("full size", _staged(lesson, trained, 1.0, job.work), []))
    steps = yield from _fine_tune(job, sets, folder)

    yield Report(stage="exporting", progress=_TRAINED_AT)
    compile_folder(folder, sets, "auto", tuned_from=job.origin)
    graphs = OnnxRunner(folder)
    self_check.store_reference(
        folder, {"checkpoint": in_float(folder), "graphs": HostBackend(graphs)}
    )

    yield Report(stage="scoring", progress=_EXPORTED_AT)
    unseen = _staged(lesson, apart, zoom, job.work)
    size = float(np.median([size for each in frames for size in each.picked.sizes] or [0]))
    exported = (job.origin / ENCODER_GRAPH).exists()
    old = OnnxRunner(job.origin) if exported else TorchRunner.load(job.origin)
    outcome = Outcome(
        steps=steps,
        trained_frames=len(trained),
        apart_frames=len(apart),
        old=_score(old, job.origin, unseen, size, job.threshold),
        new=_score(graphs, folder, unseen, size, None),
    )
    yield Report(stage="scoring", progress=1, outcome=outcome)


def _zoom(lesson: Lesson, frames: Sequence[Frame]) -> float:
    """Give the factor by which economy scales these frames down before the model sees them."""
    zoom, shape = Zoom(), lesson.for_training(frames[0].number).shape
    for frame in lesson.frames():
        zoom.note(np.multiply(frame.picked.sizes, shape[1]))
    return zoom.factor(shape)


def _staged(
    lesson: Lesson, frames: Sequence[Frame], factor: float, work: Path
) -> list[LabelledPicture]:
    staged = []
    for frame in frames:
        picture = scaled(lesson.for_training(frame.number), factor)
        (path := work / f"{frame.number}-{factor}.jpg").write_bytes(jpeg(picture, 95))
        labels = Labels.of_points(in_pixels(frame.heads, picture))
        staged.append(LabelledPicture(path, labels, own=True))
    return staged


def in_time(clock: Callable[[], float]) -> Callable[[int], int]:
    """Give a function that says, from the steps so far, how many the whole run should take."""
    started_s = clock()

    def steps_in_all(done: int) -> int:
        fitting = done * _TRAINING_S / max(clock() - started_s, 1e-6)
        return max(done, int(np.clip(fitting, _FEWEST_STEPS, _MOST_STEPS)))

    return steps_in_all


def _fine_tune(job: Job, sets: Sequence[LabelledSet], folder: Path) -> Generator[Report, None, int]:
    network = load_network(job.origin)
    batch = RECIPES[network.config.preset].batch
    plan = Plan(job.name, name_of(job.origin), [job.camera], batch, _RATE)
    task = GNANetTask(network, sets, [1.0] * len(sets), plan, harsh=False)
    replan = None if job.steps else in_time(time.monotonic)
    schedule = Schedule(job.steps or _MOST_STEPS, sys.maxsize, replan=replan)
    share, steps = 0.0, 0
    for progress in fit(task, schedule, folder):
        share, steps = max(share, progress.step / progress.steps), progress.step
        yield Report(stage="training", progress=_TRAINED_AT * share)
    return steps


def _score(
    runner: Runner[Any],
    folder: Path,
    pictures: Sequence[LabelledPicture],
    head_size: float,
    threshold: float | None,
) -> FrameScore:
    """`head_size` is a fraction of the width. A `threshold` overrules the model's own."""
    backend, manifest, score = HostBackend(runner), Manifest.read(folder), Score()
    for each in pictures:
        height, width, _ = (picture := read_rgb(each.path)).shape
        heads = backend.locate(
            [backend.encode(picture)] * 3, (width, height), threshold or MIN_SCORE
        )
        if not threshold:
            heads = likely_heads(heads, manifest.threshold, manifest.easing)
        reach_px = max(_REACH_SIZES * head_size * width, _MIN_REACH_PX)
        score = score.add(within_radius(heads.xy, each.labels.xy, reach_px))
    return FrameScore(
        model=manifest.name,
        mae=round(score.mae, 3),
        right=score.matched,
        false=score.predicted - score.matched,
        missed=score.labelled - score.matched,
    )
