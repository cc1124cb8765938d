"""`headcount adapt`."""

import logging
import math
from dataclasses import asdict
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument, Option

from headcount import offline
from headcount.cli.options import MaxSideOption, ModelOption
from headcount.cli.terminal import Warnings, console
from headcount.extras import needing_extra
from headcount.inference.loading import load_model, model_folder
from headcount_models.errors import HeadcountError
from headcount_models.folder import name_of, require_architecture
from headcount_models.reid.config import NEIGHBOURS, Metric


def adapt(
    sources: Annotated[list[str], Argument(help="Videos, URLs or folders of body crops.")],
    out: Annotated[Path, Option(metavar="DIR", help="The new model folder, for --reid-model.")],
    origin: Annotated[
        str, Option("--from", metavar="NAME|PATH", help="The re-ID model to start from.")
    ] = "default",
    rounds: Annotated[int, Option(min=1, help="Of clustering and fine-tuning.")] = 5,
    radius: Annotated[
        float | None, Option(show_default="from the crops", help="DBSCAN's, in fused distance.")
    ] = None,
    min_size: Annotated[
        int, Option(min=2, max=NEIGHBOURS, help="DBSCAN's: the crops that start a cluster.")
    ] = 4,
    metric: Annotated[
        list[Metric] | None, Option(show_default="euclidean", help="Repeat it to fuse several.")
    ] = None,
    steps: Annotated[
        int | None, Option(min=1, show_default="two epochs", help="Of each round.")
    ] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE.yaml", help="The camera's settings, for videos.")
    ] = None,
    max_side: MaxSideOption = None,
    model: ModelOption = None,
    name: Annotated[str | None, Option(show_default="the folder's")] = None,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Adapt re-identification to a site, with no labels. Leaves a folder for --reid-model."""
    logging.getLogger("headcount").addHandler(Warnings(logging.WARNING))
    if radius is not None and not 0 < radius < math.inf:
        raise HeadcountError("--radius: must be a number above 0")
    out = out.resolve()
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise HeadcountError(f"{out}: --out needs a new or empty folder")
    start = model_folder(origin, "reid")
    require_architecture(start, "reid")
    settings = offline.read_settings(config, max_side=max_side)
    with needing_extra("train"):
        from headcount.cli.compiling import export_embedder
        from headcount.evaluation.site_crops import gather
        from headcount_export.compile_embedder import sample_crops
        from headcount_models.embedders import load_embedder, save_embedder
        from headcount_models.reid import adapting
        from headcount_models.reid.network import MMF

    network = load_embedder(start)
    assert isinstance(network, MMF)
    how = adapting.Adaptation(rounds, metric or [Metric.EUCLIDEAN], min_size, radius, steps, seed)
    out.parent.mkdir(parents=True, exist_ok=True)
    with console.status("gathering crops") as status:
        finder = cache(lambda: load_model(model or "default"))
        crops = gather(sources, finder, settings, network.config.size)
        status.update("adapting")
        for number, found in enumerate(adapting.adapt(network, crops, how), 1):
            console.print(
                f"round {number} of {rounds}: {found.people} people in {found.crops} of "
                f"{len(crops)} crops, radius {found.radius:.3f}"
            )
    # The folder appears only once it is whole.
    with TemporaryDirectory(prefix=".adapting-", dir=out.parent) as scratch:
        folder = Path(scratch, "model")
        folder.mkdir()
        training = {"from": name_of(start), "crops": len(crops), **asdict(how)}
        save_embedder(network, name or out.name, training, folder)
        export_embedder(folder, sample_crops(crops, network.config), "auto", shown_as=out)
        folder.replace(out)
