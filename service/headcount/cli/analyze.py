"""`headcount analyze`."""

import itertools
import logging
import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from headcount import offline
from headcount.cli.options import (
    ACSiamModelOption,
    BackendOption,
    CounterOption,
    DeviceOption,
    MACNModelOption,
    MaxSideOption,
    ModelOption,
    ReidModelOption,
    ThresholdOption,
)
from headcount.cli.targets import check_target
from headcount.cli.terminal import Warnings, console, progress_bar
from headcount.inference.loading import load_model
from headcount.ingest.recordings import Recording
from headcount.outputs.cvat_file import picture_name
from headcount.outputs.text_files import format_of, json_lines
from headcount.pipeline import Analysed
from headcount.render.drawing import draw_result
from headcount.render.pictures import jpeg
from headcount.render.privacy import picture_of
from headcount.render.video_file import VideoFile, check_video_name
from headcount_models.errors import HeadcountError

_SAVED_QUALITY = 95


def analyze(
    source: Annotated[str, Argument(help="A video, URL, image or folder of frames.")],
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help=".jsonl, .csv, .txt (MOTChallenge) or .xml (CVAT)."),
    ] = None,
    video: Annotated[Path | None, Option(metavar="FILE.mp4", help="Also draw the results.")] = None,
    frames: Annotated[
        Path | None, Option(metavar="DIR", help="Also save the kept frames, to label them.")
    ] = None,
    fps: Annotated[
        float | None, Option(show_default="5", help="Frames kept a second; 0 keeps all.")
    ] = None,
    source_fps: Annotated[
        float | None, Option(help="The rate of a folder's frames. Without it, all are kept.")
    ] = None,
    max_side: MaxSideOption = None,
    threshold: ThresholdOption = None,
    counter: CounterOption = None,
    still: Annotated[bool, Option("--still", help="Each image is a scene of its own.")] = False,
    config: Annotated[
        Path | None, Option(metavar="FILE.yaml", help="A camera's settings, such as zones.")
    ] = None,
    reid: Annotated[
        bool | None, Option(show_default="reid", help="Tell people apart by their looks.")
    ] = None,
    carry: Annotated[
        bool | None, Option(show_default="carry", help="Follow missed heads with ACSiam.")
    ] = None,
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
        config,
        fps=fps,
        max_side=max_side,
        threshold=threshold,
        counter=counter,
        reid=reid,
        carry=carry,
    )
    writer_for = format_of(out) if out else json_lines
    _check_outputs(source, out, video, frames)
    if settings.privacy == "no_pictures" and (video or frames):
        raise HeadcountError("privacy: no_pictures allows neither --video nor --frames")
    loaded = load_model(
        model or "default",
        backend or "auto",
        device or "auto",
        reid=reid_model or "default",
        acsiam=acsiam_model or "default",
        macn=macn_model or "default",
    )

    with ExitStack() as stack:
        recording = stack.enter_context(offline.open_source(source, settings, source_fps))
        results = offline.run(recording, loaded, settings, still=still)
        # Outputs are opened only now, so that a bad source leaves earlier ones as they were.
        first = next(results, None)
        if first is None:
            raise HeadcountError("the stream ended before its first picture")
        film = None
        if video:
            size = first.result["width"], first.result["height"]
            film = stack.enter_context(closing(VideoFile(video, size, settings.fps)))
        file = sys.stdout
        if out:
            file = stack.enter_context(
                out.open("w", encoding="utf-8", errors="replace", newline="")
            )
        write = stack.enter_context(writer_for(file))
        if frames:
            frames.mkdir(parents=True, exist_ok=True)

        # A bar among results that scroll on the same terminal would garble both.
        show = console.is_terminal and not file.isatty()
        watched = _with_progress(itertools.chain([first], results), recording, show)
        for analysed in stack.enter_context(closing(watched)):
            write(analysed.result)
            if frames:
                saved = (frames / picture_name(analysed.result)).with_suffix(".jpg")
                saved.write_bytes(jpeg(picture_of(analysed, settings), _SAVED_QUALITY))
            if film:
                picture = picture_of(analysed, settings)
                draw_result(picture, analysed.result, settings)
                film.write(picture, analysed.source.pts_s)


def _check_outputs(source: str, out: Path | None, video: Path | None, frames: Path | None) -> None:
    if video:
        check_video_name(video)
    for target in filter(None, (out, video)):
        check_target(target, source)
    if frames and frames.exists() and any(frames.iterdir()):
        raise HeadcountError(f"{frames}: --frames needs a new or empty folder")


def _with_progress(
    results: Iterator[Analysed], recording: Recording, show: bool
) -> Generator[Analysed, None, None]:
    with progress_bar(show=show) as bar:
        task = bar.add_task(recording.name, total=recording.duration_s, detail="")
        for count, analysed in enumerate(results, 1):
            yield analysed
            detail = f"{count} frames, {analysed.result['count']} people"
            bar.update(task, completed=analysed.source.pts_s, detail=detail)
        bar.update(task, total=1, completed=1)
