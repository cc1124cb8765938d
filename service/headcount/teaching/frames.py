"""A camera's picked frames, with their labels and corrections, in a set of stored pictures."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from headcount.inference.enlarging import WANTED_AREA_PX, Enlarger
from headcount.ingest.frames import Picture
from headcount.render.pictures import jpeg
from headcount.render.stored import forget_frame, frame_name, shown_frame, store_frame, stored_frame
from headcount.runtime.errors import require_known
from headcount.settings.camera import AnalysisSettings
from headcount.settings.fields import Point
from headcount.settings.picture import Crop
from headcount.store.pictures import GoneError, PictureSet, PictureStore
from headcount.teaching.hindsight import Seen
from headcount.teaching.light import is_night
from headcount_models.data.labels import Labels
from headcount_models.gnanet.peaks import Heads
from headcount_models.patches import resized

KIND = "teaching"
MIN_FRAMES = 10
_APART_SHARE = 0.2
# No frame trains within this share of the whole time of one that is kept apart.
_GAP_SHARE, _MIN_GAP_S, _MAX_GAP_S = 0.05, 2.0, 600.0
_MASKED = (114, 114, 114)

# One that is `near` to those kept apart neither trains nor tests.
Role = Literal["trains", "near", "apart"]


class Picked(BaseModel):
    """What the camera made of a frame. Places are in fractions of it, and sizes of its width.

    Attributes:
        at_s: Its time on any clock that all frames share. A still has none.
        heads, sizes: Those that `model` counted.
        sightings: Rows of x, y, size, score and track score, as `hindsight.Sightings` has them.
    """

    time: str | None
    heads: list[Point]
    sizes: list[float]
    at_s: float | None = None
    night: bool = False
    model: str | None = None
    sightings: list[tuple[float, float, float, float, float]] = []


class Labelled(BaseModel):
    """A frame's labels from the teacher and the camera's tracks, in the units of `Picked`.

    Attributes:
        ignore: Left, top, right and bottom of the places that nothing has settled.
        teachers, teachers_sizes: The heads that the teacher alone would count.
        height: The frame's, as a fraction of its width.
    """

    heads: list[Point]
    sizes: list[float]
    feet: list[tuple[float, float] | None]
    ignore: list[tuple[float, float, float, float]]
    teachers: list[Point]
    teachers_sizes: list[float]
    height: float


class Found(BaseModel):
    """The heads of the last comparison, by frame. `name` is the new model's."""

    name: str | None = None
    old: dict[int, list[Point]] = {}
    new: dict[int, list[Point]] = {}


class Contents(BaseModel):
    """The frames by number, and what the model saw of the camera's picture as they were picked."""

    version: Literal[1] = 1
    crop: Crop
    masks: list[list[Point]]
    max_side: int | None
    frames: dict[int, Picked] = {}


class Frame(NamedTuple):
    """`heads` are the best there are: the `checked` ones, the `labelled` ones, or the model's."""

    number: int
    picked: Picked
    role: Role
    labelled: Labelled | None
    checked: bool
    heads: list[Point]

    @property
    def is_usable(self) -> bool:
        return self.checked or self.labelled is not None

    @property
    def sizes(self) -> list[float]:
        return (self.labelled or self.picked).sizes

    @property
    def doubt(self) -> int:
        """The places that nothing has settled, and the heads by which labels and model differ."""
        own = self.labelled
        return len(own.ignore) + abs(len(own.heads) - len(self.picked.heads)) if own else 0

    def labels(self, picture: Picture) -> Labels:
        """Give them in the pixels of the frame's picture, at whatever size that is."""
        xy, size = in_pixels(self.heads, picture), np.array(picture.shape[1::-1])
        if self.checked or not (own := self.labelled):
            return Labels.of_points(xy)
        feet = in_pixels([foot or (np.nan, np.nan) for foot in own.feet], picture)
        ignore = np.reshape(own.ignore, (-1, 4)) * np.tile(size, 2)
        return Labels(xy, np.multiply(own.sizes, size[0]), ignore, feet=feet)


def roles(frames: Mapping[int, Picked]) -> dict[int, Role]:
    """Keep the last frames by day and the last by night apart, behind a gap in time."""
    apart = set[int]()
    for night in False, True:
        numbers = sorted(number for number, each in frames.items() if each.night == night)
        apart.update(numbers[len(numbers) - round(_APART_SHARE * len(numbers)) :])
    times = {number: each.at_s for number, each in frames.items() if each.at_s is not None}
    gap_s = np.clip(_GAP_SHARE * np.ptp([*times.values()] or [0]), _MIN_GAP_S, _MAX_GAP_S)
    tested_s = np.array([times[number] for number in apart & times.keys()])
    near = {number for number, at_s in times.items() if (abs(tested_s - at_s) < gap_s).any()}
    return {n: "apart" if n in apart else "near" if n in near else "trains" for n in frames}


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

    @classmethod
    def in_folder(cls, pictures: Path, camera: str) -> "FrameSet":
        """Open it for a process that adds no pictures, and so needs no room."""
        if not (frames := cls.of(PictureStore(pictures, days=0, max_bytes=0), camera)):
            raise GoneError
        return frames

    @property
    def picked(self) -> Mapping[int, Picked]:
        return self._contents.frames

    @property
    def is_labelled(self) -> bool:
        return bool(self.files.record("labels"))

    @property
    def has_its_pictures(self) -> bool:
        """A restored backup has only their records."""
        return all((self.files.folder / frame_name(number)).exists() for number in self.picked)

    def add(self, number: int, seen: Seen, settings: AnalysisSettings, goes: int | None) -> None:
        """It takes the place of the frame that `goes`."""
        analysed, own = seen.analysed, seen.sightings
        store_frame(self.files, number, analysed, settings)
        start, end = np.reshape(self._contents.crop, (2, 2)) * analysed.source.display.size

        def rows(heads: Heads, *columns: NDArray[np.float64]) -> NDArray[np.float64]:
            places = (heads.xy - start) / (end - start)
            table = np.column_stack([places, heads.size / (end - start)[0], *columns])
            return np.asarray(table[((places >= 0) & (places <= 1)).all(1)].round(5))

        counted = rows(analysed.detections.heads)
        picked = Picked(
            time=analysed.result["time"],
            heads=counted[:, :2].tolist(),
            sizes=counted[:, 2].tolist(),
            at_s=seen.at_s,
            night=is_night(self.for_training(number)),
            model=analysed.result["model"],
            sightings=rows(own, own.score, own.track_score).tolist(),
        )
        kept = {each: frame for each, frame in self._contents.frames.items() if each != goes}
        self._save(kept | {number: picked})
        if goes is not None:
            forget_frame(self.files, goes)

    def frames(self) -> list[Frame]:
        labels = self.files.record("labels")
        return [self._frame(*each, labels) for each in self._roles(labels).items()]

    def frame(self, number: int) -> Frame:
        labels = self.files.record("labels")
        by_text = {str(each): role for each, role in self._roles(labels).items()}
        role = require_known(by_text, str(number), "there is no frame with this number")
        return self._frame(number, role, labels)

    def _roles(self, labels: Mapping[str, object]) -> dict[int, Role]:
        """Once the teacher has labelled frames, only those count."""
        frames = self._contents.frames.items()
        return roles({n: each for n, each in frames if not labels or str(n) in labels})

    def _frame(self, number: int, role: Role, labels: Mapping[str, object]) -> Frame:
        picked, corrected = self._contents.frames[number], self.files.record(f"heads-{number}")
        labelled = Labelled.model_validate(own) if (own := labels.get(str(number))) else None
        heads = [(x, y) for x, y in corrected["heads"]] if corrected else (labelled or picked).heads
        return Frame(number, picked, role, labelled, bool(corrected), heads)

    def keep_labels(self, labels: Mapping[int, Labelled]) -> None:
        self.files.write_record("labels", {str(n): each.model_dump() for n, each in labels.items()})

    def keep_found(self, name: str, old: Mapping[int, object], new: Mapping[int, object]) -> None:
        """Note what the old model, and the new one of this name, found in the frames kept apart."""
        self.files.write_record("found", {"name": name, "old": old, "new": new})

    def found(self) -> Found:
        return Found.model_validate(self.files.record("found"))

    def correct(self, number: int, heads: Sequence[Point]) -> None:
        self.files.write_record(f"heads-{self.frame(number).number}", {"heads": list(heads)})

    def for_training(self, number: int) -> Picture:
        """It is never blurred, and must not leave the service."""
        return self._seen(stored_frame(self.files, number))

    def enlargement(self, frames: Sequence[Frame]) -> float:
        """Give the factor by which the detector enlarges a camera that shows these frames."""
        enlarger = Enlarger(0 if self._contents.max_side else WANTED_AREA_PX)
        number, sizes = frames[0].number, [size for frame in frames for size in frame.sizes]
        enlarger.note(np.multiply(sizes, self.for_training(number).shape[1]))
        return enlarger.factor(stored_frame(self.files, number).shape[:2])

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


def doubtful_first(frames: Sequence[Frame]) -> list[Frame]:
    """Those that are kept apart are spread among the others, so that any ten hold both kinds."""

    def place(frame: Frame) -> tuple[bool, float]:
        alike = [each.number for each in ranked if each.role == frame.role]
        return frame.role == "near", alike.index(frame.number) / len(alike)

    ranked = sorted(frames, key=lambda frame: -frame.doubt)
    return sorted(ranked, key=place)


def why_not_enough(frames: Sequence[Frame]) -> str | None:
    """Say what the frames lack for fine-tuning, if anything."""
    usable = [frame for frame in frames if frame.is_usable]
    if len(usable) < MIN_FRAMES:
        return f"at least {MIN_FRAMES} frames that differ must be labelled or checked first"
    if not {"trains", "apart"} <= {frame.role for frame in usable}:
        return (
            "it takes labelled or checked frames both among those that are kept apart and well "
            "before them"
        )
    if not any(frame.heads for frame in usable if frame.role == "trains"):
        return "the frames that would train have no heads to learn from"
    return None


def scaled(picture: Picture, factor: float) -> Picture:
    width, height = (max(1, round(side * factor)) for side in picture.shape[1::-1])
    return resized(picture, (width, height))


def in_pixels(heads: Sequence[Point], picture: Picture) -> NDArray[np.float64]:
    return np.reshape(np.array(heads, float), (-1, 2)) * picture.shape[1::-1]
