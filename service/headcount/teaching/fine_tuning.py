"""Fine-tunes on checked frames, exports the model and scores it. Importing it imports torch."""

import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from headcount.auditing.counting import figures, recount
from headcount.auditing.recordings import Recording, newest_tallied
from headcount.inference import self_check
from headcount.inference.backend import HostBackend
from headcount.inference.economy.zoom import Zoom
from headcount.inference.loading import load_model
from headcount.inference.torch_loading import in_float
from headcount.render.pictures import jpeg
from headcount.results import timestamp
from headcount.store.pictures import GoneError, PictureStore
from headcount.store.taught import AuditComparison, CrossingCounts, FrameScore, Outcome
from headcount.teaching.frames import Frame, FrameSet, in_pixels, scaled
from headcount.teaching.messages import Report, Request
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


_Tell = Callable[[Report], None]


def teach(request: Request, tell: _Tell) -> None:
    # This process only reads the pictures, so it needs no room.
    pictures = PictureStore(request.pictures, days=0, max_bytes=0)
    if not (picked := FrameSet.of(pictures, request.camera)):
        raise GoneError
    frames = [frame for frame in picked.frames() if frame.checked]
    trained, apart = ([each for each in frames if each.apart == kind] for kind in (False, True))
    zoom, folder = _zoom(picked, frames) if request.economy else 1.0, request.work / "model"

    # The threshold is chosen on the frames that train, so that the others stay a fair test.
    served = _staged(picked, trained, zoom, request.work)
    sets = [LabelledSet(request.camera, served, served)]
    if zoom < 1:
        sets.append(LabelledSet("full size", _staged(picked, trained, 1.0, request.work), []))
    steps = _fine_tune(request, sets, folder, tell)

    tell(Report(stage="exporting", progress=_TRAINED_AT))
    compile_folder(folder, sets, "auto", tuned_from=request.origin)
    graphs = OnnxRunner(folder)
    self_check.store_reference(
        folder, {"checkpoint": in_float(folder), "graphs": HostBackend(graphs)}
    )

    tell(Report(stage="scoring", progress=_EXPORTED_AT))
    unseen = _staged(picked, apart, zoom, request.work)
    size = float(np.median([size for each in frames for size in each.picked.sizes] or [0]))
    exported = (request.origin / ENCODER_GRAPH).exists()
    old = OnnxRunner(request.origin) if exported else TorchRunner.load(request.origin)
    outcome = Outcome(
        steps=steps,
        trained_frames=len(trained),
        apart_frames=len(apart),
        old=_score(old, request.origin, unseen, size, request.threshold),
        new=_score(graphs, folder, unseen, size, None),
    )
    tell(Report(stage="scoring", progress=1, outcome=outcome))
    if recording := newest_tallied(pictures, request.camera):
        outcome.audit = AuditComparison(
            recorded=timestamp(recording.start_s),
            old=_audit(request, recording, tell, new=False),
            new=_audit(request, recording, tell, new=True),
        )
        tell(Report(stage="auditing", progress=1, outcome=outcome))


def _audit(request: Request, recording: Recording, tell: _Tell, *, new: bool) -> CrossingCounts:
    """Both models count the stored frames, so that neither has a better picture than the other."""
    folder, threshold = (
        (request.work / "model", None) if new else (request.origin, request.threshold)
    )
    model = load_model(str(folder), device="cpu", reid=request.reid, acsiam=request.acsiam)
    settings = recording.settings.model_copy(update={"threshold": threshold})
    counted = recount(
        recording,
        model,
        settings,
        lambda done: tell(Report(stage="auditing", progress=(new + done) / 2)),
    )
    return CrossingCounts(**figures(recording, counted))


def _zoom(picked: FrameSet, frames: Sequence[Frame]) -> float:
    """Give the factor by which economy scales these frames down before the model sees them."""
    zoom, shape = Zoom(), picked.for_training(frames[0].number).shape
    for frame in picked.frames():
        zoom.note(np.multiply(frame.picked.sizes, shape[1]))
    return zoom.factor(shape)


def _staged(
    picked: FrameSet, frames: Sequence[Frame], factor: float, work: Path
) -> list[LabelledPicture]:
    staged = []
    for frame in frames:
        picture = scaled(picked.for_training(frame.number), factor)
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


def _fine_tune(request: Request, sets: Sequence[LabelledSet], folder: Path, tell: _Tell) -> int:
    network = load_network(request.origin)
    batch = RECIPES[network.config.preset].batch
    plan = Plan(request.name, name_of(request.origin), [request.camera], batch, _RATE)
    task = GNANetTask(network, sets, [1.0] * len(sets), plan, harsh=False)
    replan = None if request.steps else in_time(time.monotonic)
    schedule = Schedule(request.steps or _MOST_STEPS, sys.maxsize, replan=replan)
    share, steps = 0.0, 0
    for progress in fit(task, schedule, folder):
        share, steps = max(share, progress.step / progress.steps), progress.step
        tell(Report(stage="training", progress=_TRAINED_AT * share))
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
