"""A summary's days or hours, and a ranking of areas, as CSV."""

from collections.abc import Iterable, Mapping, Sequence

from headcount.history.summary_types import Headline, Summary, Sums
from headcount.outputs.history_table import csv_line

_SUMS = list(Sums.__annotations__)


def summary_csv(summary: Summary) -> str:
    """Give a row for each day, or for each hour if the summary has them."""
    about = {"id": summary["id"], "name": summary["name"]}
    if summary["hours"] is not None:
        return _table([*about, "day", "start", *_SUMS], ({**about, **h} for h in summary["hours"]))
    rows = ({**about, **day} for day in summary["days"])
    return _table([*about, "day", *_SUMS, "busiest_hour"], rows)


def ranking_csv(areas: Iterable[Headline]) -> str:
    rows = (
        {
            **each,
            "typical_day": each["typical_day"]["in"],
            "change": each["change"] and each["change"]["in"],
        }
        for each in areas
    )
    return _table(["id", "name", "first_day", "last_day", *_SUMS, "typical_day", "change"], rows)


def _table(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    return csv_line(columns) + "".join(csv_line(row[name] for name in columns) for row in rows)
