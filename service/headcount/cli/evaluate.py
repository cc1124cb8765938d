"""`headcount eval`."""

import json
import logging
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from headcount import offline
from headcount.cli.options import (
    BackendOption,
    CounterOption,
    DeviceOption,
    MACNModelOption,
    MaxSideOption,
    ModelOption,
    ThresholdOption,
)
from headcount.cli.targets import check_target
from headcount.cli.terminal import Warnings, console, progress_bar
from headcount.inference.loading import load_embedding, load_model
from headcount_models.acsiam.config import ACSiamConfig
from headcount_models.errors import HeadcountError
from headcount_models.reid.config import ReidConfig


def evaluate(
    data: Annotated[Path, Argument(help="A label file, or the folder of a published set.")],
    out: Annotated[
        Path | None, Option(metavar="FILE.json", help="In place of standard output.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a page with the worst frames.")
    ] = None,
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="Score this file in place of a model.")
    ] = None,
    radius: Annotated[float, Option(help="How many pixels a match may be off.")] = 8.0,
    split: Annotated[
        Literal["test", "validation", "train"], Option(help="Which part of a published set.")
    ] = "test",
    max_side: MaxSideOption = None,
    threshold: ThresholdOption = None,
    counter: CounterOption = None,
    model: ModelOption = None,
    macn_model: MACNModelOption = None,
    backend: BackendOption = None,
    device: DeviceOption = None,
) -> None:
    """Score a model, or a file of predictions, on labelled data. Writes JSON."""
    # The other commands start sooner without the label readers.
    from headcount.evaluation import predictions as sources
    from headcount.evaluation import report as page
    from headcount.evaluation.scoring import Evaluation
    from headcount_models.data.otb import label_files
    from headcount_models.reid.people import is_market

    logging.getLogger("headcount").addHandler(Warnings(logging.WARNING))
    if not 0 < radius < math.inf:
        raise HeadcountError("--radius: must be a number above 0")
    of_model = model, backend, device, max_side, threshold, counter, macn_model
    if predictions and any(each is not None for each in of_model):
        raise HeadcountError(
            "--predictions takes no --model, --backend, --device, --max-side, --threshold, "
            "--counter or --macn-model"
        )
    settings = offline.read_settings(None, max_side=max_side, threshold=threshold, counter=counter)
    for target in filter(None, (out, report)):
        check_target(target, data, predictions)

    if is_market(data) or label_files(data):
        if predictions or report or max_side or threshold or counter or split != "test":
            raise HeadcountError(
                "a re-ID or OTB set takes only --out, --model, --backend and --device"
            )
        _evaluate_looks(data, out, model or "default", backend or "auto", device or "auto")
        return

    cases = sources.read_cases(data, split, need_pictures=not predictions)
    subject: dict[str, object] = {"data": data.resolve().name}
    if predictions:
        found = sources.of_file(cases, predictions)
        subject |= {"model": None, "predictions": predictions.name}
    else:
        loaded = load_model(
            model or "default", backend or "auto", device or "auto", macn=macn_model or "default"
        )
        found = sources.of_model(cases, loaded, settings)
        subject |= {"model": loaded.name, "backend": loaded.backend_name, "device": loaded.device}
        subject |= {"threshold": threshold or loaded.threshold, "max_side": settings.max_side}
        subject |= {"counter": settings.counter}

    evaluation = Evaluation(radius)
    with progress_bar(show=console.is_terminal) as bar:
        row = bar.add_task("scoring", total=len(cases), detail="")
        for prediction in found:
            evaluation.add(prediction)
            bar.advance(row)
    figures = evaluation.figures(**subject)
    _write(figures, out)
    if report:
        report.write_text(page.report(figures, evaluation.worst), "utf-8", "replace")
    console.print(
        "{pictures} pictures: MAE {mae:.2f}, RMSE {rmse:.2f}, precision {precision:.3f}, "
        "recall {recall:.3f}, F1 {f1:.3f}".format(**figures)
    )


def _evaluate_looks(data: Path, out: Path | None, model: str, backend: str, device: str) -> None:
    from headcount.evaluation.appearance import score_acsiam, score_reid
    from headcount_models.reid.people import is_market

    with console.status("scoring"):
        if is_market(data):
            reid = load_embedding(model, ReidConfig, backend, device)
            figures = {"model": reid.name, **score_reid(data, reid)}
            summary = "{queries} queries: rank-1 {rank1:.3f}, rank-5 {rank5:.3f}, mAP {map:.3f}"
        else:
            acsiam = load_embedding(model, ACSiamConfig, backend, device)
            figures = {"model": acsiam.name, **score_acsiam(data, acsiam)}
            summary = "success {success:.3f}, precision {precision:.3f}"
    _write({"version": 1, "data": data.resolve().name, **figures}, out)
    console.print(summary.format(**figures))


def _write(figures: Mapping[str, object], out: Path | None) -> None:
    if out:
        out.write_text(json.dumps(figures, indent=2) + "\n")
    else:
        print(json.dumps(figures, indent=2))
