"""`headcount train`."""

import logging
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from headcount import offline
from headcount.cli.export import compile_and_report
from headcount.cli.options import OwnMaxSideOption
from headcount.cli.terminal import Warnings, console, progress_bar
from headcount.extras import needing_extra
from headcount.inference.loading import model_folder
from headcount_models.errors import HeadcountError
from headcount_models.folder import Manifest
from headcount_models.gnanet.config import FRESH_STARTS, Preset, Variant, configure

if TYPE_CHECKING:
    from headcount_models.training import Progress

_LOSS_SMOOTHING = 0.02
_FINE_TUNING_STEPS = 250
_FINE_TUNING_RATE = 0.2
_VALIDATIONS = 5


def train(
    data: Annotated[
        list[Path],
        Option(metavar="PATH", help="A label file, or a published set's folder. Repeat for more."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The model folder. A stopped run resumes.")],
    origin: Annotated[
        str,
        Option("--from", metavar="NAME|PATH", help="imagenet, scratch, or a model to fine-tune."),
    ] = "imagenet",
    preset: Annotated[Preset | None, Option(show_default="compact")] = None,
    variant: Annotated[
        list[Variant] | None, Option(help="One of the paper's ablations. Repeat it for more.")
    ] = None,
    share: Annotated[
        list[float] | None,
        Option(show_default="equal", help="Each set's share of the crops, in the order of --data."),
    ] = None,
    steps: Annotated[
        int | None, Option(min=1, show_default="the preset's; 250 to fine-tune")
    ] = None,
    batch: Annotated[
        int | None, Option(min=1, show_default="the preset's", help="Crops of 256×256 in a step.")
    ] = None,
    rate: Annotated[
        float | None,
        Option(show_default="1; 0.2 to fine-tune", help="A factor on the learning rates."),
    ] = None,
    validate_every: Annotated[
        int | None, Option(min=1, show_default="a fifth of the steps")
    ] = None,
    max_side: OwnMaxSideOption = None,
    name: Annotated[
        str | None, Option(show_default="the folder's", help="What results give as `model`.")
    ] = None,
    export: Annotated[bool, Option(help="Finish with `headcount export`.")] = True,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Fit a GNANet, or fine-tune one with --from default. Leaves a folder for --model."""
    logging.getLogger("headcount").addHandler(Warnings(logging.WARNING))
    shares, tuning = share or [1.0] * len(data), origin not in FRESH_STARTS
    if len(shares) != len(data) or not all(0 < each < math.inf for each in shares):
        raise HeadcountError("--share: give one number above 0 for each --data, or none")
    if rate is not None and not 0 < rate < math.inf:
        raise HeadcountError("--rate: must be a number above 0")
    if tuning and (preset or variant):
        raise HeadcountError("--from: a model keeps its shape, so give no --preset or --variant")
    max_side = offline.read_settings(None, max_side=max_side).max_side
    with needing_extra("train"):
        from headcount.labelled.staging import training_sets
        from headcount_models.gnanet.checkpoint import load_network
        from headcount_models.gnanet.recipes import RECIPES
        from headcount_models.gnanet.task import GNANetTask, Plan, new_network
        from headcount_models.training import Schedule, fit

    with training_sets(data, max_side) as sets:
        for each in sets:
            console.print(
                f"{each.name}: {len(each.training)} to train on, {len(each.validation)} to validate"
            )
        if tuning:
            folder = model_folder(origin)
            network, origin = load_network(folder), Manifest.read(folder).name
            steps, rate = steps or _FINE_TUNING_STEPS, rate or _FINE_TUNING_RATE
        else:
            config = configure(preset or "compact", variant or ())
            network = new_network(config, seed, pretrained=origin == "imagenet")
        recipe = RECIPES[network.config.preset]
        batch = batch or recipe.batch
        steps = steps or math.ceil(recipe.crops(sum(len(each.training) for each in sets)) / batch)
        plan = Plan(name or out.resolve().name, origin, sets, shares, batch, rate or 1.0)
        every = validate_every or math.ceil(steps / _VALIDATIONS)
        schedule = Schedule(steps, every, seed, recipe.decays, validate_start=tuning)
        _show(fit(GNANetTask(network, plan), schedule, out), steps)

        console.print(f"Kept the weights of step {Manifest.read(out).training['step']} in {out}.")
        if export:
            compile_and_report(out, sets, "auto")


def _show(run: Iterator["Progress"], steps: int) -> None:
    with progress_bar(show=console.is_terminal) as bar:
        row, loss = bar.add_task("training", total=steps, detail=""), None
        for progress in run:
            if progress.loss is not None:
                loss = loss or progress.loss
                loss += _LOSS_SMOOTHING * (progress.loss - loss)
                detail = f"step {progress.step}, loss {loss:.2f}"
                bar.update(row, completed=progress.step, detail=detail)
            if progress.figures:
                figures = ", ".join(f"{key} {value:.3f}" for key, value in progress.figures.items())
                console.print(f"step {progress.step} of {steps}: {figures}")
