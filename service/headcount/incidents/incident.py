"""One camera's stored pictures of one alert, with the rule's figure at each."""

import math
from collections.abc import Sequence

from pydantic import BaseModel, Field, ValidationError

from headcount.events import AlertKey
from headcount.incidents.buffer import SPAN_S, BufferedFrame
from headcount.render.stored import store_jpeg
from headcount.store.pictures import PictureSet, PictureStore
from headcount_models.errors import HeadcountError

KIND = "incident"
FORMAT_VERSION = 1


class Moment(BaseModel):
    time_s: float = Field(description="From the alert, so under 0 before it")
    value: float | None = Field(description="The figure that the rule watches")


class Incident(BaseModel):
    """The record beside the pictures. The nth of `frames` is picture n."""

    version: int = FORMAT_VERSION
    event: int
    width: int = 0
    height: int = 0
    frames: list[Moment] = []


def find(pictures: PictureStore, camera: str, event: int) -> tuple[PictureSet, Incident] | None:
    for files in pictures.sets(camera, KIND):
        try:
            incident = Incident.model_validate_json(files.read(f"{KIND}.json") or "")
        except (ValidationError, HeadcountError):
            continue
        if (incident.version, incident.event) == (FORMAT_VERSION, event):
            return files, incident
    return None


class IncidentWriter:
    """The record follows the pictures, so that an incident which is cut short can be played."""

    def __init__(
        self, pictures: PictureStore, camera: str, key: AlertKey, event: int, fired_s: float
    ) -> None:
        self._pictures, self.camera, self._key, self.fired_s = pictures, camera, key, fired_s
        self.incident, self._written_s = Incident(event=event), -math.inf
        self._files: PictureSet | None = None

    def write(self, frames: Sequence[BufferedFrame]) -> None:
        """Store those that belong to it, and are not stored yet."""
        near = (each for each in frames if abs(each.time_s - self.fired_s) <= SPAN_S)
        new = [each for each in near if each.time_s > self._written_s]
        if not new:
            return
        self._files = self._files or self._pictures.create(self.camera, KIND, self.fired_s)
        incident = self.incident
        try:
            for frame in new:
                store_jpeg(self._files, len(incident.frames), frame.jpeg, blurred=frame.blurred)
                time_s = round(frame.time_s - self.fired_s, 2)
                incident.frames.append(Moment(time_s=time_s, value=frame.values.get(self._key)))
                (incident.width, incident.height), self._written_s = frame.size, frame.time_s
        finally:
            if incident.frames:
                self._files.write_record(KIND, incident.model_dump())
            else:
                self._files.delete()
