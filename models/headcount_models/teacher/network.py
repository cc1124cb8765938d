"""The teacher's networks together: from a picture of any size to its peaks and bodies."""

import itertools
import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch

from headcount_models.folder import TeacherManifest
from headcount_models.gnanet.peaks import Peaks, find_heads
from headcount_models.hardware import Hardware
from headcount_models.patches import Picture
from headcount_models.teacher.config import PATCH_PX
from headcount_models.teacher.decoder import Decoder
from headcount_models.teacher.fusion import MIN_SCORE, Bodies, joined, with_bodies
from headcount_models.teacher.pretrained import Detr, Dinov2
from headcount_models.weights import load_weights

# The areas, in pixels, at which DINOv2 and DETR see a picture.
_HEADS_AREA, _BODIES_AREA = 644 * 364, 900 * 560
_MAX_ENLARGEMENT = 2.5
# A quarter of the picture is enlarged if DINOv2 saw a likely head under the first size there. The
# heads under the second size are then taken from the enlargement.
_SMALL_PX, _FINER_PX = 13.0, 20.0
_LIKELY = 0.4
_QUARTER_MARGIN = 0.05


class Teacher:
    """Runs on a GPU if there is one, unless it is told to take the `cpu`."""

    def __init__(self, folder: Path, *, cpu: bool = False) -> None:
        config = TeacherManifest.read(folder).config
        self.hardware = hardware = Hardware(cpu=cpu)
        self._decoder = Decoder(config).eval()
        load_weights(self._decoder, folder)
        hardware.place(self._decoder)
        self._backbone, self._detr = Dinov2(config, hardware), Detr(config.bodies, hardware)

    def heads(self, picture: Picture) -> tuple[Peaks, Bodies]:
        """Give the peaks as the bodies bear them out, strongest first, and those bodies."""
        bodies = self.bodies(picture)
        size = picture.shape[1], picture.shape[0]
        return with_bodies(self.peaks(picture), bodies, size), bodies

    def bodies(self, picture: Picture) -> Bodies:
        found = self._detr.bodies(_resized(picture, _scale(picture, _BODIES_AREA), 1))
        return Bodies(found.boxes * (picture.shape[1::-1] * 2), found.score)

    def peaks(self, picture: Picture) -> Peaks:
        """Look at the whole picture, and again at each quarter that has small heads."""
        scale, size = _scale(picture, _HEADS_AREA), np.array(picture.shape[1::-1])
        peaks = self._peaks_at(picture, scale)
        if 2 * scale > _MAX_ENLARGEMENT:
            return peaks
        parts, replaced = [], np.zeros(len(peaks), bool)
        for quarter in map(np.array, itertools.product((0, 1), repeat=2)):
            within = ((peaks.xy >= size / 2) == quarter).all(1)
            if (within & (peaks.size * scale < _SMALL_PX) & (peaks.score > _LIKELY)).any():
                start = (size * quarter * (0.5 - _QUARTER_MARGIN)).astype(int)
                end = start + np.ceil(size * (0.5 + _QUARTER_MARGIN)).astype(int)
                finer = self.peaks(picture[start[1] : end[1], start[0] : end[0]])
                finer = replace(finer, xy=finer.xy + start)
                own = ((finer.xy >= size / 2) == quarter).all(1)
                parts.append(finer.select(own & (finer.size * scale < 1.3 * _FINER_PX)))
                replaced |= within & (peaks.size * scale < _FINER_PX)
        return joined([peaks.select(~replaced), *parts])

    @torch.no_grad()
    def _peaks_at(self, picture: Picture, scale: float) -> Peaks:
        seen = _resized(picture, scale, PATCH_PX)
        with self.hardware.autocast():
            maps = self._decoder(self._backbone.features(seen))[0].cpu().contiguous().numpy()
        peaks = find_heads(maps, (seen.shape[1], seen.shape[0]), MIN_SCORE)
        return peaks.scaled(np.divide(picture.shape[1::-1], seen.shape[1::-1]))


def _scale(picture: Picture, area: int) -> float:
    return min(math.sqrt(area / picture[..., 0].size), _MAX_ENLARGEMENT)


def _resized(picture: Picture, scale: float, step_px: int) -> Picture:
    size = [step_px * max(1, round(side * scale / step_px)) for side in picture.shape[1::-1]]
    kind = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, size, interpolation=kind), np.uint8)
