"""What the pipeline asks of a back end."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from headcount.inference.enlarging import WANTED_AREA_PX
from headcount.stages import timed
from headcount_models.acsiam.config import ACSiamConfig
from headcount_models.gnanet.inputs import pad
from headcount_models.gnanet.peaks import Peaks, find_heads
from headcount_models.gnanet.running import FeaturesT, Runner
from headcount_models.macn.config import MACNConfig
from headcount_models.patches import Embed, Picture
from headcount_models.reid.config import ReidConfig

_ConfigT = TypeVar("_ConfigT")


class Backend(Protocol[FeaturesT]):
    """Features are opaque, and only points come back, so both steps may stay on a GPU.

    Several threads may call it at once.
    """

    def encode(self, picture: Picture) -> FeaturesT:
        """Encode one (height, width, 3) RGB picture of any size."""

    def locate(self, clip: Sequence[FeaturesT], size: tuple[int, int], threshold: float) -> Peaks:
        """Find the peaks in the centre of three frames of (width, height), strongest first."""


class ByCell(Protocol[FeaturesT]):
    """A `Runner` that computes some cells of a source's picture, and remembers the rest."""

    def encode(
        self, picture: Picture, chosen: NDArray[np.bool_], last: FeaturesT | None, /
    ) -> FeaturesT: ...

    def maps(self, clip: Sequence[FeaturesT], one_draw: bool, /) -> NDArray[np.float32]: ...


@dataclass(frozen=True)
class HostBackend(Generic[FeaturesT]):
    """A back end whose maps come back to host memory, where the peaks are found."""

    runner: Runner[FeaturesT]
    by_cell: ByCell[Any] | None = None

    def encode(self, picture: Picture) -> FeaturesT:
        with timed("encoder"):
            return self.runner.encode(pad(picture))

    def locate(self, clip: Sequence[FeaturesT], size: tuple[int, int], threshold: float) -> Peaks:
        with timed("attention"):
            maps = self.runner.maps(clip)
        with timed("peaks"):
            return find_heads(maps, size, threshold)

    def encode_cells(self, padded: Picture, chosen: NDArray[np.bool_], last: Any) -> Any:
        """Encode at least the `chosen` cells anew. The others may be those of `last`."""
        if not self.by_cell:
            return self.encode(padded) if chosen.any() else last
        with timed("encoder"):
            return self.by_cell.encode(padded, chosen, last)

    def locate_cells(
        self, clip: Sequence[Any], size: tuple[int, int], threshold: float, one_draw: bool = False
    ) -> Peaks:
        """As `locate`, for `encode_cells`. Each of a source's frames must come here, in order."""
        with timed("attention"):
            maps = self.by_cell.maps(clip, one_draw) if self.by_cell else self.runner.maps(clip)
        with timed("peaks"):
            return find_heads(maps, size, threshold)


@dataclass(frozen=True)
class Embedding(Generic[_ConfigT]):
    """A loaded re-ID, ACSiam or MACN model."""

    name: str
    config: _ConfigT
    embed: Embed


@dataclass(frozen=True)
class Model:
    """The networks, on a back end that `workers` frames keep busy.

    A picture under `min_area_px` is enlarged for them.
    """

    name: str
    threshold: float
    backend_name: str
    device: str
    backend: Backend[Any]
    workers: int
    reid: Embedding[ReidConfig]
    acsiam: Embedding[ACSiamConfig]
    macn: Embedding[MACNConfig]
    easing: float = 0.0
    verifier: Embed | None = None
    min_area_px: int = WANTED_AREA_PX

    @property
    def low_score(self) -> float | None:
        """The lowest score at which a track's past can make a peak count."""
        return self.threshold - self.easing if self.easing else None
