"""The teacher as a back end. Importing it imports torch and transformers."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from headcount.stages import timed
from headcount_models.gnanet.peaks import Peaks
from headcount_models.patches import Picture
from headcount_models.teacher.fusion import along_tracks
from headcount_models.teacher.network import Teacher


class TeacherBackend:
    """A frame's features are its own peaks, which its neighbours then confirm or not."""

    def __init__(self, folder: Path, device: str) -> None:
        self._teacher = Teacher(folder, cpu=device == "cpu")

    def pace(self) -> str:
        """Time one picture, and say what that means for a recording."""
        started_s = time.monotonic()
        self.encode(np.zeros((360, 640, 3), np.uint8))
        frame_s = time.monotonic() - started_s
        return (
            f"without a GPU, the teacher takes about {frame_s:.1f} s for a frame, and longer if "
            f"its heads are small. A minute of video at 5 FPS takes {5 * frame_s:.0f} minutes"
        )

    def encode(self, picture: Picture) -> Peaks:
        with timed("encoder"):
            return self._teacher.heads(picture)[0]

    def locate(self, clip: Sequence[Peaks], size: tuple[int, int], threshold: float) -> Peaks:
        with timed("peaks"):
            peaks = along_tracks(*clip)
            return peaks.select(peaks.score >= threshold)
