"""Cameras as a CSV, one to a row."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from headcount.transfer.cells import from_cell, to_cell
from headcount.transfer.rows import FIELDS, Row
from headcount_models.data import table
from headcount_models.data.reading import read_text, reading

_FIELD_OF = {field.replace("_", ""): field for field in FIELDS}


def write_csv(fields: Sequence[str], cameras: Sequence[Mapping[str, Any]]) -> bytes:
    text = io.StringIO()
    cells = ([to_cell(camera[field]) for field in fields] for camera in cameras)
    csv.writer(text).writerows([fields, *cells])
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
    wrong = {name: "unknown column" for name in header if name and name not in FIELDS}
    wrong |= {name: "two columns have this name" for name in FIELDS if header.count(name) > 1}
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
    return max(found, key=lambda header: len({*header[2]} & {*FIELDS}))


def _is_comment(cells: list[str], header: list[str]) -> bool:
    """No id starts with #, but a name may."""
    return cells[0].startswith("#") and (header[0] == "id" or not any(cells[1:]))


def _row(line: int, cells: list[str], header: list[str]) -> Row:
    try:
        table.check_width(cells, header)
    except ValueError as error:
        return Row(line, {}, unreadable={"": str(error)})
    values, unreadable = {}, {}
    for column, field in enumerate(header):
        cell = cells[column] if column < len(cells) else ""
        if cell and not field:
            unreadable[f"column {column + 1}"] = "has a value, but no name in the header"
        elif field in FIELDS:
            try:
                values[field] = from_cell(field, cell)
            except ValueError as error:
                unreadable[field] = str(error)
    return Row(line, values, unreadable=unreadable)
