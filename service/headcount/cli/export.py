"""`headcount export`."""

import logging
import warnings
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from headcount.cli.options import DataOption
from headcount.cli.terminal import console
from headcount.extras import needing_train_extra


def export(
    folder: Annotated[Path, Argument(help="A model folder from `headcount train`.")],
    data: DataOption,
    precision: Annotated[Literal["int8", "fp32"], Option(help="int8 is the faster.")] = "int8",
) -> None:
    """Add ONNX graphs to a model folder, calibrated on --data and checked against torch."""
    with needing_train_extra("exporting"):
        from headcount_export.compile import compile_folder
        from headcount_models.data.layouts import read_set

    sets = [read_set(each) for each in data]
    # torch warns of its own internals, and of torchvision operators that are not in the graphs.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with (
        console.status("exporting"),
        warnings.catch_warnings(action="ignore", category=FutureWarning),
    ):
        parities = compile_folder(folder, sets, int8=precision == "int8")
    for name, parity in parities.items():
        print(
            f"{name} against torch: largest map difference {parity.map_error:.2g}, "
            f"F1 {parity.agreement:.3f} on {parity.heads} heads"
        )
    print(f"Serve it with: headcount serve --model {folder}")
