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
from headcount.cli.options import BackendOption, ModelOption
from headcount.cli.terminal import Warnings, console, progress_bar
from headcount.inference.loading import load_model
from headcount.ingest.recordings import Recording
from headcount.pipeline import Analysed
from headcount.publish.drawing import draw_result
from headcount.publish.text_files import format_of, json_lines
from headcount.publish.video_file import VideoFile, check_video_name
from headcount_models.errors import HeadcountError


def analyze(
    source: Annotated[str, Argument(help="A video, URL, image or folder of frames.")],
    out: Annotated[
        Path | None, Option(metavar="FILE", help=".jsonl, .csv, or .txt for MOTChallenge.")
    ] = None,
    video: Annotated[Path | None, Option(metavar="FILE.mp4", help="Also draw the results.")] = None,
    fps: Annotated[
        float | None, Option(show_default="5", help="Frames kept a second; 0 keeps all.")
    ] = None,
    source_fps: Annotated[
        float | None, Option(help="The rate of a folder's frames. Without it, all are kept.")
    ] = None,
    max_side: Annotated[
        int | None, Option(show_default="1280", help="Scale larger pictures down to this.")
    ] = None,
    threshold: Annotated[
        float | None, Option(show_default="the model's", help="The lowest score of a head.")
    ] = None,
    still: Annotated[bool, Option("--still", help="Each image is a scene of its own.")] = False,
    config: Annotated[
        Path | None, Option(metavar="FILE.yaml", help="A camera's settings, such as zones.")
    ] = None,
    model: ModelOption = None,
    backend: BackendOption = None,
) -> None:
    """Find the heads in a source, and write a line of JSON for each kept frame."""
    logging.getLogger("headcount").addHandler(Warnings(logging.WARNING))
    settings = offline.read_settings(config, fps=fps, max_side=max_side, threshold=threshold)
    writer_for = format_of(out) if out else json_lines
    if video:
        check_video_name(video)
    for target in filter(None, (out, video)):
        _check_target(target, source)
    loaded = load_model(model or "default", backend or "auto")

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
        write = writer_for(file)

        # A bar among results that scroll on the same terminal would garble both.
        show = console.is_terminal and not file.isatty()
        watched = _with_progress(itertools.chain([first], results), recording, show)
        for analysed in stack.enter_context(closing(watched)):
            write(analysed.result)
            if film:
                picture = analysed.source.render()
                draw_result(picture, analysed.result, settings)
                film.write(picture, analysed.source.pts_s)


def _check_target(target: Path, source: str) -> None:
    if not target.parent.is_dir():
        raise HeadcountError(f"{target}: its folder does not exist")
    if target.exists() and Path(source).exists() and target.samefile(source):
        raise HeadcountError(f"{target}: is the source, and would be overwritten")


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
