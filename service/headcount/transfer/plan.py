"""Works out what an import would do, and all that speaks against it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import ValidationError

from headcount.analytics.validation import area_faults, camera_faults
from headcount.settings.area import MAX_AREAS, AreaSettings
from headcount.settings.camera import CameraSettings
from headcount.settings.config_file import cause_of
from headcount.settings.fields import PROTECTIVE
from headcount.settings.hidden_parts import is_masked, stands_for
from headcount.settings.turning import following_rotation
from headcount.transfer.rows import FIELDS, MODELS, Kind, Problem, Row, Settings, kind_of
from headcount_models.errors import HeadcountError


class Held(NamedTuple):
    """A camera or an area that a place holds. From a running service, it has no secrets."""

    settings: Settings
    read_only: bool


@dataclass(frozen=True)
class Limits:
    """`require_host` raises HeadcountError for a URL that is not allowed."""

    max_cameras: float = float("inf")
    require_host: Callable[[str], None] = lambda url: None

    def most(self, kind: Kind) -> float:
        return self.max_cameras if kind == "camera" else MAX_AREAS


@dataclass(frozen=True)
class Step:
    line: int
    before: Settings | None
    after: Settings

    @property
    def kind(self) -> Kind:
        return kind_of(self.after)

    @property
    def name(self) -> str:
        return self.after.id if self.kind == "camera" else f"area {self.after.id}"

    @property
    def changed(self) -> list[str]:
        """The fields that differ; for a new one, all."""
        before, after, fields = self.before, self.after, FIELDS[self.kind]
        return [f for f in fields if before is None or getattr(before, f) != getattr(after, f)]


def plan(
    rows: Iterable[Row], held: Iterable[Held], limits: Limits
) -> tuple[list[Step], list[Problem]]:
    """The steps may be taken only if there is no problem. Areas come after their cameras."""
    steps: list[Step] = []
    problems: list[Problem] = []
    stored = {(kind_of(each.settings), each.settings.id): each for each in held}
    cameras = {c.id: c for c, _ in stored.values() if isinstance(c, CameraSettings)}
    first_lines: dict[tuple[Kind, str], int] = {}
    refused: set[tuple[Kind, str]] = set()
    totals = Counter(kind for kind, _ in stored)
    room = {kind: max(limits.most(kind), totals[kind]) for kind in MODELS}
    for row in sorted(rows, key=lambda row: row.kind == "area"):
        problems += [row.problem(filter(None, [f]), cause) for f, cause in row.unreadable.items()]
        if row.unreadable and not row.values:
            continue
        before, read_only = None, False
        if isinstance(name := row.values.get("id"), str):
            if (key := (row.kind, name)) in first_lines:
                problems.append(row.problem(["id"], f"is also on line {first_lines[key]}"))
            first_lines.setdefault(key, row.line)
            before, read_only = stored.get(key, (None, False))
        after, wrong = _settings(row, before)
        problems += wrong
        if after is None:
            refused.add((row.kind, str(name)))
            continue
        steps.append(step := Step(row.line, before, after))
        if read_only and step.changed:
            cause = f"this {row.kind} is read-only: it comes from the config file"
            problems.append(row.problem(["id"], cause))
        # An area is not blamed for a camera that has errors of its own.
        named = after.cameras if isinstance(after, AreaSettings) else ()
        if step.changed and refused.isdisjoint(("camera", each) for each in named):
            problems += _refusals(row, step, limits, cameras)
        if isinstance(after, CameraSettings):
            cameras[after.id] = after
        totals[row.kind] += before is None
        if before is None and totals[row.kind] == room[row.kind] + 1:
            cause = f"from here on, there would be more than {limits.most(row.kind)} {row.kind}s"
            problems.append(row.problem([], cause))
    return steps, sorted(problems, key=lambda problem: problem.line)


def _settings(row: Row, before: Settings | None) -> tuple[Settings | None, list[Problem]]:
    values, problems = _merged(row, before), []
    url = values.get("url")
    has_mask = isinstance(url, str) and is_masked(url.strip())
    if has_mask:
        # The other fields are still checked.
        values["url"] = "http://masked"
        if url != getattr(before, "url", None):
            problems.append(
                row.problem(["url"], "is masked; give it whole, or export --with-secrets")
            )
    try:
        after = MODELS[row.kind].model_validate(values)
    except ValidationError as error:
        return None, problems + [
            row.problem(each["loc"], cause_of(each)) for each in error.errors()
        ]
    if problems:
        return None, problems
    if isinstance(before, CameraSettings) and isinstance(after, CameraSettings):
        after = following_rotation(before, after)
    return after.model_copy(update={"url": url}) if has_mask else after, []


def _merged(row: Row, before: Settings | None) -> dict[str, Any]:
    """An empty value restores the default, unless that would delete a list or drop a protection."""
    values, fields = dict(row.values), MODELS[row.kind].model_fields
    for name, stored in before.model_dump().items() if before else ():
        is_kept = isinstance(stored, list) or PROTECTIVE in fields[name].metadata
        given = values.setdefault(name, stored)
        is_its_url = name == "url" and isinstance(given, str) and stands_for(given, stored)
        if is_its_url or (is_kept and given in (None, "")):
            values[name] = stored
    return {key: value for key, value in values.items() if value is not None or key not in fields}


def _refusals(
    row: Row, step: Step, limits: Limits, cameras: Mapping[str, CameraSettings]
) -> Iterator[Problem]:
    before, after = step.before, step.after
    if isinstance(after, AreaSettings):
        faults = area_faults(after, cameras, before if isinstance(before, AreaSettings) else None)
    else:
        faults = camera_faults(after, before if isinstance(before, CameraSettings) else None)
        if "url" in step.changed:
            try:
                limits.require_host(after.url)
            except HeadcountError as error:
                yield row.problem(["url"], str(error))
    yield from (row.problem(fault.place, fault.message) for fault in faults)
