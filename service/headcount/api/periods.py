"""The query parameters that choose periods of history, and the form of the reply."""

from typing import NamedTuple
from zoneinfo import ZoneInfo

from headcount.api.patching import invalid
from headcount.api.span import Span
from headcount.history.periods import DAY_S, HOUR_S, Step, edges
from headcount.outputs.history_table import MAX_DAYS, Format
from headcount.results import to_json

_USUAL_DAYS = {"minute": HOUR_S / DAY_S, "day": 30, "week": 12 * 7, "month": 365}
MEDIA_TYPES = {"json": "application/json", "csv": "text/csv"}
OR_CSV: dict[int | str, dict[str, object]] = {200: {"content": {"text/csv": {}}}}


class Periods(NamedTuple):
    first_s: float
    last_s: float
    step: Step
    zone: ZoneInfo
    format: Format

    def edges(self) -> list[int]:
        return edges(self.first_s, self.last_s, self.step, self.zone)

    def around_items(self) -> tuple[str, str]:
        """Give the JSON that comes before the rows, and that after them."""
        page = to_json({"items": [], "step": self.step, "timezone": self.zone.key})
        before, _, after = page.partition("[]")
        return f"{before}[", f"]{after}"


class PeriodsQuery(Span):
    step: Step = "minute"
    format: Format = "json"

    def periods(self, usual_timezone: str) -> Periods:
        zone, step = ZoneInfo(self.timezone or usual_timezone), self.step
        first_s, last_s = self.seconds(zone, _USUAL_DAYS.get(step, 1) * DAY_S)
        if last_s - first_s > MAX_DAYS[step] * DAY_S:
            raise invalid(f"by the {step}, ask for at most {MAX_DAYS[step]} days", "query", "from")
        return Periods(first_s, last_s, step, zone, self.format)


def saved_as(form: Format, *words: str | None) -> dict[str, str]:
    """Give the header that names a CSV file. The words are ids, so they need no escaping."""
    name = "-".join(filter(None, words))
    return {"Content-Disposition": f'attachment; filename="{name}.csv"'} if form == "csv" else {}
