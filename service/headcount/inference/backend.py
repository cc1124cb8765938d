"""What the pipeline asks of a back end."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol

import numpy as np
from numpy.typing import NDArray

from headcount_models.gnanet.inputs import pad
from headcount_models.gnanet.peaks import Heads, find_heads
from headcount_models.gnanet.running import FeaturesT, Runner


class Backend(Protocol[FeaturesT]):
    """Features are opaque, and only points come back, so both steps may stay on a GPU."""

    def encode(self, picture: NDArray[np.uint8]) -> FeaturesT:
        """Encode one (height, width, 3) RGB picture of any size."""

    def locate(self, clip: Sequence[FeaturesT], size: tuple[int, int], threshold: float) -> Heads:
        """Find the heads in the centre of three frames of (width, height), strongest first."""


@dataclass(frozen=True)
class HostBackend(Generic[FeaturesT]):
    """A back end whose maps come back to host memory, where the peaks are found."""

    runner: Runner[FeaturesT]

    def encode(self, picture: NDArray[np.uint8]) -> FeaturesT:
        return self.runner.encode(pad(picture))

    def locate(self, clip: Sequence[FeaturesT], size: tuple[int, int], threshold: float) -> Heads:
        return find_heads(self.runner.maps(clip), size, threshold)


@dataclass(frozen=True)
class Model:
    """A model folder, loaded on a back end."""

    name: str
    threshold: float
    backend_name: str
    backend: Backend[Any]
