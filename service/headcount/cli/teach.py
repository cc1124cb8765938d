"""`headcount teach`."""

import logging
import os
from functools import partial
from pathlib import Path
from typing import Annotated

from rich.progress import TaskID
from typer import Argument, Option

from headcount import offline
from headcount.cli.options import (
    DeviceOption,
    FpsOption,
    MaxSideOption,
    ModelOption,
    SourceFpsOption,
    ThresholdOption,
    flag,
)
from headcount.cli.terminal import Warnings, console, progress_bar
from headcount.inference.loading import model_folder
from headcount.settings.server import ServerSettings
from headcount.teaching.messages import Report
from headcount.teaching.offline import PAGE, Teaching, teach_offline
from headcount.teaching.page import conclusion


def teach(
    source: Annotated[
        list[str],
        Argument(help="A video, URL or folder of images; or several videos of one recording."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The model folder to write, or to resume.")],
    config: Annotated[
        Path | None, Option(metavar="FILE.yaml", help="A camera's settings, such as its crop.")
    ] = None,
    still: Annotated[bool, Option("--still", help="Each image is a scene of its own.")] = False,
    frames: Annotated[int, Option(min=10, max=1000, help="How many to pick at most.")] = 50,
    minutes: Annotated[
        float | None,
        Option(min=0.01, show_default="all, or 10 of a stream", help="How much to watch."),
    ] = None,
    steps: Annotated[int | None, Option(min=1, show_default="250", help="Of training.")] = None,
    start: Annotated[
        str | None, Option(metavar="TIME", help="When the recording began, for the page.")
    ] = None,
    timezone: Annotated[
        str | None, Option(metavar="NAME", show_default="the machine's", help="Of --start.")
    ] = None,
    fps: FpsOption = None,
    source_fps: SourceFpsOption = None,
    max_side: MaxSideOption = None,
    threshold: ThresholdOption = None,
    model: ModelOption = None,
    teacher_model: Annotated[
        str | None, flag(ServerSettings, "teacher_model", "It labels the frames.")
    ] = None,
    device: DeviceOption = None,
) -> None:
    """Let the teacher label frames of a source, and fine-tune the model on them."""
    logging.getLogger("headcount").addHandler(Warnings(logging.WARNING))
    if device == "cpu":
        # Training takes any GPU that torch can see.
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    settings = offline.read_settings(config, fps=fps, max_side=max_side, threshold=threshold)
    timing = offline.read_timing(source_fps=source_fps, start=start, timezone=timezone)
    task = Teaching(
        partial(offline.open_source, source, settings, timing, still=still),
        repr((source, source_fps)),
        settings,
        model_folder(model or settings.model or "default").resolve(),
        model_folder(teacher_model or "teacher").resolve(),
        frames,
        steps,
        minutes and 60 * minutes,
        still,
        device or "auto",
    )
    with progress_bar(show=console.is_terminal) as bar:
        rows, told = dict[str, TaskID](), set[tuple[str, int]]()

        def show(report: Report) -> None:
            if report.stage not in rows:
                for row in rows.values():
                    bar.update(row, completed=1)
                rows[report.stage] = bar.add_task(report.stage, total=1, detail="")
            bar.update(rows[report.stage], completed=report.progress)
            tenth = report.stage, int(10 * report.progress)
            if not console.is_terminal and tenth not in told:
                told.add(tenth)
                console.print(f"{report.stage}: {report.progress:.0%}")

        outcome = teach_offline(task, out, show)
    old, new = (each.false + each.missed for each in (outcome.old, outcome.new))
    print(conclusion(outcome))
    print(f"Heads in which it differs from the labels: {old} before, and {new} now.")
    print(f"{out / PAGE} shows what changed. To count with the model, give --model {out}")
