"""The route that analyses an uploaded image or clip."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import av
from fastapi import APIRouter, HTTPException, Request, UploadFile
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel

from headcount.api.dependencies import TheAnalyser
from headcount.inference.backend import Model
from headcount.ingest.decoding import VideoTrack
from headcount.ingest.frames import Decoded, TooLargeError
from headcount.ingest.opening import open_file
from headcount.ingest.recordings import Recording, file_frames
from headcount.offline import run
from headcount.results import FrameResult
from headcount.settings.camera import AnalysisSettings
from headcount_models.errors import HeadcountError

PATH = "/v1/locate"
router = APIRouter(tags=["uploads"])

_MAX_CLIP_S = 30
_MAX_CLIP_FRAMES = 60 * _MAX_CLIP_S
# What 30 s of 4K at 30 FPS has.
_MAX_CLIP_PIXELS = 3840 * 2160 * 30 * _MAX_CLIP_S
_TOO_LONG = (
    f"the clip is over the length limit of {_MAX_CLIP_S} s, {_MAX_CLIP_FRAMES} frames or "
    f"{_MAX_CLIP_PIXELS / 1e9:.1f} billion pixels in all; use `headcount analyze`"
)


class Located(BaseModel):
    items: list[FrameResult]
    warnings: list[str]


@router.post(PATH, responses={413: {"description": "Over the size, pixel or length limit"}})
async def locate(file: UploadFile, analyser: TheAnalyser, request: Request) -> Located:
    """Find the heads in an image, or in a clip at 5 frames a second. Nothing is kept."""
    # One upload at a time leaves the cameras most of the machine.
    turn: asyncio.Lock = request.app.state.upload_turn
    try:
        await run_in_threadpool(_check_length, file.file)
        async with turn:
            return await run_in_threadpool(_locate, file, analyser.model)
    except TooLargeError as error:
        raise HTTPException(413, f"file: {error}") from None
    except HeadcountError as error:
        problem = {"loc": ("body", "file"), "msg": str(error), "type": "unreadable"}
        raise RequestValidationError([problem]) from None


def _check_length(file: BinaryIO) -> None:
    """Count packets without decoding them, since a header may be absent or false."""
    with open_file(file) as container, suppress(av.FFmpegError):
        stream = VideoTrack(container).stream
        first_s = None
        packets = (packet for packet in container.demux(stream) if packet.size)
        for count, packet in enumerate(packets, 1):
            stamp_s = float((packet.pts or packet.dts or 0) * packet.time_base)
            first_s = stamp_s if first_s is None else first_s
            _check_totals(stamp_s - first_s, count, count * stream.width * stream.height)


def _check_totals(length_s: float, frames: int, pixels: int) -> None:
    if length_s > _MAX_CLIP_S or frames > _MAX_CLIP_FRAMES or pixels > _MAX_CLIP_PIXELS:
        raise TooLargeError(_TOO_LONG)


def _within_limits(frames: Iterator[Decoded]) -> Iterator[Decoded]:
    """Stop a clip whose pictures outgrow its header, or that has no timestamps."""
    pixels = 0
    for count, decoded in enumerate(frames, 1):
        pixels += decoded.stored.width * decoded.stored.height
        _check_totals(decoded.pts_s, count, pixels)
        yield decoded


def _locate(upload: UploadFile, model: Model) -> Located:
    warnings: list[str] = []
    with open_file(upload.file) as container:
        frames = _within_limits(file_frames(VideoTrack(container), warnings.append))
        recording = Recording((upload.filename or "upload")[:255], None, frames)
        items = [analysed.result for analysed in run(recording, model, AnalysisSettings())]
    return Located(items=items, warnings=warnings)
