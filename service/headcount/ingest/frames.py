"""A kept frame: deinterlaced, turned upright, cropped and scaled for the network."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple, Self

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from headcount.ingest.deinterlacing import deinterlaced
from headcount.ingest.planes import has_byte_planes, scaled
from headcount.settings.camera import AnalysisSettings
from headcount.settings.picture import width_over_height
from headcount.stages import timed
from headcount_models.errors import HeadcountError

MAX_PIXELS = 64_000_000
# A header may promise a smaller picture than the packets bring. Decoders pad what they allocate.
DECODER_OPTIONS = {"max_pixels": str(MAX_PIXELS * 11 // 10)}
Picture = NDArray[np.uint8]


class TooLargeError(HeadcountError):
    """The input is over a stated limit."""


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise TooLargeError(
            f"{width}×{height} is over the limit of {MAX_PIXELS // 10**6} million pixels"
        )


def without_captions(picture: Picture) -> Picture:
    """Cut off the top and bottom eighth, where cameras write their name and clock."""
    margin = len(picture) // 8
    return picture[margin : len(picture) - margin]


def _without_profile(frame: av.VideoFrame) -> av.VideoFrame:
    """PyAV's `side_data` frees the name of a colour profile twice, which ends the process."""
    graph = av.filter.Graph()
    graph.threads = 1
    graph.link_nodes(
        graph.add_buffer(
            width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)
        ),
        graph.add("sidedata", mode="delete", type="ICC_PROFILE"),
        graph.add("buffersink"),
    ).configure()
    graph.vpush(frame)
    return graph.vpull()


@dataclass(frozen=True)
class Display:
    """How stored pixels are shown: stretched to `width` by `height` after the turn or mirror."""

    width: int
    height: int
    transposed: bool = False
    x_step: int = 1
    y_step: int = 1

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @classmethod
    def of(cls, frame: av.VideoFrame, pixel_aspect: Fraction | None) -> Self:
        width, height = max(1, round(frame.width * (pixel_aspect or 1))), frame.height
        check_pixels(width, height)
        matrix = _without_profile(frame).side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls(width, height)
        # A stored (x, y) is shown at (ax + cy, bx + dy).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        if abs(b) > abs(a):
            return cls(height, width, True, -1 if c < 0 else 1, -1 if b < 0 else 1)
        return cls(width, height, False, -1 if a < 0 else 1, -1 if d < 0 else 1)

    def adjusted(self, settings: AnalysisSettings) -> "Display":
        """Lay a camera's `rotate`, and then its `aspect`, over what the source says of itself."""
        shown = self
        for _ in range(settings.rotate // 90):
            shown = Display(
                shown.height, shown.width, not shown.transposed, -shown.y_step, shown.x_step
            )
        if not settings.aspect:
            return shown
        ratio = width_over_height(settings.aspect)
        # The side that is too short grows, so that no detail is lost.
        height = min(max(shown.height, shown.width / ratio), (MAX_PIXELS / ratio) ** 0.5)
        return replace(shown, width=round(height * ratio), height=round(height))

    def render(
        self, frame: av.VideoFrame, size: tuple[int, int], reformatter: VideoReformatter
    ) -> Picture:
        """Give the upright picture in RGB at (width, height)."""
        width, height = size[::-1] if self.transposed else size
        # Down to a half, OpenCV leaves out no pixel, and takes half of FFmpeg's time.
        is_near = width <= frame.width <= 2 * width and height <= frame.height <= 2 * height
        if is_near and (frame.width, frame.height) != (width, height) and has_byte_planes(frame):
            frame = scaled(frame, (width, height))
        rgb = reformatter.reformat(
            frame, width, height, "rgb24", interpolation="BILINEAR", threads=1
        )
        pixels = np.asarray(rgb.to_ndarray(), np.uint8)
        upright = pixels.transpose(1, 0, 2) if self.transposed else pixels
        return upright[:: self.y_step, :: self.x_step]


@dataclass(frozen=True)
class Decoded:
    """A picture as the decoder gave it.

    Attributes:
        pts_s: Seconds from the start of the source.
        source_frame: Its position in a file or folder.
        arrival_s: When it came from a stream or was recorded, in seconds since the epoch.
        name: Its file's name, if it is an image or from one of several videos.
        missing_s: How much of `pts_s` lies in a recording's gaps: between videos, or of no use.
    """

    stored: av.VideoFrame
    display: Display
    pts_s: float
    source_frame: int | None = None
    arrival_s: float | None = None
    name: str | None = None
    missing_s: float = 0.0

    def render(self) -> Picture:
        """Give the whole picture as displayed, in RGB."""
        picture = self.display.render(self.stored, self.display.size, VideoReformatter())
        return np.array(picture, order="C")


class Pose(NamedTuple):
    """Where a camera looks, against the view that its shapes were drawn on.

    What it shows at p lay at `shift + p * zoom` in that view, in fractions of the picture.
    """

    zoom: float = 1.0
    x: float = 0.0
    y: float = 0.0

    @property
    def shift(self) -> tuple[float, float]:
        return self.x, self.y

    def then(self, other: "Pose") -> "Pose":
        zoom = other.zoom
        return Pose(self.zoom * zoom, self.x * zoom + other.x, self.y * zoom + other.y)


UNMOVED = Pose()


@dataclass(frozen=True)
class Frame:
    """The network's view of a frame. Its point p is displayed at `origin + p * scale`.

    `uncropped` is the picture before its `crop`, at the same scale. If the detector has enlarged
    the frame, `unenlarged` is its picture before that, whose scale `uncropped` keeps.
    """

    source: Decoded
    picture: Picture
    origin: tuple[float, float]
    scale: tuple[float, float]
    uncropped: Picture | None = None
    pose: Pose = UNMOVED
    unenlarged: Picture | None = None

    @property
    def as_shaped(self) -> Picture:
        """Its size does not change with the heads in view."""
        return self.picture if self.unenlarged is None else self.unenlarged

    def to_display(self, xy: NDArray[np.float64]) -> NDArray[np.float64]:
        moved: NDArray[np.float64] = np.add(self.origin, xy * self.scale)
        return moved

    def to_scene(self, xy: NDArray[np.float64]) -> NDArray[np.float64]:
        """Give points in fractions of the view that the shapes were drawn on."""
        fractions = self.to_display(xy) / self.source.display.size
        return np.asarray(fractions * self.pose.zoom + self.pose.shift)

    def mapping_to(self, later: "Frame") -> NDArray[np.float64]:
        """Give the (shift, scale) that leads from this picture's points to those of `later`."""
        unit = np.array([[0.0, 0], [1, 1]])
        (start, end), (later_start, later_end) = self.to_scene(unit), later.to_scene(unit)
        return np.asarray(np.array([start - later_start, end - start]) / (later_end - later_start))


class FrameShaper:
    """Makes `Frame`s for one source, with one scaler."""

    def __init__(self, settings: AnalysisSettings) -> None:
        self._crop = np.reshape(settings.crop or (0, 0, 1, 1), (2, 2))
        self._settings = settings
        self._reformatter = VideoReformatter()

    def shape(self, decoded: Decoded) -> Frame:
        stored = deinterlaced(decoded.stored)
        decoded = replace(decoded, stored=stored, display=decoded.display.adjusted(self._settings))
        displayed = np.array(decoded.display.size)
        size = np.rint(displayed * self._settings.seen_scale(decoded.display.size))
        size = size.clip(1).astype(int)
        start, end = np.rint(self._crop * size).astype(int)
        start = np.minimum(start, size - 1)
        end = np.maximum(end, start + 1)
        with timed("resize"):
            picture = decoded.display.render(
                decoded.stored, tuple(size.tolist()), self._reformatter
            )
        scale = displayed / size
        return Frame(
            decoded,
            picture[start[1] : end[1], start[0] : end[0]],
            tuple(start * scale),
            tuple(scale),
            picture,
        )
