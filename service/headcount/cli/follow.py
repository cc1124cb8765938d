"""`headcount follow`."""

import itertools
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from headcount import offline
from headcount.cli.options import BackendOption, DeviceOption, ModelOption
from headcount.cli.targets import check_target
from headcount.cli.terminal import Warnings
from headcount.inference.backend import Embedding
from headcount.inference.loading import load_embedding
from headcount.ingest.frames import Decoded, Picture
from headcount.render.drawing import draw_box
from headcount.render.video_file import VideoFile, check_video_name
from headcount.results import FORMAT_VERSION, to_json
from headcount_models.acsiam.config import ACSiamConfig
from headcount_models.acsiam.following import Box, Follower
from headcount_models.data.reading import numbers
from headcount_models.errors import HeadcountError


def follow(
    source: Annotated[str, Argument(help="A video, URL or folder of frames.")],
    box: Annotated[
        str, Option(metavar="x,y,w,h", help="The target in the first frame: left, top and size.")
    ],
    out: Annotated[
        Path | None, Option(metavar="FILE.jsonl", help="In place of standard output.")
    ] = None,
    video: Annotated[Path | None, Option(metavar="FILE.mp4", help="Also draw the box.")] = None,
    source_fps: Annotated[
        float | None, Option(show_default="5", help="The rate of a folder's frames.")
    ] = None,
    model: ModelOption = None,
    backend: BackendOption = None,
    device: DeviceOption = None,
) -> None:
    """Follow one target with ACSiam, and write a line of JSON for every frame."""
    logging.getLogger("headcount").addHandler(Warnings(logging.WARNING))
    start = _parsed(box)
    if video:
        check_video_name(video)
    if out and out.suffix.lower() != ".jsonl":
        raise HeadcountError(f"{out}: --out must end in .jsonl")
    for target in filter(None, (out, video)):
        check_target(target, source)
    acsiam = load_embedding(model or "default", ACSiamConfig, backend or "auto", device or "auto")

    with ExitStack() as stack:
        settings = offline.read_settings(None)
        timing = offline.read_timing(source_fps=source_fps)
        recording = stack.enter_context(offline.open_source(source, settings, timing, still=True))
        steps = _steps(recording.frames, acsiam, start)
        # Outputs are opened only now, so that a bad source or box leaves earlier ones as they were.
        first = next(steps, None)
        if first is None:
            raise HeadcountError("the stream ended before its first picture")
        size = first[0].display.width, first[0].display.height
        film = stack.enter_context(closing(VideoFile(video, size, 0))) if video else None
        file = stack.enter_context(out.open("w")) if out else sys.stdout
        for frame, (decoded, picture, found, score) in enumerate(itertools.chain([first], steps)):
            record = {
                "version": FORMAT_VERSION,
                "frame": frame,
                "source_frame": decoded.source_frame,
                "pts": round(decoded.pts_s, 3),
                "box": [round(value, 1) for value in found],
                "score": None if score is None else round(score, 3),
            }
            print(to_json(record), file=file, flush=True)
            if film:
                draw_box(picture, *found)
                film.write(picture, decoded.pts_s)


def _parsed(box: str) -> Box:
    try:
        return Box(*numbers(re.findall(r"[^\s,;()\[\]]+", box)))
    except (ValueError, TypeError):
        raise HeadcountError("--box: give four numbers, as left,top,width,height") from None


def _steps(
    frames: Iterator[Decoded], acsiam: Embedding[ACSiamConfig], start: Box
) -> Iterator[tuple[Decoded, Picture, Box, float | None]]:
    follower = None
    for decoded in frames:
        picture = decoded.render()
        if follower:
            yield decoded, picture, *follower.step(picture)
        else:
            follower = Follower(acsiam.embed, acsiam.config, picture, start)
            yield decoded, picture, start, None
