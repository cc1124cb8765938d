"""Finds out whether an NVIDIA GPU can decode cameras, and fetches the frames that are kept."""

import logging

import av
from av.codec.hwaccel import HWAccel

from headcount.bundled import SAMPLE_CLIP

_log = logging.getLogger(__name__)


def on_host(frame: av.VideoFrame) -> av.VideoFrame:
    """Copy a frame out of the GPU, if it is there."""
    return frame.reformat(format=frame.sw_format.name) if frame.sw_format else frame


def nvdec() -> HWAccel | None:
    """Give the decoder if it decodes the bundled clip. A codec that it lacks goes to the CPU."""
    # Without this, each camera would take a CUDA context of its own, of hundreds of megabytes.
    options: dict[str, object] = {"primary_ctx": "1"}
    try:
        strict = HWAccel("cuda", allow_software_fallback=False, options=options, is_hw_owned=True)
        with av.open(SAMPLE_CLIP, hwaccel=strict) as sample:
            on_host(next(sample.decode(video=0)))
    except (av.FFmpegError, RuntimeError) as error:
        _log.warning("NVDEC cannot decode: %s", error)
        return None
    return HWAccel("cuda", options=options, is_hw_owned=True)
