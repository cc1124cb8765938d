"""Splits a CSV as people and spreadsheets write it, and finds its header."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice

SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 30


def rows(
    text: str | Iterable[str], separator: str, *, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Give the rows that are not empty, each with its first line. `strict` checks the quotes."""
    lines = io.StringIO(text) if isinstance(text, str) else text
    table = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in table:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield line, cells
            line = table.line_num + 1
    except csv.Error as error:
        raise ValueError(f"the row on line {line} has a stray or unclosed quote") from error


def names(cells: list[str]) -> list[str]:
    """`Source Frame` is `source_frame`, and `X (px)` is `x`."""
    bare = (re.sub(r"[ _]*[(\[]?(px|pixels)[)\]]?$", "", cell.casefold()) for cell in cells)
    return [re.sub(r"[ -]", "_", name) for name in bare]


def possible_headers(text: str, separators: str) -> Iterator[tuple[str, int, list[str]]]:
    """Give the `first_rows`, with their cells as `names`."""
    return ((each, line, names(cells)) for each, line, cells in first_rows(text, separators))


def first_rows(text: str, separators: str) -> Iterator[tuple[str, int, list[str]]]:
    """Give the first rows as each separator splits them: the separator, line and cells."""
    for separator in separators:
        for line, cells in islice(rows(text, separator), _HEADER_WITHIN_ROWS):
            if not cells[0].startswith("#"):
                yield separator, line, cells


def check_width(cells: list[str], header: list[str]) -> None:
    if any(cells[len(header) :]):
        raise ValueError(
            "has more values than there are columns; with a decimal comma, "
            "separate the columns by semicolons"
        )
