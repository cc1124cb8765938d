"""An area's summary as a message."""

from collections.abc import Iterator
from datetime import datetime

from headcount.delivery.destination import Message
from headcount.history.summary_types import Doubt, Summary, Sums, Typical
from headcount.outputs.summary_table import summary_csv
from headcount.settings.destinations import Every

_MOST_GAPS = 10
_DOUBTS: dict[Doubt | None, str] = {
    None: "",
    "low": " (too few frames, so it may be too low)",
    "gap": " (with a gap)",
    "new": " (counted only in part)",
    "running": " (not over yet)",
}
_BEFORE = {"day": "a week before", "week": "the week before", "month": "the month before"}


def report_message(summary: Summary, every: Every) -> Message:
    """The CSV has a day's hours, and a longer period's days."""
    first, last = summary["first_day"], summary["last_day"]
    period = {
        "day": _at(first, "%a %-d %b %Y"),
        "week": f"{_at(first, '%-d %b')} to {_at(last, '%-d %b %Y')}",
        "month": _at(first, "%B %Y"),
    }[every]
    about = f"{summary['name']}, {period}"
    if not summary["open_s"]:
        return Message(about, ["It was closed, or counting had not begun."])
    hours = "in opening hours" if summary["opening_hours"] else "around the clock"
    lines = [f"{about}, {hours}.", "", *_figures(summary, every)]
    if every != "day":
        lines += (
            "",
            *(f"{_at(d['day'], '%a %-d %b')}: {_main(summary, d)}" for d in summary["days"]),
        )
    if summary["gaps"]:
        lines += "", "The figures may be too low:", *_gaps(summary)
    csv = f"{summary['id']}_{first}_{last}.csv", summary_csv(summary).encode("utf-8-sig")
    return Message(f"{about}: {_main(summary, summary)}", lines, csv)


def _figures(summary: Summary, every: Every) -> Iterator[str]:
    """One that is not known is left out."""
    rows = [
        ("in", "Came in", ","),
        ("out", "Went out", ","),
        ("mean", "People inside, on average", ".1f"),
        ("peak", "People inside, at most", ","),
        ("transactions", "Transactions", ","),
        ("amount", "Sales", ",.2f"),
        ("conversion", "Conversion", ".1%"),
        ("sales_per_visitor", "Sales per visitor", ",.2f"),
    ]
    for name, label, form in rows:
        if (value := summary.get(name)) is not None:
            growth = summary["change"] and summary["change"].get(name)
            change = "" if growth is None else f" ({growth:+.1%} on {_BEFORE[every]})"
            yield f"{label}: {value:{form}}{change}"
    if every != "day" and (day := summary["busiest_day"]):
        yield f"Typical day: {_main(summary, summary['typical_day'])}"
        yield f"Busiest day: {_at(day['day'], '%a %-d %b')}, {_main(summary, day)}"
    if hour := summary["busiest_hour"]:
        yield f"Busiest hour: {_at(hour['start'])}, {_main(summary, hour)}"


def _main(summary: Summary, sums: Sums | Typical) -> str:
    by_doors = summary["figure"] == "in"
    if (value := sums["in"] if by_doors else sums["mean"]) is None:
        return "not counted"
    figure = f"{value:,.0f} in" if by_doors else f"{value:.1f} inside on average"
    return figure + _DOUBTS[sums["doubt"]]


def _gaps(summary: Summary) -> Iterator[str]:
    gaps = summary["gaps"]
    for gap in gaps[:_MOST_GAPS]:
        what = "no results" if gap["kind"] == "gap" else "too few frames"
        span = f"between {_at(gap['from'])} and {_at(gap['to'])}"
        yield f"{gap['name']} had {what} for {gap['length_s'] / 60:,.0f} min {span}."
    if len(gaps) > _MOST_GAPS:
        yield "The console's report lists the others."


def _at(moment: str, form: str = "%a %-d %b %H:%M") -> str:
    return datetime.fromisoformat(moment).strftime(form)
