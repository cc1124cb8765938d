"""Finds the header of a till's export, and what its columns hold."""

import re
from typing import Literal, NamedTuple

from pydantic import Field

from headcount.settings.fields import Strict, Text
from headcount_models.data import table

Role = Literal["date", "time", "transactions", "amount", "receipt", "till"]
NONE = "-"
_ID = r"(id|no|nr|num|number|nummer)"
_RECEIPT = r"(receipt|transaction|trans|txn|order|ticket|invoice|sale|bill|check|bon|beleg)"
# For each role, the names that fit, the best first. They have no case, spaces or units.
_NAMES: dict[Role, tuple[str, ...]] = {
    "date": (rf"{_RECEIPT}?(date|datum)", "day|tag|fecha|data|businessda(te|y)"),
    "time": (
        rf"{_RECEIPT}?(timestamp|date(and)?time|time|uhrzeit|zeit|zeitpunkt|datumuhrzeit)(utc|local)?",
        "(period)?start(time)?|from|hour|period|interval|stunde|heure|hora|ora|tijd|when",
        "(paid|created|closed|sold)(at)?",
    ),
    "transactions": (
        rf"(numberof|noof|num|n|total|anzahl)?(?!sales$|totalsales$){_RECEIPT}[se]|{_RECEIPT}s?count",
        "transaktionen|count|customers|kunden",
    ),
    "amount": (
        rf"(grand|{_RECEIPT})?total(amount)?|{_RECEIPT}?s?amount|betrag|summe|montant|importe",
        "(total|gross)?(sales|revenue|takings|turnover|umsatz)|gross(amount)?|brutto|gesamt",
        "net(sales|amount)?|netto|sum|value|price",
    ),
    "receipt": (rf"{_RECEIPT}{_ID}?", "id"),
    "till": (rf"(till|register|terminal|pos|kasse){_ID}?",),
}
_UNIT = re.compile(r"[(\[].*[)\]]|_(in_)?(eur|usd|gbp|chf|sek|nok|dkk|pln|cad|aud)$|[\W_]")


class Layout(Strict):
    """How to read a file, where that cannot be told from it."""

    date_column: Text | None = Field(None, description="A name in the header, or `-` for none")
    time_column: Text | None = None
    transactions_column: Text | None = None
    amount_column: Text | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    decimal: Literal["point", "comma"] | None = None


class Header(NamedTuple):
    separator: str
    line: int
    cells: list[str]
    columns: dict[Role, int]


def find_header(head: str, layout: Layout) -> Header:
    """Take the first lines of a file. Raise `ValueError`."""
    chosen = {role: name for role in _NAMES if (name := getattr(layout, f"{role}_column", None))}
    found = [
        Header(separator, line, cells, columns)
        for separator, line, cells in table.first_rows(head, table.SEPARATORS)
        if {"date", "time"} & {*(columns := _columns(cells, chosen))}
    ]
    if not found:
        raise ValueError(
            "found no header with a column named date or time; save it as CSV in UTF-8, and "
            "rename that column or name it as `time_column`"
        )
    header = max(found, key=lambda each: len(each.columns))
    for role, name in chosen.items():
        if name != NONE and role not in header.columns:
            raise ValueError(f"the header in row {header.line} has no column {name!r}")
    return header


def _columns(cells: list[str], chosen: dict[Role, str]) -> dict[Role, int]:
    folded = [cell.casefold() for cell in cells]
    columns = {
        role: folded.index(name.strip().casefold())
        for role, name in chosen.items()
        if name.strip().casefold() in folded
    }
    names = [_UNIT.sub("", name) for name in table.names(cells)]
    for role, patterns in _NAMES.items():
        fitting = (
            at
            for pattern in patterns
            for at, name in enumerate(names)
            if re.fullmatch(pattern, name) and at not in columns.values()
        )
        if role not in chosen and (best := next(fitting, None)) is not None:
            columns[role] = best
    return columns
