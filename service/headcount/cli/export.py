"""`headcount export`."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from headcount import offline
from headcount.cli.options import OwnMaxSideOption
from headcount.cli.terminal import console
from headcount.extras import needing_extra
from headcount.inference.backend import HostBackend
from headcount.inference.backends import engine_folder
from headcount.inference.loading import load_model
from headcount.inference.self_check import store_reference
from headcount_export.onnx_runner import OnnxRunner
from headcount_models.data.labels import LabelledSet
from headcount_models.errors import HeadcountError

Precision = Literal["auto", "int8", "fp32"]


def export(
    folder: Annotated[
        str, Argument(help="A model folder from `headcount train`. For tensorrt, also `default`.")
    ],
    data: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="Labels whose pictures calibrate int8. Repeat it for more."),
    ] = None,
    target: Annotated[
        Literal["onnx", "tensorrt"], Option(help="tensorrt builds this GPU's engines.")
    ] = "onnx",
    precision: Annotated[
        Precision, Option(help="auto takes int8, the faster, if it agrees with torch.")
    ] = "auto",
    max_side: OwnMaxSideOption = None,
) -> None:
    """Compile a model: to ONNX graphs in its folder, or to TensorRT engines in the cache."""
    from headcount.labelled.staging import training_sets

    if target == "tensorrt":
        if data or max_side or precision != "auto":
            raise HeadcountError("--target tensorrt takes no --data, --precision or --max-side")
        with console.status("building engines"):
            load_model(folder, "tensorrt", live=True)
        print(f"The engines agree with the reference, and are in {engine_folder()}")
    elif data:
        with training_sets(data, offline.read_settings(None, max_side=max_side).max_side) as sets:
            compile_and_report(Path(folder), sets, precision)
    else:
        raise HeadcountError("--data: give the labels that the model was trained on")


def compile_and_report(folder: Path, sets: Sequence[LabelledSet], precision: Precision) -> None:
    with needing_extra("train"):
        from headcount.inference.torch_loading import in_float
        from headcount_export.compile import compile_folder

    # torch warns of its own internals, and of torchvision operators that are not in the graphs.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with (
        console.status("exporting"),
        warnings.catch_warnings(action="ignore", category=FutureWarning),
    ):
        written, parities = compile_folder(folder, sets, precision)
        store_reference(
            folder, {"checkpoint": in_float(folder), "graphs": HostBackend(OnnxRunner(folder))}
        )
    for name, parity in parities.items():
        print(
            f"{name} against torch: largest map difference {parity.map_error:.2g}, "
            f"F1 {parity.agreement:.3f} on {parity.heads} heads"
        )
    print(f"Wrote {written} graphs. Serve them with: headcount serve --model {folder}")
