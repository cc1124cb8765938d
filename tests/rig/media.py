"""Makes videos, images and labelled sets from the bundled sample."""

import struct
import zlib
from fractions import Fraction
from functools import cache
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from headcount.bundled import SAMPLE_CLIP

ROOT = Path(__file__).parents[2]
SHARED_DATA = ROOT.parent / "shared" / "data"
SAMPLE_FPS = 10


@cache
def sample_frames(count):
    with av.open(SAMPLE_CLIP) as video:
        return [frame.to_ndarray(format="rgb24") for frame in islice(video.decode(video=0), count)]


def sample_at_25_fps(seconds, size):
    frames = [
        cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
        for frame in sample_frames(seconds * SAMPLE_FPS)
    ]
    return [frames[index * SAMPLE_FPS // 25] for index in range(seconds * 25)]


def write_image(path, picture):
    assert cv2.imwrite(str(path), picture[..., ::-1])
    return path


def write_video(
    path,
    pictures,
    *,
    fps=25,
    times_s=None,
    codec="libx264",
    options=(),
    prepare=None,
    pix_fmt="yuv420p",
):
    """Encode RGB pictures, at `times_s` if given. `prepare` may change the stream first."""
    time_base = Fraction(1, 1000 if times_s else fps)
    muxing = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(path, "w", container_options=muxing) as video:
        tuning = (
            {"preset": "veryfast", "crf": "18", "g": "12", "bf": "0"} if codec == "libx264" else {}
        )
        stream = video.add_stream(codec, fps, options=tuning | dict(options))
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt, stream.codec_context.time_base = pix_fmt, time_base
        if prepare:
            prepare(stream)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts = round(times_s[index] * 1000) if times_s else index
            frame.time_base = time_base
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    return path


def write_silence(path):
    with av.open(path, "w") as file:
        stream = file.add_stream("aac", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 16000), np.float32), "fltp", "mono")
        frame.sample_rate, frame.pts = 8000, 0
        file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def write_voc(root, boxes_by_picture):
    """Write (picture, [(left, top, right, bottom), ...]) pairs as a Pascal VOC folder."""
    for folder in ("Annotations", "JPEGImages"):
        (root / folder).mkdir(parents=True)
    for index, (picture, boxes) in enumerate(boxes_by_picture):
        write_image(root / "JPEGImages" / f"{index:03}.jpg", picture)
        box = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
        objects = "".join(
            f"<object><bndbox>{box.format(*each)}</bndbox></object>" for each in boxes
        )
        (root / "Annotations" / f"{index:03}.xml").write_text(f"<annotation>{objects}</annotation>")
    return root


def discs(count, seed=0):
    """Give pictures of dark discs on noise, with their boxes: a task that is quick to learn."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        picture = rng.integers(150, 220, (192, 256, 3), dtype=np.uint8)
        cells = rng.choice(12, 5, replace=False)
        centres = np.stack([cells % 4, cells // 4], 1) * 64 + rng.integers(20, 44, (5, 2))
        for centre in centres.tolist():
            cv2.circle(picture, centre, 10, (40, 30, 30), -1)
        yield picture, np.hstack([centres - 10, centres + 11]).tolist()


def _png_chunk(kind, content):
    return len(content).to_bytes(4) + kind + content + zlib.crc32(kind + content).to_bytes(4)


def with_profile(png):
    """Add an ICC profile, as a Mac's screenshots have, after the 33 bytes of the header."""
    return png[:33] + _png_chunk(b"iCCP", b"Display P3\0\0" + zlib.compress(bytes(500))) + png[33:]


def claiming_size(suffix, width, height):
    """Give a small picture whose header states another size."""
    small = cv2.imencode(suffix, np.zeros((8, 8), np.uint8))[1].tobytes()
    if suffix == ".png":
        header = _png_chunk(b"IHDR", struct.pack(">II", width, height) + small[24:29])
        return small[:8] + header + small[33:]
    if suffix == ".bmp":
        return small[:18] + struct.pack("<II", width, height) + small[26:]
    at = small.index(b"\xff\xc0") + 5
    return small[:at] + struct.pack(">HH", height, width) + small[at + 4 :]
