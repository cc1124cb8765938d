"""`headcount export`."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from headcount import offline
from headcount.cli.options import DataOption, OwnMaxSideOption
from headcount.cli.terminal import console
from headcount.extras import needing_train_extra
from headcount_models.data.labels import LabelledSet

Precision = Literal["auto", "int8", "fp32"]


def export(
    folder: Annotated[Path, Argument(help="A model folder from `headcount train`.")],
    data: DataOption,
    precision: Annotated[
        Precision, Option(help="auto takes int8, the faster, if it agrees with torch.")
    ] = "auto",
    max_side: OwnMaxSideOption = None,
) -> None:
    """Add ONNX graphs to a model folder, calibrated on --data and checked against torch."""
    from headcount.labelled.staging import training_sets

    with training_sets(data, offline.read_settings(None, max_side=max_side).max_side) as sets:
        compile_and_report(folder, sets, precision)


def compile_and_report(folder: Path, sets: Sequence[LabelledSet], precision: Precision) -> None:
    with needing_train_extra("exporting"):
        from headcount_export.compile import compile_folder

    # torch warns of its own internals, and of torchvision operators that are not in the graphs.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with (
        console.status("exporting"),
        warnings.catch_warnings(action="ignore", category=FutureWarning),
    ):
        written, parities = compile_folder(folder, sets, precision)
    for name, parity in parities.items():
        print(
            f"{name} against torch: largest map difference {parity.map_error:.2g}, "
            f"F1 {parity.agreement:.3f} on {parity.heads} heads"
        )
    print(f"Wrote {written} graphs. Serve them with: headcount serve --model {folder}")
