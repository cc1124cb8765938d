"""A camera's picked frames and their corrections, in a set of stored pictures."""

import io
import zipfile
from collections.abc import Sequence
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from headcount.ingest.frames import Picture
from headcount.pipeline import Analysed
from headcount.render.pictures import jpeg
from headcount.render.stored import forget_frame, shown_frame, store_frame, stored_frame
from headcount.runtime.errors import require_known
from headcount.settings.camera import AnalysisSettings
from headcount.settings.fields import Point
from headcount.settings.picture import Crop
from headcount.store.pictures import PictureSet, PictureStore
from headcount_models.patches import resized

KIND = "teaching"
_APART_EVERY = 5
_MASKED = (114, 114, 114)


class Picked(BaseModel):
    """`heads` and `sizes` are the model's, in fractions of the frame and of its width."""

    time: str | None
    heads: list[Point]
    sizes: list[float]


class Contents(BaseModel):
    """The frames by number, and what the model saw of the camera's picture as they were picked."""

    version: Literal[1] = 1
    crop: Crop
    masks: list[list[Point]]
    max_side: int | None
    frames: dict[int, Picked] = {}


class Frame(NamedTuple):
    """`heads` are the corrected ones, once it is `checked`. One kept `apart` never trains."""

    number: int
    picked: Picked
    apart: bool
    checked: bool
    heads: list[Point]


class FrameSet:
    """Frames to teach with. They show what the model sees: the crop, with masks painted over."""

    def __init__(self, files: PictureSet, contents: Contents) -> None:
        self.files, self._contents = files, contents

    @classmethod
    def begin(cls, files: PictureSet, settings: AnalysisSettings) -> "FrameSet":
        masks = [list(mask.points) for mask in settings.masks]
        crop = settings.crop or (0, 0, 1, 1)
        frames = cls(files, Contents(crop=crop, masks=masks, max_side=settings.max_side))
        frames._save({})
        return frames

    @classmethod
    def of(cls, pictures: PictureStore, camera: str) -> "FrameSet | None":
        """Give the camera's one set. A crash may have left another, with no contents."""
        for files in pictures.sets(camera, KIND):
            if record := files.record("lesson"):
                return cls(files, Contents.model_validate(record))
        return None

    def add(
        self, number: int, analysed: Analysed, settings: AnalysisSettings, replaced: int | None
    ) -> None:
        store_frame(self.files, number, analysed, settings)
        start, end = np.reshape(self._contents.crop, (2, 2)) * analysed.source.display.size
        heads = analysed.detections.heads
        places = (heads.xy - start) / (end - start)
        inside = ((places >= 0) & (places <= 1)).all(1)
        picked = Picked(
            time=analysed.result["time"],
            heads=places[inside].round(5).tolist(),
            sizes=(heads.size[inside] / (end - start)[0]).round(5).tolist(),
        )
        kept = {each: frame for each, frame in self._contents.frames.items() if each != replaced}
        self._save(kept | {number: picked})
        if replaced is not None:
            forget_frame(self.files, replaced)

    def frames(self) -> list[Frame]:
        return [self.frame(number) for number in self._contents.frames]

    def frame(self, number: int) -> Frame:
        numbers = {str(each): place for place, each in enumerate(self._contents.frames)}
        place = require_known(numbers, str(number), "there is no frame with this number")
        picked, corrected = self._contents.frames[number], self.files.record(f"heads-{number}")
        heads = [(x, y) for x, y in corrected["heads"]] if corrected else picked.heads
        apart = place % _APART_EVERY == _APART_EVERY // 2
        return Frame(number, picked, apart, bool(corrected), heads)

    def correct(self, number: int, heads: Sequence[Point]) -> None:
        self.files.write_record(f"heads-{self.frame(number).number}", {"heads": list(heads)})

    def for_training(self, number: int) -> Picture:
        """It is never blurred, and must not leave the service."""
        return self._seen(stored_frame(self.files, number))

    def shown(self, number: int, settings: AnalysisSettings) -> Picture:
        data = shown_frame(self.files, self.frame(number).number, settings)
        bgr = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
        return self._seen(np.asarray(bgr, np.uint8)[..., ::-1].copy())

    def labels_zip(self, settings: AnalysisSettings) -> bytes:
        """Give the checked frames and `heads.csv`, as `headcount train` reads them."""
        rows = ["frame,x,y"]
        with zipfile.ZipFile(archive := io.BytesIO(), "w") as files:
            for frame in filter(lambda each: each.checked, self.frames()):
                name, picture = f"{frame.number:06}.jpg", self.shown(frame.number, settings)
                files.writestr(name, jpeg(picture, 95))
                heads = in_pixels(frame.heads, picture)
                rows += [f"{name},{x:.1f},{y:.1f}" for x, y in heads] or [f"{name},,"]
            files.writestr("heads.csv", "\n".join(rows) + "\n")
        return archive.getvalue()

    def _seen(self, picture: Picture) -> Picture:
        size = np.array(picture.shape[1::-1])
        for mask in self._contents.masks:
            cv2.fillPoly(picture, [np.rint(np.multiply(mask, size)).astype(np.int32)], _MASKED)
        start, end = np.rint(np.reshape(self._contents.crop, (2, 2)) * size).astype(int)
        start = np.minimum(start, size - 1)
        end = np.maximum(end, start + 1)
        cropped = picture[start[1] : end[1], start[0] : end[0]]
        limits = AnalysisSettings(max_side=self._contents.max_side)
        return scaled(cropped, limits.seen_scale(cropped.shape[1::-1]))

    def _save(self, frames: dict[int, Picked]) -> None:
        contents = self._contents.model_copy(update={"frames": frames})
        self.files.write_record("lesson", contents.model_dump(mode="json"))
        self._contents = contents


def scaled(picture: Picture, factor: float) -> Picture:
    width, height = (max(1, round(side * factor)) for side in picture.shape[1::-1])
    return resized(picture, (width, height))


def in_pixels(heads: Sequence[Point], picture: Picture) -> NDArray[np.float64]:
    return np.reshape(np.array(heads, float), (-1, 2)) * picture.shape[1::-1]
