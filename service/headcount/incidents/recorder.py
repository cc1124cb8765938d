"""Buffers the cameras whose rules keep pictures, and stores an incident when such a rule fires.

It hears of alerts from the store, because in a fleet they fire on the leader.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from headcount.analytics.alerts import Reading, of_area, of_result
from headcount.events import AlertKey, Event
from headcount.incidents.buffer import KEPT_S, SPAN_S, FrameBuffer
from headcount.incidents.incident import IncidentWriter
from headcount.runtime.analyser import Analyser
from headcount.runtime.camera import Camera
from headcount.runtime.registry import Registry
from headcount.settings.alerts import Rule
from headcount.store.pictures import GoneError, NoRoomError, PictureStore
from headcount.store.protocols import StoreError

_log = logging.getLogger(__name__)


def _keeping(rules: Iterable[Rule]) -> list[Rule]:
    return [rule for rule in rules if rule.keep_pictures]


def _values(readings: Iterable[Reading]) -> dict[AlertKey, Any]:
    return {each.key: each.details.get("value") for each in readings}


class IncidentRecorder:
    """`sample` and `store` each have a thread, so that a slow disk costs no picture."""

    def __init__(self, analyser: Analyser, registry: Registry, pictures: PictureStore) -> None:
        self._analyser, self._registry, self._pictures = analyser, registry, pictures
        self._last_event: int | None = None
        self._writers: list[IncidentWriter] = []
        # These two are replaced, never changed in place, so that reading needs no lock.
        self._buffers: Mapping[Camera, FrameBuffer] = {}
        # By camera, the figures of those rules of its areas that keep pictures.
        self._of_areas: Mapping[str, Mapping[AlertKey, Any]] = {}

    def sample(self) -> None:
        """Call it more often than frames come."""
        buffers, clock = {}, self._registry.clock
        for name, camera in self._analyser.cameras.items():
            settings, of_areas = camera.settings, self._of_areas.get(name, {})
            rules = _keeping(settings.alerts)
            if not (rules or of_areas) or settings.privacy == "no_pictures":
                continue
            buffer = buffers[camera] = self._buffers.get(camera) or FrameBuffer()
            buffer.expire(now_s := clock.wall_s())
            if (analysed := camera.fresh()) and buffer.wants(analysed, now_s):
                values = _values(of_result(name, rules, analysed.result))
                buffer.add(analysed, settings, now_s, {**of_areas, **values})
        self._buffers = buffers

    def store(self) -> None:
        # Other tasks report a store that fails.
        with suppress(StoreError):
            log = self._registry.store.events
            if self._last_event is None:
                self._last_event = log.next_id() - 1
            # The events come first, so that the rules which made them are known.
            events, listed = log.recent(self._last_event), self._registry.store.catalogue.cameras()
            self._of_areas = self._read_areas()
            alerts = {name: each.settings.alerts for name, each in listed.items()}
            for event in events:
                self._last_event = event["id"]
                if event.get("state") == "firing":
                    self._begin(event, alerts)
            privacy = {name: each.settings.privacy for name, each in listed.items()}
            self._writers = [w for w in self._writers if self._write(w, privacy.get(w.camera))]

    def _read_areas(self) -> dict[str, dict[AlertKey, Any]]:
        found: dict[str, dict[AlertKey, Any]] = defaultdict(dict)
        areas = (each.settings for each in self._registry.store.catalogue.areas().values())
        ours = {a.id for a in areas if _keeping(a.alerts) and a.cameras & {*self._analyser.cameras}}
        if ours:
            results = self._registry.results()
            for area in (each for each in self._registry.areas if each.settings.id in ours):
                rules = {"alerts": _keeping(area.settings.alerts)}
                values = _values(
                    of_area(area.settings.model_copy(update=rules), area.figures(results))
                )
                for camera in area.settings.cameras:
                    found[camera] |= values
        return dict(found)

    def _begin(self, event: Event, alerts: Mapping[str, Sequence[Rule]]) -> None:
        key = AlertKey(event["camera"], event["area"], event["alert"])
        cameras = [name for name, values in self._of_areas.items() if key in values]
        if key.camera and any(r.id == key.alert for r in _keeping(alerts.get(key.camera, ()))):
            cameras = [key.camera]
        fired_s = datetime.fromisoformat(event["time"]).timestamp()
        self._writers += [
            IncidentWriter(self._pictures, name, key, event["id"], fired_s) for name in cameras
        ]

    def _write(self, writer: IncidentWriter, privacy: str | None) -> bool:
        """Tell whether it goes on. `privacy` is None if the camera has been deleted."""
        camera = self._analyser.cameras.get(writer.camera)
        if not camera or privacy in (None, "no_pictures"):
            return False
        age_s = self._registry.clock.wall_s() - writer.fired_s
        frames = buffer.frames if (buffer := self._buffers.get(camera)) else ()
        try:
            writer.write([each for each in frames if each.blurred or privacy != "blur"])
        except GoneError:
            return False
        except NoRoomError as error:
            about = writer.camera, writer.incident.event, error
            _log.warning("camera %s: pictures of the event %d are not kept: %s", *about)
            return False
        return -KEPT_S < age_s <= SPAN_S + 1
