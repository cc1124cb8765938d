"""Adopts or suggests each self-taught model once, and makes the event that says so."""

import math
from collections.abc import Callable
from functools import partial

from headcount.history.periods import DAY_S
from headcount.results import timestamp
from headcount.runtime.registry import Registry
from headcount.settings.camera import CameraSettings
from headcount.store.taught import TaughtModel

_EVERY_S = 1.0


class Adoption:
    """The log of events tells which models are dealt with. So one that was given up stays so."""

    def __init__(self, registry: Registry, emit: Callable[..., object]) -> None:
        self._registry, self._emit, self._checked_s = registry, emit, -math.inf
        self._done = set[str]()

    def check(self) -> None:
        store, clock = self._registry.store, self._registry.clock
        if clock.steady_s() - self._checked_s < _EVERY_S:
            return
        self._checked_s, since = clock.steady_s(), timestamp(clock.wall_s() - DAY_S)
        cameras = store.catalogue.cameras()
        if all(each.settings.self_teaching == "off" for each in cameras.values()):
            return
        taught = store.models.listed().values()
        new = [m for m in taught if m.self_taught and m.time > since and m.name not in self._done]
        if new:
            self._done |= {e["model"] for e in store.events.recent() if e["type"] == "teaching"}
        for model in new:
            if model.name not in self._done and (listed := cameras.get(model.camera)):
                camera = listed.settings
                if not listed.read_only and _adopting(model, camera) != camera:
                    camera = self._registry.change(camera.id, partial(_adopting, model)).settings
                self._tell(model, camera, read_only=listed.read_only)

    def _tell(self, model: TaughtModel, camera: CameraSettings, *, read_only: bool) -> None:
        old, new = (each.false + each.missed for each in (model.old, model.new))
        state = "adopted" if camera.model == model.name else "suggested"
        text = (
            f"self-teaching has {state} the model {model.name}, which is clearly better: on "
            f"{model.apart_frames} frames that it has not learnt from, it differs from the "
            f"labels in {new} heads, and {model.old.model} in {old}"
        )
        if read_only and state == "suggested":
            text += "; to adopt it, give its name as the camera's model in the config file"
        about = {"model": model.name, "previous": model.previous, "text": text}
        self._emit("teaching", camera=camera.id, state=state, **about)


def _adopting(model: TaughtModel, camera: CameraSettings) -> CameraSettings:
    """The comparison holds only against the settings that the camera had then."""
    then = "adopt", model.previous, model.previous_threshold
    if (camera.self_teaching, camera.model, camera.threshold) != then:
        return camera
    return camera.model_copy(update={"model": model.name, "threshold": None})
