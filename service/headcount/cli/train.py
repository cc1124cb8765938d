"""`headcount train`."""

import logging
import math
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from headcount import offline
from headcount.cli.options import OwnMaxSideOption
from headcount.cli.terminal import Warnings
from headcount.extras import needing_extra
from headcount.inference.loading import model_folder
from headcount_models.errors import HeadcountError
from headcount_models.folder import architecture_of, require_architecture
from headcount_models.gnanet.config import GNANetPreset, Variant


def train(
    data: Annotated[
        list[Path],
        Option(metavar="PATH", help="A label file, or a published set's folder. Repeat for more."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The model folder. A stopped run resumes.")],
    architecture: Annotated[
        Literal["gnanet", "reid", "acsiam", "macn", "teacher"] | None,
        Option(show_default="gnanet, or that of --from", help="The kind of model."),
    ] = None,
    origin: Annotated[
        str,
        Option("--from", metavar="NAME|PATH", help="imagenet, scratch, or a model to fine-tune."),
    ] = "imagenet",
    preset: Annotated[GNANetPreset | None, Option(show_default="compact")] = None,
    variant: Annotated[
        list[Variant] | None, Option(help="One of GNANet's ablations. Repeat it for more.")
    ] = None,
    feet: Annotated[
        bool, Option("--feet", help="For gnanet: add feet, which are learnt from body boxes.")
    ] = False,
    teacher: Annotated[
        str | None,
        Option(metavar="NAME|PATH", help="For gnanet: a model to learn from, besides the labels."),
    ] = None,
    siamfc: Annotated[
        bool, Option("--siamfc", help="For acsiam: only square kernels, as a baseline.")
    ] = False,
    share: Annotated[
        list[float] | None,
        Option(show_default="equal", help="Each set's share of the crops, in the order of --data."),
    ] = None,
    steps: Annotated[
        int | None, Option(min=1, show_default="the preset's; 250 to fine-tune")
    ] = None,
    batch: Annotated[
        int | None, Option(min=1, show_default="the preset's", help="Crops, or pairs, in a step.")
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
    """Fit a model, or fine-tune one with --from default. Leaves a folder that serve takes."""
    logging.getLogger("headcount").addHandler(Warnings(logging.WARNING))
    shares = share or [1.0] * len(data)
    if len(shares) != len(data) or not all(0 < each < math.inf for each in shares):
        raise HeadcountError("--share: give one number above 0 for each --data, or none")
    if rate is not None and not 0 < rate < math.inf:
        raise HeadcountError("--rate: must be a number above 0")
    start: Path | Literal["imagenet", "scratch"]
    kind: str = architecture or "gnanet"
    if origin in ("imagenet", "scratch"):
        # ACSiam has no backbone that ImageNet weights would fit.
        start = "scratch" if origin == "scratch" or kind == "acsiam" else "imagenet"
    elif preset or variant or siamfc:
        raise HeadcountError("--from: a model keeps its shape, so give no --preset or --variant")
    else:
        start = model_folder(origin, kind)
        kind = architecture or architecture_of(start)
        if (architecture_of(start), kind) != ("gnanet", "macn"):
            require_architecture(start, kind)
    if (variant and kind != "gnanet") or (siamfc and kind != "acsiam"):
        raise HeadcountError("--variant is for the architecture gnanet, and --siamfc for acsiam")
    if (feet or teacher) and kind != "gnanet":
        raise HeadcountError("--feet and --teacher are for the architecture gnanet")
    if teacher and variant:
        raise HeadcountError("--teacher: a student has its teacher's variants, so give none")
    if kind == "reid" and len(data) > 1:
        raise HeadcountError("--data: reid takes one folder, in the layout of Market-1501")
    max_side = offline.read_settings(None, max_side=max_side).max_side

    with needing_extra("train"):
        from headcount.cli import fitting
    request = fitting.Request(
        data=data,
        shares=shares,
        out=out,
        origin=start,
        preset=preset or "compact",
        variants=["siamfc"] if siamfc else variant or [],
        feet=feet,
        teacher=model_folder(teacher) if teacher else None,
        steps=steps,
        batch=batch,
        rate=rate,
        validate_every=validate_every,
        max_side=max_side,
        name=name or out.resolve().name,
        export=export,
        seed=seed,
    )
    fitting.FITTERS[kind](request)
