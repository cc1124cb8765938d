"""`headcount export`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from headcount import offline
from headcount.bundled import DEFAULT_MODELS
from headcount.cli.options import OwnMaxSideOption, Precision
from headcount.cli.terminal import console
from headcount.extras import needing_extra
from headcount.inference.backends import engine_folder
from headcount.inference.loading import load_model, model_folder
from headcount_models.errors import HeadcountError
from headcount_models.folder import architecture_of


def export(
    folder: Annotated[
        str, Argument(help="A model folder from `headcount train`. For tensorrt, also `default`.")
    ],
    data: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="Training data, to calibrate int8. Repeat it for more."),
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
    if architecture_of(model_folder(folder)) == "teacher":
        raise HeadcountError("a teacher runs on torch as it is, and has nothing to export")
    if target == "tensorrt":
        if data or max_side or precision != "auto":
            raise HeadcountError("--target tensorrt takes no --data, --precision or --max-side")
        names = dict.fromkeys(DEFAULT_MODELS, "default")
        names[architecture_of(model_folder(folder))] = folder
        with console.status("building engines"):
            others = {kind: name for kind, name in names.items() if kind != "gnanet"}
            load_model(names["gnanet"], "tensorrt", live=True, **others)
        print(f"The engines agree with the reference, and are in {engine_folder()}")
    elif data:
        max_side = offline.read_settings(None, max_side=max_side).max_side
        with needing_extra("train"):
            from headcount.cli.compiling import export_folder
        export_folder(Path(folder), data, max_side, precision)
    else:
        raise HeadcountError("--data: give the data that the model was trained on")
