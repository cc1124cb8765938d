"""A recording as it lies in its album: the frames, what was counted in them, and the tally."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from headcount.detections import Detections
from headcount.evaluation.crossings import Crossing, Direction
from headcount.settings.camera import AnalysisSettings, Stage, settings_up_to
from headcount.settings.fields import Identifier, Number, Strict
from headcount.store.pictures import PictureSet, PictureStore
from headcount_models.gnanet.peaks import Heads

KIND = "recording"
MAX_TALLIED = 10_000
_COUNTING = settings_up_to(Stage.CROSSINGS)
_FRAMES, _TRACKS = "frames.jsonl", "tracks.jsonl"

State = Literal["waiting", "recording", "done", "failed"]


class Tallied(Strict):
    time: Annotated[Number, Field(ge=0, description="Seconds from the recording's start")]
    direction: Direction
    line: Annotated[Identifier | None, Field(description="Needed if there are several")] = None


class Tally(Strict):
    crossings: Annotated[list[Tallied], Field(max_length=MAX_TALLIED)]
    until: Annotated[Number | None, Field(ge=0, description="It covers only this much")] = None
    finished: Annotated[bool, Field(description="Only a finished tally is scored")] = True


class Shot(NamedTuple):
    """One frame. `missing_s` is how much of its time lies in gaps without frames."""

    time_s: float
    missing_s: float
    size: tuple[int, int]
    crossings: list[tuple[str, Direction]]


def counting_settings(settings: AnalysisSettings) -> AnalysisSettings:
    """Give only what decides a line's count, so with no address and no password."""
    return AnalysisSettings.model_validate(settings.model_dump(include=_COUNTING))


def changed_settings(before: AnalysisSettings, now: AnalysisSettings) -> list[str]:
    """Name the settings in which they differ so that a line may count otherwise."""
    unnamed = {"__all__": {"name"}}
    old, new = (
        each.model_dump(include=_COUNTING, exclude={"lines": unnamed, "masks": unnamed})
        for each in (before, now)
    )
    return [name for name in old if old[name] != new[name]]


class Recording:
    """Nothing is held in memory, so any worker gives the same answers."""

    def __init__(self, album: PictureSet) -> None:
        self.album, self.id, self.start_s = album, album.id, album.taken_s or 0.0

    @classmethod
    def plan(cls, pictures: PictureStore, camera: str, start_s: float, end_s: float) -> "Recording":
        album = pictures.create(camera, KIND, start_s)
        album.write_record("plan", {"end_s": end_s})
        return cls(album)

    @property
    def end_s(self) -> float:
        return float((self.album.record("plan") or {"end_s": self.start_s})["end_s"])

    def begin(self, settings: AnalysisSettings, model: str) -> None:
        record = counting_settings(settings).model_dump(mode="json")
        self.album.write_record("begun", {"settings": record, "model": model})

    @property
    def begun(self) -> dict[str, Any] | None:
        return self.album.record("begun") or None

    @property
    def settings(self) -> AnalysisSettings:
        return AnalysisSettings.model_validate((self.begun or {}).get("settings", {}))

    @property
    def model(self) -> str | None:
        return (self.begun or {}).get("model")

    def add(self, shot: Shot, people: Detections) -> None:
        """The frame itself must be stored already. It counts once its `Shot` is written whole."""
        tracked = people.select(people.track > 0)
        columns = tracked.track, tracked.xy, tracked.size, tracked.foot, tracked.origin
        for name, row in ((_TRACKS, np.column_stack(columns).round(2).tolist()), (_FRAMES, shot)):
            self.album.append(name, json.dumps(row, separators=(",", ":")).encode() + b"\n")

    def end(self, cause: str | None = None) -> None:
        """`cause` tells why it ends early."""
        if not self.ended:
            self.album.write_record("ended", {"cause": cause})

    @property
    def ended(self) -> dict[str, Any] | None:
        return self.album.record("ended") or None

    def state(self, now_s: float) -> State:
        if self.ended:
            return "done" if self.extent()[0] else "failed"
        return "waiting" if now_s < self.start_s else "recording"

    def extent(self) -> tuple[int, Shot | None]:
        """Give the number of frames, and the last of them."""
        rows = self._rows(_FRAMES)
        return len(rows), _shot(rows[-1]) if rows else None

    def shots(self) -> list[Shot]:
        return [_shot(row) for row in self._rows(_FRAMES)]

    def people(self, frames: slice = slice(None)) -> Iterator[Detections]:
        """Give the tracks that the camera had in each frame, in pixels of the `Shot`'s size."""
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
        return [Crossing(shot.time_s, *each) for shot in self.shots() for each in shot.crossings]

    @property
    def tally(self) -> Tally | None:
        record = self.album.record("tally")
        return Tally.model_validate(record) if record else None

    def keep_tally(self, tally: Tally) -> None:
        self.album.write_record("tally", tally.model_dump())

    def _rows(self, name: str) -> list[bytes]:
        """A row that a crash or a full disk has cut short is left out."""
        return (self.album.read(name) or b"").split(b"\n")[:-1]


def _shot(row: bytes) -> Shot:
    time_s, missing_s, (width, height), crossings = json.loads(row)
    return Shot(time_s, missing_s, (width, height), crossings)


def recordings_of(pictures: PictureStore, camera: str | None = None) -> list[Recording]:
    return [Recording(album) for album in pictures.sets(camera, KIND)]


def newest_tallied(pictures: PictureStore, camera: str) -> Recording | None:
    for recording in recordings_of(pictures, camera):
        if (tally := recording.tally) and tally.finished:
            return recording
    return None
