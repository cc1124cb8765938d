"""A recording as it is stored: the frames, what was counted in them, and the tally."""

import hashlib
import json
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from headcount.detections import Detections
from headcount.evaluation.crossings import Crossing
from headcount.results import Direction
from headcount.settings.addresses import displayed
from headcount.settings.camera import AnalysisSettings, CameraSettings, Stage, settings_up_to
from headcount.settings.fields import Identifier, Number, Strict
from headcount.store.pictures import PictureSet, PictureStore
from headcount_models.gnanet.peaks import Heads

KIND = "recording"
MAX_TALLIED = 10_000
_COUNTING = settings_up_to(Stage.CROSSINGS)
_FRAMES, _TRACKS = "frames.jsonl", "tracks.jsonl"

_Seconds = Annotated[Number, Field(ge=0)]


class Tallied(Strict):
    time: Annotated[Number, Field(ge=0, description="Seconds from the recording's start")]
    direction: Direction
    line: Annotated[Identifier | None, Field(description="Needed if there are several")] = None


class Tally(Strict):
    crossings: Annotated[list[Tallied], Field(max_length=MAX_TALLIED)]
    until: Annotated[Number | None, Field(ge=0, description="It covers only this much")] = None
    watched: Annotated[
        list[tuple[_Seconds, _Seconds]] | None,
        Field(max_length=1000, description="It covers only these spans, each as [from, to]"),
    ] = None
    lines: Annotated[
        list[Identifier] | None,
        Field(min_length=1, description="Those it covers. By default, those with a crossing"),
    ] = None
    finished: Annotated[bool, Field(description="Only a finished tally is scored")] = True


class RecordedFrame(NamedTuple):
    """One frame. `missing_s` is how much of its time lies in gaps without frames."""

    time_s: float
    missing_s: float
    size: tuple[int, int]
    crossings: list[tuple[str, Direction]]


def address_digest(camera: CameraSettings) -> str:
    """Give a text that changes with the camera's address, and tells nothing of its secrets."""
    return hashlib.sha256(displayed(camera.url).encode()).hexdigest()[:16]


def changed_settings(before: AnalysisSettings, now: AnalysisSettings) -> list[str]:
    """Name the settings in which they differ so that a line may see other crossings."""
    unnamed = {"__all__": {"name", "min_stay_s", "staff_zones"}}
    old, new = (
        each.model_dump(include=_COUNTING, exclude={"lines": unnamed, "masks": unnamed})
        for each in (before, now)
    )
    return [name for name in old if old[name] != new[name]]


class Recording:
    """A recording's files. Nothing is held in memory, so any worker gives the same answers."""

    def __init__(self, files: PictureSet) -> None:
        self.files, self.id, self.start_s = files, files.id, files.taken_s or 0.0

    def begin(self, camera: CameraSettings, model: str) -> None:
        """Only what decides a line's count is stored, so no address and no password."""
        settings = camera.model_dump(mode="json", include=set(_COUNTING))
        named = {zone for line in camera.lines for zone in line.staff_zones}
        if named:
            settings["zones"] = [z.model_dump(mode="json") for z in camera.zones if z.id in named]
        setup = {"settings": settings, "model": model, "address": address_digest(camera)}
        self.files.write_record("begun", setup)

    @property
    def setup(self) -> dict[str, Any]:
        """What it was recorded with. It is empty until the first frame."""
        return self.files.record("begun")

    @property
    def settings(self) -> AnalysisSettings:
        return AnalysisSettings.model_validate(self.setup.get("settings", {}))

    def add(self, frame: RecordedFrame, people: Detections) -> None:
        """The picture must be stored already. The frame counts once its row is written whole."""
        tracked = people.select(people.track > 0)
        columns = tracked.track, tracked.xy, tracked.size, tracked.foot, tracked.origin
        for name, row in ((_TRACKS, np.column_stack(columns).round(2).tolist()), (_FRAMES, frame)):
            self.files.append(name, json.dumps(row, separators=(",", ":")).encode() + b"\n")

    def extent(self) -> tuple[int, RecordedFrame | None]:
        """Give the number of frames, and the last of them."""
        rows = self._rows(_FRAMES)
        return len(rows), _frame(rows[-1]) if rows else None

    @property
    def length_s(self) -> float:
        return last.time_s if (last := self.extent()[1]) else 0.0

    def frames(self) -> list[RecordedFrame]:
        return [_frame(row) for row in self._rows(_FRAMES)]

    def people(self, frames: slice = slice(None)) -> Iterator[Detections]:
        """Give the tracks that the camera had in each frame, in pixels of that frame's `size`."""
        for row in self._rows(_TRACKS)[frames]:
            table = np.reshape(json.loads(row), (-1, 8))
            found = Detections.of(Heads(table[:, 1:3], np.ones(len(table)), table[:, 3]))
            found.track[:], found.foot[:], found.origin[:] = (
                table[:, 0],
                table[:, 4:6],
                table[:, 6:],
            )
            yield found

    def counted(self) -> list[Crossing]:
        """Give the crossings that the camera counted while it was recorded."""
        return [
            Crossing(frame.time_s, *each) for frame in self.frames() for each in frame.crossings
        ]

    @property
    def tally(self) -> Tally | None:
        record = self.files.record("tally")
        return Tally.model_validate(record) if record else None

    def keep_tally(self, tally: Tally) -> None:
        self.files.write_record("tally", tally.model_dump())

    def _rows(self, name: str) -> list[bytes]:
        """A row that a crash or a full disk has cut short is left out."""
        return (self.files.read(name) or b"").split(b"\n")[:-1]


def _frame(row: bytes) -> RecordedFrame:
    time_s, missing_s, (width, height), crossings = json.loads(row)
    return RecordedFrame(time_s, missing_s, (width, height), crossings)


def recordings_of(pictures: PictureStore, camera: str | None = None) -> list[Recording]:
    return [Recording(files) for files in pictures.sets(camera, KIND)]


def newest_tallied(pictures: PictureStore, camera: str) -> Recording | None:
    for recording in recordings_of(pictures, camera):
        if (tally := recording.tally) and tally.finished:
            return recording
    return None
