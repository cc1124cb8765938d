"""Cameras and areas as a CSV, one to a row. The column `kind` marks the areas."""

import csv
import io
import re
from pathlib import Path

from headcount.transfer.cells import from_cell, to_cell
from headcount.transfer.rows import FIELDS, Kind, Listing, Row
from headcount_models.data import table
from headcount_models.data.reading import read_text, reading

_COLUMNS = {"kind", *FIELDS["camera"], *FIELDS["area"]}
_FIELD_OF = {field.replace("_", ""): field for field in _COLUMNS}
_KINDS: dict[str, Kind] = {"": "camera", "camera": "camera", "area": "area"}


def write_csv(listing: Listing) -> bytes:
    rows = [
        {"id": each["id"], "kind": kind, **each} if "area" in listing else each
        for kind, listed in listing.items()
        for each in listed
    ]
    text, columns = io.StringIO(), {column: None for row in rows for column in row}
    cells = ([to_cell(row.get(column)) for column in columns] for row in rows)
    csv.writer(text).writerows([columns, *cells])
    # Excel reads UTF-8 only after a byte order mark.
    return text.getvalue().encode("utf-8-sig")


def read_csv(path: Path) -> list[Row]:
    """A header that is wrong comes first, as a row that cannot be read."""
    text = read_text(path)
    # The outlines of one camera may pass the default of 128 kB.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    with reading(path):
        separator, header_line, header = _find_header(text)
        found = [
            _row(line, cells, header)
            for line, cells in table.rows(text, separator, strict=True)
            if line > header_line
            and not _is_comment(cells, header)
            and _fields(table.names(cells)) != header
        ]
    wrong = {name: "unknown column" for name in header if name and name not in _COLUMNS}
    wrong |= {
        name: "two columns have this name"
        for name in header
        if name in _COLUMNS and header.count(name) > 1
    }
    return [Row(header_line, {}, unreadable=wrong), *found] if wrong else found


def _fields(names: list[str]) -> list[str]:
    """`user_name` is `username`. An unknown name stays as it is."""
    return [_FIELD_OF.get(re.sub(r"[\W_]", "", name), name) for name in names]


def _find_header(text: str) -> tuple[str, int, list[str]]:
    found = [
        (separator, line, _fields(names))
        for separator, line, names in table.possible_headers(text, table.SEPARATORS)
        if "id" in _fields(names)
    ]
    if not found:
        raise ValueError("found no header with the column id; separate columns by , ; or tabs")
    return max(found, key=lambda header: len({*header[2]} & _COLUMNS))


def _is_comment(cells: list[str], header: list[str]) -> bool:
    """No id starts with #, but a name may."""
    return cells[0].startswith("#") and (header[0] == "id" or not any(cells[1:]))


def _row(line: int, cells: list[str], header: list[str]) -> Row:
    try:
        table.check_width(cells, header)
    except ValueError as error:
        return Row(line, {}, unreadable={"": str(error)})
    padded = [*cells, *[""] * len(header)]
    if not (kind := _KINDS.get(padded[header.index("kind")].lower() if "kind" in header else "")):
        return Row(line, {}, unreadable={"kind": "must be camera or area"})
    values, unreadable = {}, {}
    for column, (field, cell) in enumerate(zip(header, padded, strict=False), 1):
        if cell and not field:
            unreadable[f"column {column}"] = "has a value, but no name in the header"
        elif cell and field in _COLUMNS - {"kind", *FIELDS[kind]}:
            unreadable[field] = f"no {kind} has this setting; check the column `kind`"
        elif field in FIELDS[kind]:
            try:
                values[field] = from_cell(field, cell)
            except ValueError as error:
                unreadable[field] = str(error)
    return Row(line, values, unreadable=unreadable, kind=kind)
