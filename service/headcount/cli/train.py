"""`headcount train`."""

import math
from pathlib import Path
from typing import Annotated

from typer import Option

from headcount.cli.options import DataOption
from headcount.cli.terminal import console, progress_bar
from headcount.extras import needing_train_extra
from headcount_models.errors import HeadcountError

_LOSS_SMOOTHING = 0.02


def train(
    data: DataOption,
    out: Annotated[Path, Option(metavar="DIR", help="The model folder. A stopped run resumes.")],
    share: Annotated[
        list[float] | None,
        Option(show_default="equal", help="Each set's share of the crops, in the order of --data."),
    ] = None,
    steps: Annotated[int, Option(min=1, help="Batches to train on.")] = 11_000,
    batch: Annotated[int, Option(min=1, help="Crops of 256×256 in a batch.")] = 8,
    validate_every: Annotated[int, Option(min=1, help="Steps between validations.")] = 2000,
    name: Annotated[
        str | None, Option(show_default="the folder's", help="What results give as `model`.")
    ] = None,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Fit a compact GNANet, from an ImageNet backbone. Run `export` on the folder afterwards."""
    shares = share or [1.0] * len(data)
    if len(shares) != len(data) or not all(0 < each < math.inf for each in shares):
        raise HeadcountError("--share: give one number above 0 for each --data, or none")
    with needing_train_extra("training"):
        from headcount_models.data.layouts import read_set
        from headcount_models.gnanet.task import GNANetTask, pretrained_network
        from headcount_models.training import Schedule, fit

    sets = [read_set(folder) for folder in data]
    for each in sets:
        console.print(
            f"{each.name}: {len(each.training)} to train on, {len(each.validation)} to validate"
        )
    network = pretrained_network("compact", seed)
    task = GNANetTask(name or out.resolve().name, network, sets, shares, batch)

    with progress_bar(show=console.is_terminal) as bar:
        row, loss = bar.add_task("training", total=steps, detail=""), None
        for progress in fit(task, Schedule(steps, validate_every, seed), out):
            loss = (
                progress.loss if loss is None else loss + _LOSS_SMOOTHING * (progress.loss - loss)
            )
            bar.update(
                row, completed=progress.step, detail=f"step {progress.step}, loss {loss:.2f}"
            )
            if progress.figures:
                figures = ", ".join(f"{key} {value:.3f}" for key, value in progress.figures.items())
                console.print(f"step {progress.step}: {figures}")
    console.print(f"The best weights are in {out}. Next: headcount export {out} --data {data[0]}")
