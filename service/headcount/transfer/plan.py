"""Works out what an import would do, and all that speaks against it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from headcount.settings.camera import CameraSettings, NetworkCamera
from headcount.settings.hidden_parts import is_masked, stands_for
from headcount.store.protocols import Listed
from headcount.transfer.rows import FIELDS, Problem, Row
from headcount_models.errors import HeadcountError

# A camera that a place holds. From a running service, it has no secrets.
Held = Listed[CameraSettings]


@dataclass(frozen=True)
class Limits:
    """`require_host` raises HeadcountError for a URL that is not allowed."""

    max_cameras: float = float("inf")
    require_host: Callable[[str], None] = lambda url: None


@dataclass(frozen=True)
class Step:
    line: int
    before: CameraSettings | None
    after: CameraSettings

    @property
    def changed(self) -> list[str]:
        """The fields that differ; for a new camera, all."""
        before, after = self.before, self.after
        return [f for f in FIELDS if before is None or getattr(before, f) != getattr(after, f)]


def plan(
    rows: Iterable[Row], held: Mapping[str, Held], limits: Limits
) -> tuple[list[Step], list[Problem]]:
    """The steps may be taken only if there is no problem."""
    steps: list[Step] = []
    problems: list[Problem] = []
    first_lines: dict[str, int] = {}
    total = len(held)
    for row in rows:
        problems += [row.problem(filter(None, [f]), cause) for f, cause in row.unreadable.items()]
        if row.unreadable and not row.values:
            continue
        name, before = row.values.get("id"), None
        if isinstance(name, str):
            if name in first_lines:
                problems.append(row.problem(["id"], f"is also on line {first_lines[name]}"))
            first_lines.setdefault(name, row.line)
            before = held.get(name)
        after, wrong = _settings(row, before.settings if before else None)
        problems += wrong
        if after is None:
            continue
        steps.append(Step(row.line, before.settings if before else None, after))
        problems += _refusals(row, steps[-1], limits, read_only=bool(before and before.read_only))
        total += before is None
        if before is None and total == max(limits.max_cameras, len(held)) + 1:
            cause = f"from here on, there would be more than {limits.max_cameras} cameras"
            problems.append(row.problem([], cause))
    return steps, sorted(problems, key=lambda problem: problem.line)


def _settings(
    row: Row, before: CameraSettings | None
) -> tuple[CameraSettings | None, list[Problem]]:
    values, problems = _merged(row.values, before), []
    url = values.get("url")
    has_mask = isinstance(url, str) and is_masked(url.strip())
    if has_mask:
        # The other fields are still checked.
        values["url"] = "http://masked"
        if before is None or url != before.url:
            problems.append(
                row.problem(["url"], "is masked; give it whole, or export --with-secrets")
            )
    try:
        after = NetworkCamera.model_validate(values)
    except ValidationError as error:
        for each in error.errors():
            cause = "unknown setting" if each["type"] == "extra_forbidden" else each["msg"]
            problems.append(row.problem(each["loc"], cause))
        return None, problems
    if problems:
        return None, problems
    return after.model_copy(update={"url": url}) if has_mask else after, []


def _merged(given: Mapping[str, Any], before: CameraSettings | None) -> dict[str, Any]:
    values = dict(given)
    if before:
        values = before.model_dump() | values
        if values["password"] in (None, ""):
            values["password"] = before.password
        if isinstance(values["url"], str) and stands_for(values["url"], before.url):
            values["url"] = before.url
    return {key: value for key, value in values.items() if value is not None or key not in FIELDS}


def _refusals(row: Row, step: Step, limits: Limits, *, read_only: bool) -> Iterator[Problem]:
    if read_only and step.changed:
        yield row.problem(["id"], "this camera is read-only: it comes from the config file")
    if "url" in step.changed:
        try:
            limits.require_host(step.after.url)
        except HeadcountError as error:
            yield row.problem(["url"], str(error))
