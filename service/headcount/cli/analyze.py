"""`headcount analyze`."""

import itertools
import logging
import sys
from collections import deque
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from headcount import offline
from headcount.cli.analysis_files import AnalysisFiles
from headcount.cli.options import (
    ACSiamModelOption,
    BackendOption,
    CameraOption,
    CounterOption,
    DeviceOption,
    FpsOption,
    MACNModelOption,
    MaxSideOption,
    ModelOption,
    ReidModelOption,
    SourceFpsOption,
    ThresholdOption,
    flag,
)
from headcount.cli.terminal import Warnings, console, with_progress
from headcount.history.periods import Step
from headcount.inference.loading import load_model
from headcount.ingest.frames import Decoded
from headcount.outputs.summary_file import Periods
from headcount.settings.camera import AnalysisSettings
from headcount.transfer.one_camera import read_camera
from headcount_models.errors import HeadcountError


def analyze(
    source: Annotated[
        list[str],
        Argument(help="A video, URL, image or folder; or several videos of one recording."),
    ],
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help=".jsonl, .csv, .txt (MOTChallenge) or .xml (CVAT)."),
    ] = None,
    summary: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Also write the figures of each period.")
    ] = None,
    step: Annotated[
        Step | None, Option(show_default="hour", help="The periods of --summary.")
    ] = None,
    crossings: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Also write a row for each crossing.")
    ] = None,
    tracks: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Also write each track's place in each frame.")
    ] = None,
    start: Annotated[
        str | None,
        Option(metavar="TIME", help="When the recording began, such as 2026-01-05T09:30:00Z."),
    ] = None,
    timezone: Annotated[
        str | None,
        Option(
            metavar="NAME", show_default="the machine's", help="Of --start, file names and periods."
        ),
    ] = None,
    video: Annotated[Path | None, Option(metavar="FILE.mp4", help="Also draw the results.")] = None,
    frames: Annotated[
        Path | None, Option(metavar="DIR", help="Also save the kept frames, to label them.")
    ] = None,
    fps: FpsOption = None,
    source_fps: SourceFpsOption = None,
    max_side: MaxSideOption = None,
    threshold: ThresholdOption = None,
    counter: CounterOption = None,
    still: Annotated[bool, Option("--still", help="Each image is a scene of its own.")] = False,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="A camera's settings, or exported cameras.")
    ] = None,
    camera: CameraOption = None,
    reid: Annotated[bool | None, flag(AnalysisSettings, "reid")] = None,
    carry: Annotated[bool | None, flag(AnalysisSettings, "carry")] = None,
    model: ModelOption = None,
    reid_model: ReidModelOption = None,
    acsiam_model: ACSiamModelOption = None,
    macn_model: MACNModelOption = None,
    backend: BackendOption = None,
    device: DeviceOption = None,
) -> None:
    """Find the heads in a source, and write a line of JSON for each kept frame."""
    logging.getLogger("headcount").addHandler(Warnings(logging.WARNING))
    settings = offline.read_settings(
        read_camera(config, camera),
        fps=fps,
        max_side=max_side,
        threshold=threshold,
        counter=counter,
        reid=reid,
        carry=carry,
    )
    timing = offline.read_timing(source_fps=source_fps, start=start, timezone=timezone)
    targets = AnalysisFiles(out, summary, crossings, tracks, video, frames)
    targets.check([*source, *filter(None, [config])])
    if step and not summary:
        raise HeadcountError("--step: gives the periods of --summary, so give that too")
    targets.check_for(settings, still=still)
    loaded = load_model(
        model or settings.model or "default",
        backend or "auto",
        device or "auto",
        reid=reid_model or "default",
        acsiam=acsiam_model or "default",
        macn=macn_model or "default",
    )

    with ExitStack() as stack:
        recording = stack.enter_context(offline.open_source(source, settings, timing, still=still))
        targets.check(recording.files)
        skipped: deque[Decoded] = deque(maxlen=1)
        results = offline.run(
            recording, loaded, settings, still=still, zone=timing.zone, on_skip=skipped.append
        )
        # Outputs are opened only now, so that a bad source leaves earlier ones as they were.
        first = next(results, None)
        if first is None and skipped:
            raise HeadcountError(f"{recording.name}: its picture is of no use from start to end")
        if first is None:
            raise HeadcountError("the stream ended before its first picture")
        periods = Periods(step or "hour", timing.zone if first.result["time"] else None)
        if summary:
            periods.check(recording.duration_s or 0)
        writers = list(targets.open(stack, first, recording.name, periods, skipped))

        # A bar among results that scroll on the same terminal would garble both.
        show = console.is_terminal and bool(out or not sys.stdout.isatty())
        watched = with_progress(itertools.chain([first], results), recording, show=show)
        for analysed in stack.enter_context(closing(watched)):
            for write in writers:
                write(analysed)
