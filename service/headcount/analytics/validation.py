"""Faults of settings that are well formed but cannot work, such as a line under a mask.

They are checked when settings are given, and not when they are read from a store. So a camera that
has such a fault still runs, and an edit is refused only for the faults that it adds.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from headcount.analytics.floor import FloorPlan
from headcount.analytics.visibility import hidden_share, sees_nothing
from headcount.settings.addresses import has_ambiguous_login
from headcount.settings.alerts import Rule
from headcount.settings.area import AreaSettings
from headcount.settings.camera import AnalysisSettings, CameraSettings
from headcount.settings.destinations import DestinationSettings
from headcount.settings.times import length_s

_SettingsT = TypeVar("_SettingsT")
_Owner = CameraSettings | AreaSettings
_AMBIGUOUS = (
    "it is not clear where its password ends; give the password in its own field, "
    "and write any other @ as %40"
)


class Fault(NamedTuple):
    """`place` is the path to the field. `subject` tells it from other faults of the same words."""

    place: tuple[str | int, ...]
    message: str
    subject: object = None


def camera_faults(camera: AnalysisSettings, before: AnalysisSettings | None = None) -> list[Fault]:
    return _added(_of_camera, camera, before)


def area_faults(
    area: AreaSettings, cameras: Mapping[str, CameraSettings], before: AreaSettings | None = None
) -> list[Fault]:
    return _added(lambda each: _of_area(each, cameras), area, before)


def destination_faults(
    owner: _Owner, known: Iterable[DestinationSettings], before: _Owner | None = None
) -> list[Fault]:
    ids = {each.id for each in known}

    def faults(settings: _Owner) -> Iterator[Fault]:
        for field in ("alerts", "reports"):
            for index, item in enumerate(getattr(settings, field, ())):
                for name in sorted({*item.notify} - ids):
                    yield Fault((field, index, "notify"), f"the config has no destination {name}")

    return _added(faults, owner, before)


def density_errors(camera: AnalysisSettings) -> dict[str, str]:
    """By zone, why the camera's `floor` gives it no density."""
    if not camera.floor or not camera.zones:
        return {}
    plan = FloorPlan(camera.floor)
    return {
        zone.id: f"the zone {zone.id} reaches the horizon of the measured floor, so its area has "
        "no end; draw the zone smaller, or check the floor's four corners"
        for zone in camera.zones
        if plan.floor_area_m2(zone.points) is None
    }


def _added(
    faults: Callable[[_SettingsT], Iterable[Fault]], after: _SettingsT, before: _SettingsT | None
) -> list[Fault]:
    found = list(faults(after))
    known = [each[1:] for each in faults(before)] if found and before else []
    return [each for each in found if each[1:] not in known]


def _of_camera(camera: AnalysisSettings) -> Iterator[Fault]:
    if isinstance(camera, CameraSettings) and has_ambiguous_login(camera.url):
        yield Fault(("url",), _AMBIGUOUS, hash(camera.url))
    for kind in ("zone", "line"):
        for index, shape in enumerate(getattr(camera, f"{kind}s")):
            if hidden_share(shape, camera) == 1:
                yield Fault(
                    (f"{kind}s", index),
                    f"the {kind} {shape.id} cannot be seen, as all of it is outside the crop or "
                    "under a mask; move or delete one of them",
                )

    def obstacle(rule: Rule) -> str | None:
        if rule.measure == "density":
            return density_errors(camera).get(rule.zone or "")
        return "masks hide the whole picture" if not rule.below and sees_nothing(camera) else None

    yield from _of_rules(camera.alerts, obstacle)


def _of_area(area: AreaSettings, cameras: Mapping[str, CameraSettings]) -> Iterator[Fault]:
    for field, kind in (("zones", "zone"), ("doors", "line")):
        for index, part in enumerate(getattr(area, field)):
            if not (camera := cameras.get(part.camera)):
                yield Fault((field, index, "camera"), "there is no camera with this id", part)
            elif getattr(part, kind) not in {None, *(s.id for s in getattr(camera, f"{kind}s"))}:
                yield Fault((field, index, kind), f"the camera has no such {kind}", part)

    def obstacle(rule: Rule) -> str | None:
        measured = (
            camera.floor and part.zone not in density_errors(camera)
            for part in area.zones
            if (camera := cameras.get(part.camera)) and part.zone in {z.id for z in camera.zones}
        )
        if rule.measure == "density" and not any(measured):
            return "none of the area's zones has a density, which needs its camera's `floor`"
        return None

    yield from _of_rules(area.alerts, obstacle)


def _of_rules(rules: Iterable[Rule], obstacle: Callable[[Rule], str | None]) -> Iterator[Fault]:
    for index, rule in enumerate(rules):
        is_too_slow = rule.for_s >= length_s(rule.hours)
        if cause := "its `for_s` is as long as its `hours`" if is_too_slow else obstacle(rule):
            yield Fault(("alerts", index), f"the alert {rule.id} can never fire: {cause}")
