"""What `headcount train` does for each architecture. Importing it imports torch."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import torch
from rich.progress import track

from headcount.cli.compiling import export_embedder, export_gnanet
from headcount.cli.terminal import console, progress_bar
from headcount.evaluation.staging import training_sets
from headcount.extras import needing_extra
from headcount_export.compile_embedder import sample_crops, sample_searches, sample_tiles
from headcount_export.onnx_runner import OnnxRunner
from headcount_models.acsiam import config as acsiam_config
from headcount_models.acsiam import task as acsiam_task
from headcount_models.acsiam.network import ACSiam
from headcount_models.acsiam.targets import read_targets
from headcount_models.data.labels import require_validation
from headcount_models.embedders import Embedder, load_embedder, new_embedder
from headcount_models.errors import HeadcountError
from headcount_models.folder import EmbedderConfig, architecture_of, name_of, step_of
from headcount_models.gnanet.checkpoint import load_network
from headcount_models.gnanet.config import GNANetPreset, Preset, configure
from headcount_models.gnanet.distilling import student_of
from headcount_models.gnanet.network import GNANet
from headcount_models.gnanet.recipes import RECIPES
from headcount_models.gnanet.runner import TorchRunner
from headcount_models.gnanet.running import Runner
from headcount_models.gnanet.task import GNANetTask, new_network, sample_frames
from headcount_models.hardware import Hardware
from headcount_models.macn import config as macn_config
from headcount_models.macn import task as macn_task
from headcount_models.macn.network import MACN
from headcount_models.pretrained import fill_backbone, load_pretrained
from headcount_models.reid import config as reid_config
from headcount_models.reid import task as reid_task
from headcount_models.reid.network import MMF
from headcount_models.reid.people import read_market
from headcount_models.teacher import config as teacher_config
from headcount_models.teacher.decoder import Decoder
from headcount_models.training import Plan, Schedule, Task, fit

_LOSS_SMOOTHING = 0.02
_FINE_TUNING_STEPS = 250
_FINE_TUNING_RATE = 0.2
_VALIDATIONS = 5
_MIN_TEACHER_CROPS = 8


@dataclass(frozen=True)
class Request:
    """The command's options. `origin` is a folder where a trained model is fine-tuned."""

    data: Sequence[Path]
    shares: Sequence[float]
    out: Path
    origin: Path | Literal["imagenet", "scratch"]
    preset: GNANetPreset
    variants: Sequence[str]
    feet: bool
    teacher: Path | None
    steps: int | None
    batch: int | None
    rate: float | None
    validate_every: int | None
    max_side: int | None
    name: str
    export: bool
    seed: int

    @property
    def embedder_preset(self) -> Preset:
        if self.preset == "light":
            raise HeadcountError("--preset light is for the architecture gnanet")
        return self.preset

    def plan(self, batch: int) -> Plan:
        """`batch` is the recipe's."""
        start = self.origin if isinstance(self.origin, Path) else self.teacher or self.origin
        tuning, data = isinstance(start, Path), [path.resolve().name for path in self.data]
        origin = name_of(start) if isinstance(start, Path) else start
        rate = self.rate or (_FINE_TUNING_RATE if tuning else 1.0)
        return Plan(self.name, origin, data, self.batch or batch, rate)


def fit_gnanet(request: Request) -> None:
    with training_sets(request.data, request.max_side) as sets:
        for each in sets:
            _announce(each.name, len(each.training), len(each.validation))
        if isinstance(request.origin, Path):
            network = load_network(request.origin)
        elif request.teacher:
            frames = sample_frames(sets, request.shares)
            network = student_of(load_network(request.teacher), request.preset, frames)
        else:
            network = new_network(configure(request.preset, request.variants), request.seed)
            if request.origin == "imagenet":
                load_pretrained(network.encoder.backbone, network.config.backbone)
        if request.feet:
            network.add_feet()
        recipe = RECIPES[network.config.preset]
        plan = replace(request.plan(recipe.batch), data=[each.name for each in sets])
        crops = recipe.crops(sum(len(each.training) for each in sets))
        teacher = _teacher(request.teacher) if request.teacher else None
        task = GNANetTask(network, sets, request.shares, plan, teacher)
        _run(task, request, plan, crops, recipe.decays)
        if request.export:
            # Adding feet changes the last layer, so the origin's graphs no longer fit.
            alike = request.origin if isinstance(request.origin, Path) else None
            export_gnanet(request.out, sets, "auto", None if request.feet else alike)


def _teacher(folder: Path) -> Runner[Any]:
    """On a CPU, the exported graphs take a third of torch's time."""
    if torch.cuda.is_available():
        return TorchRunner(load_network(folder).cuda())
    return OnnxRunner(folder)


def fit_reid(request: Request) -> None:
    (root,) = request.data
    training, validation = read_market(root, "bounding_box_train").split()
    _announce(root.resolve().name, len(training), len(validation))
    network = _embedder(request, reid_config.PRESETS[request.embedder_preset])
    assert isinstance(network, MMF)
    preset = network.config.preset
    plan, crops = request.plan(reid_task.BATCHES[preset]), reid_task.EPOCHS[preset] * len(training)
    _run(reid_task.ReidTask(network, training, validation, plan), request, plan, crops)
    if request.export:
        export_embedder(request.out, sample_crops(training.crops, network.config), "auto")


def fit_acsiam(request: Request) -> None:
    config = replace(
        acsiam_config.PRESETS[request.embedder_preset], asymmetric=not request.variants
    )
    network = _embedder(request, config)
    assert isinstance(network, ACSiam)
    config = network.config
    sets = [read_targets(root, config) for root in request.data]
    for root, targets in zip(request.data, sets, strict=True):
        console.print(f"{root.resolve().name}: {len(targets)} targets")
    plan, pairs = request.plan(acsiam_task.BATCHES[config.preset]), acsiam_task.PAIRS[config.preset]
    _run(acsiam_task.ACSiamTask(network, sets, request.shares, plan), request, plan, pairs)
    if request.export:
        export_embedder(request.out, sample_searches(sets, config), "auto")


def fit_macn(request: Request) -> None:
    origin = architecture_of(request.origin) if isinstance(request.origin, Path) else None
    if isinstance(request.origin, Path) and origin == "gnanet":
        network: Embedder = _macn_on(load_network(request.origin), request.seed)
    else:
        network = _embedder(request, macn_config.PRESETS[request.embedder_preset])
    assert isinstance(network, MACN)
    with training_sets(request.data, request.max_side) as sets:
        for each in sets:
            _announce(each.name, len(each.training), len(each.validation))
        plan = replace(request.plan(macn_task.BATCH), data=[each.name for each in sets])
        task = macn_task.MACNTask(network, sets, request.shares, plan, refining=origin == "macn")
        _run(task, request, plan, macn_task.CROPS[network.config.preset])
        if request.export:
            export_embedder(request.out, sample_tiles(sets), "auto")


def fit_teacher(request: Request) -> None:
    with needing_extra("teach"):
        from headcount_models.teacher import features, task
        from headcount_models.teacher.pretrained import Dinov2
    if isinstance(request.origin, Path) or request.preset == "paper":
        raise HeadcountError("a teacher takes no --from, and its presets are compact and light")
    config, plan = teacher_config.PRESETS[request.preset], request.plan(task.BATCH)
    seen = request.steps * plan.batch if request.steps else task.CROPS
    count = max(seen // task.EPOCHS, _MIN_TEACHER_CROPS)
    # A run with another backbone or other data must not take these crops for its own.
    drawn_from = config.backbone, [*map(Path.resolve, request.data)], request.shares
    folder = request.out / "crops" / f"{zlib.crc32(repr(drawn_from).encode()):08x}"
    with training_sets(request.data, request.max_side) as sets:
        require_validation(sets)
        encoding = features.encode_crops(
            Dinov2(config, Hardware()), sets, request.shares, count, folder
        )
        crops = [*track(encoding, "encoding crops", count, console=console)]
    torch.manual_seed(request.seed)
    _run(task.TeacherTask(Decoder(config), crops, plan), request, plan, seen)


def _macn_on(gnanet: GNANet, seed: int) -> Embedder:
    """Make a MACN whose backbone has already learnt what heads look like."""
    if gnanet.config.preset != "compact":
        raise HeadcountError("--from: only a compact gnanet has a backbone that macn can take")
    network = new_embedder(macn_config.PRESETS["compact"], seed, pretrained=False)
    assert isinstance(network, MACN)
    fill_backbone(network.backbone, gnanet.encoder.backbone.state_dict())
    return network


def _embedder(request: Request, config: EmbedderConfig) -> Embedder:
    if isinstance(request.origin, Path):
        return load_embedder(request.origin)
    return new_embedder(config, request.seed, pretrained=request.origin == "imagenet")


def _announce(name: str, training: int, validation: int) -> None:
    console.print(f"{name}: {training} to train on, {validation} to validate")


def _run(task: Task, request: Request, plan: Plan, samples: int, decays: bool = True) -> None:
    """`samples` is how many the recipe's whole run sees."""
    steps = request.steps or (_FINE_TUNING_STEPS if plan.tuning else -(-samples // plan.batch))
    every = request.validate_every or math.ceil(steps / _VALIDATIONS)
    schedule = Schedule(steps, every, request.seed, decays, validate_start=plan.tuning)
    with progress_bar(show=console.is_terminal) as bar:
        row, loss = bar.add_task("training", total=steps, detail=""), None
        for progress in fit(task, schedule, request.out):
            if progress.loss is not None:
                loss = loss or progress.loss
                loss += _LOSS_SMOOTHING * (progress.loss - loss)
                detail = f"step {progress.step}, loss {loss:.2f}"
                bar.update(row, completed=progress.step, detail=detail)
            if progress.figures:
                figures = ", ".join(f"{key} {value:.3f}" for key, value in progress.figures.items())
                console.print(f"step {progress.step} of {steps}: {figures}")
    console.print(f"Kept the weights of step {step_of(request.out)} in {request.out}.")


FITTERS = {
    "gnanet": fit_gnanet,
    "reid": fit_reid,
    "acsiam": fit_acsiam,
    "macn": fit_macn,
    "teacher": fit_teacher,
}
