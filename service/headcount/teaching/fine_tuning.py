"""Fine-tunes on labelled frames, exports the model and scores it. Importing it imports torch."""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from headcount.auditing.counting import figures, recount
from headcount.auditing.recordings import Recording, newest_tallied
from headcount.inference import self_check
from headcount.inference.backend import HostBackend, Model
from headcount.inference.economy.zoom import Zoom
from headcount.inference.loading import load_model
from headcount.inference.night import brightened_picture
from headcount.inference.torch_loading import in_float
from headcount.render.pictures import jpeg
from headcount.results import timestamp
from headcount.store.pictures import PictureStore
from headcount.store.taught import AuditComparison, CrossingCounts, DarkComparison, Outcome
from headcount.teaching.comparing import Scored, gain_of, scored
from headcount.teaching.frames import MIN_FRAMES, Frame, FrameSet, scaled
from headcount.teaching.light import darkened
from headcount.teaching.messages import Report, Request, Tell
from headcount_export.compile import compile_folder
from headcount_export.onnx_runner import OnnxRunner
from headcount_models.data.crops import Crop
from headcount_models.data.labels import LabelledPicture, LabelledSet
from headcount_models.folder import ENCODER_GRAPH, Manifest, name_of
from headcount_models.gnanet.checkpoint import load_network
from headcount_models.gnanet.distilling import holding_loss
from headcount_models.gnanet.network import Features
from headcount_models.gnanet.recipes import RECIPES
from headcount_models.gnanet.runner import TorchRunner
from headcount_models.gnanet.running import Runner
from headcount_models.gnanet.task import GNANetTask
from headcount_models.training import Plan, Schedule, fit

# On checked frames it takes the steps that fit into this time. A busy machine needs longer.
_TRAINING_S, _FEWEST_STEPS, _MOST_STEPS = 200.0, 200, 1200
# More steps on model-labelled frames would also learn their mistakes.
_UNCHECKED_STEPS = 250
_RATE = 0.25
# At the peak rate, each step takes the weights this share of the way back to where they began.
_PULL = 0.004
# The weight of keeping the first model's maps in doubtful places. With none, scores drift there.
_HOLD = 5.0
# A checked frame is drawn so many times as often, and the darkened copies get this share.
_CHECKED_WEIGHT, _DARK_SHARE = 4, 0.15
_TRAINED_AT, _EXPORTED_AT = 0.85, 0.97


def teach(request: Request, tell: Tell) -> None:
    """A run that was stopped goes on from what it has left in `work`."""
    picked, folder = FrameSet.in_folder(request.pictures, request.camera), request.work / "model"
    frames = [frame for frame in picked.frames() if frame.is_usable]
    trained, apart = (
        [each for each in frames if each.role == role] for role in ("trains", "apart")
    )
    zoom = _zoom(picked, frames) if request.economy else 1.0
    stage = _Stage(picked, request.work, zoom if zoom < 1 else picked.enlargement(frames))
    sets, shares = stage.sets(trained)
    by_hand = sum(each.checked for each in frames) >= MIN_FRAMES and bool(sets[0].validation)
    steps = _fine_tune(request, sets, shares, tell, by_hand=by_hand)

    tell(Report(stage="exporting", progress=_TRAINED_AT))
    compile_folder(folder, [each for each in sets if each.training], "auto", request.origin)
    graphs = HostBackend(OnnxRunner(folder))
    self_check.store_reference(folder, {"checkpoint": in_float(folder), "graphs": graphs})

    tell(Report(stage="scoring", progress=_EXPORTED_AT))
    size = float(np.median([size for each in frames for size in each.sizes] or [0]))
    old, new = _model(request, request.old), _model(request, folder)
    unlit = replace(stage, brightens=False)

    def both(pictures: Sequence[LabelledPicture]) -> list[Scored]:
        models = (old, request.threshold), (new, None)
        return [scored(model, pictures, size, cut) for model, cut in models if pictures]

    plain, dark = both(unlit.plain(apart)), both(unlit.dark(apart))
    numbers = [each.number for each in apart]
    found = (dict(zip(numbers, each.heads, strict=True)) for each in plain)
    picked.keep_found(request.name, *found)
    outcome = Outcome(
        steps=steps,
        trained_frames=len(trained),
        apart_frames=len(apart),
        checked_frames=sum(each.checked for each in trained + apart),
        old=plain[0].total,
        new=plain[1].total,
        dark=DarkComparison(old=dark[0].total, new=dark[1].total) if dark else None,
        gain=gain_of(plain, dark),
    )
    tell(Report(stage="scoring", progress=1, outcome=outcome))
    if recording := newest_tallied(PictureStore(request.pictures, 0, 0), request.camera):
        outcome.audit = AuditComparison(
            recorded=timestamp(recording.start_s),
            old=_audit(old, request.threshold, recording, tell, done=0),
            new=_audit(new, None, recording, tell, done=1),
        )
        outcome.gain = gain_of(plain, dark, outcome.audit)
        tell(Report(stage="auditing", progress=1, outcome=outcome))


def _runner(folder: Path) -> Runner[Any]:
    return OnnxRunner(folder) if (folder / ENCODER_GRAPH).exists() else TorchRunner.load(folder)


def _model(request: Request, folder: Path) -> Model:
    backend = "onnxruntime" if (folder / ENCODER_GRAPH).exists() else "torch"
    return load_model(str(folder), backend, "cpu", reid=request.reid, acsiam=request.acsiam)


def _audit(
    model: Model, threshold: float | None, recording: Recording, tell: Tell, *, done: int
) -> CrossingCounts:
    """Both models count the stored frames, so that neither has a better picture than the other."""
    settings = recording.settings.model_copy(update={"threshold": threshold})
    counted = recount(
        recording,
        model,
        settings,
        lambda share: tell(Report(stage="auditing", progress=(done + share) / 2)),
    )
    return CrossingCounts(**figures(recording, counted))


def _zoom(picked: FrameSet, frames: Sequence[Frame]) -> float:
    """Give the factor by which economy scales these frames down before the model sees them."""
    zoom, shape = Zoom(), picked.for_training(frames[0].number).shape
    for frame in picked.frames():
        zoom.note(np.multiply(frame.sizes, shape[1]))
    return zoom.factor(shape)


@dataclass(frozen=True)
class _Stage:
    """Writes frames to `work` as the model is served them: brightened, and scaled by `zoom`.

    Those for scoring are left dark, as the detector brightens them itself.
    """

    picked: FrameSet
    work: Path
    zoom: float
    brightens: bool = True

    def sets(self, frames: Sequence[Frame]) -> tuple[list[LabelledSet], list[float]]:
        """Give the sets to train on, and their shares of the crops.

        A threshold is chosen on checked frames that train, so that the others stay a fair test.
        """
        checked, rest = ([each for each in frames if each.checked == c] for c in (True, False))
        own, weight = self.plain(checked), _CHECKED_WEIGHT * len(checked)
        parts = [("checked", own, weight), ("model-labelled", self.plain(rest), len(rest))]
        if self.zoom < 1:
            full = [self._picture(each, 1.0, dark=False) for each in frames]
            parts.append(("full size", full, weight + len(rest)))
        dark_weight = sum(part[2] for part in parts) * _DARK_SHARE / (1 - _DARK_SHARE)
        dark = self.dark(frames)
        sets = [LabelledSet(name, each, each if each is own else []) for name, each, _ in parts]
        shares = [*(part[2] for part in parts), dark_weight * bool(dark)]
        return [*sets, LabelledSet("darkened", dark, [])], shares

    def plain(self, frames: Sequence[Frame]) -> list[LabelledPicture]:
        return [self._picture(each, self.zoom, dark=False) for each in frames]

    def dark(self, frames: Sequence[Frame]) -> list[LabelledPicture]:
        return [self._picture(f, self.zoom, dark=True) for f in frames if not f.picked.night]

    def _picture(self, frame: Frame, factor: float, *, dark: bool) -> LabelledPicture:
        picture = self.picked.for_training(frame.number)
        if dark:
            picture = darkened(picture, np.random.default_rng(frame.number))
        picture = scaled(brightened_picture(picture) if self.brightens else picture, factor)
        (path := self.work / f"{frame.number}-{factor}-{dark}.jpg").write_bytes(jpeg(picture, 95))
        return LabelledPicture(path, frame.labels(picture), own=True)


def in_time(clock: Callable[[], float]) -> Callable[[int], int]:
    """Give a function that says, from the steps so far, how many the whole run should take."""
    started_s = clock()

    def steps_in_all(done: int) -> int:
        fitting = done * _TRAINING_S / max(clock() - started_s, 1e-6)
        return max(done, int(np.clip(fitting, _FEWEST_STEPS, _MOST_STEPS)))

    return steps_in_all


class _HeldNear(GNANetTask):
    """Pulls the weights back towards the first ones, so that the model keeps what it knew.

    `cut` is the threshold and easing to keep, if the labels cannot choose others.
    """

    def __init__(
        self,
        origin: Path,
        sets: Sequence[LabelledSet],
        shares: Sequence[float],
        plan: Plan,
        cut: dict[str, float] | None,
    ) -> None:
        super().__init__(load_network(origin), sets, shares, plan, harsh=False)
        self._first, self._cut = _runner(origin), cut

    def loss_of(
        self, crops: Sequence[Crop], features: Features, maps: torch.Tensor
    ) -> torch.Tensor:
        held = holding_loss(self._first, crops, maps)
        return super().loss_of(crops, features, maps) + _HOLD * held

    def optimiser(self) -> torch.optim.Optimizer:
        optimiser = super().optimiser()
        peak = optimiser.param_groups[0]["lr"]
        weights: list[torch.Tensor] = [w for w in self.network.parameters() if w.requires_grad]
        first = [each.detach().clone() for each in weights]

        @torch.no_grad()
        def pull(*_: object) -> None:
            torch._foreach_lerp_(weights, first, _PULL * optimiser.param_groups[0]["lr"] / peak)

        optimiser.register_step_post_hook(pull)
        return optimiser

    def validate(self) -> dict[str, float]:
        return self._cut | {"quality": 0.0} if self._cut else super().validate()


def _fine_tune(
    request: Request,
    sets: Sequence[LabelledSet],
    shares: Sequence[float],
    tell: Tell,
    *,
    by_hand: bool,
) -> int:
    first = Manifest.read(request.origin)
    batch, folder = RECIPES[first.config.preset].batch, request.work / "model"
    plan = Plan(request.name, name_of(request.origin), [request.camera], batch, _RATE)
    if not by_hand:
        sets = [replace(each, validation=each.training) for each in sets]
    # Labels that leave out every doubtful place say nothing of where the threshold should be.
    cut = None if by_hand else {"threshold": first.threshold, "easing": first.easing}
    task = _HeldNear(request.origin, sets, shares, plan, cut)
    replan = in_time(time.monotonic) if by_hand and not request.steps else None
    steps = request.steps or (_MOST_STEPS if by_hand else _UNCHECKED_STEPS)
    share = 0.0
    for progress in fit(task, Schedule(steps, sys.maxsize, replan=replan), folder):
        share, steps = max(share, progress.step / progress.steps), progress.step
        tell(Report(stage="training", progress=_TRAINED_AT * share))
    # The verifier's verdicts suit the first threshold, and not one that was chosen without it.
    replace(Manifest.read(folder), verified=first.verified and not by_hand).write(folder)
    return steps
