"""Reads a CSV of heads, one to a row, as people and spreadsheets write it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from headcount_models.data.labels import FrameRef, Labels, is_image
from headcount_models.data.reading import numbers, read_text, reading, whole_number
from headcount_models.data.table import SEPARATORS, check_width, names, possible_headers, rows

_PLAIN_HEADER = ["frame", "x", "y"]
# `analyze` writes both of the first two, and labels go by the first.
_FRAME_COLUMNS = ("source_frame", "frame", "image", "file", "filename")
_NOTHING = ("", "na", "n/a", "nan", "null", "none", "-")


def read_point_table(path: Path) -> dict[FrameRef, Labels]:
    """A row with no x and y marks a frame as empty. A frame with no row is not labelled."""
    text = read_text(path)
    with reading(path):
        separator, header_line, header = _find_header(text)
    heads: dict[FrameRef, list[list[float]]] = defaultdict(list)
    with reading(path):
        for line, cells in _rows(text, separator):
            if line <= header_line or names(cells) == header:
                continue
            with reading(path, line):
                check_width(cells, header)
                row = dict(zip(header, cells, strict=False))
                heads[_ref(row)] += _head(row)
    return {ref: _labels(np.reshape(found, (-1, 4))) for ref, found in heads.items()}


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    return (row for row in rows(text, separator) if not row[1][0].startswith("#"))


def _find_header(text: str) -> tuple[str, int, list[str]]:
    """Give the separator, the header's line and its names. Three columns need no header."""
    for separator, line, header in possible_headers(text, f"{SEPARATORS} "):
        if {"x", "y"} <= {*header} and {*_FRAME_COLUMNS} & {*header}:
            if any(header.count(name) > 1 for name in ("x", "y", *_FRAME_COLUMNS)):
                raise ValueError(f"line {line} names a column twice")
            return separator, line, header
    for separator in ";\t|, ":
        _, cells = next(_rows(text, separator), (0, [""]))
        if len(cells) == len(_PLAIN_HEADER) and re.fullmatch(r"[\d.,-]*", cells[1] + cells[2]):
            return separator, 0, _PLAIN_HEADER
    raise ValueError("found no header with the columns frame, x and y")


def _ref(row: dict[str, str]) -> FrameRef:
    frame = next((row[name] for name in _FRAME_COLUMNS if row.get(name)), "")
    if is_image(frame):
        return FrameRef(frame, None)
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", frame):
        raise ValueError(f"the frame {frame} is ambiguous; write it with digits alone")
    camera = row.get("camera", "").removeprefix("'")
    return FrameRef(camera if is_image(camera) else None, whole_number(frame.replace(",", ".")))


def _head(row: dict[str, str]) -> list[list[float]]:
    x, y, size, score = (_value(row.get(name, "")) for name in ("x", "y", "size", "score"))
    if np.isnan(x) != np.isnan(y):
        raise ValueError("has only one of x and y")
    return [] if np.isnan(x) else [[x, y, size, score]]


def _value(cell: str) -> float:
    if cell.casefold() in _NOTHING:
        return np.nan
    if re.fullmatch(r"[1-9],\d{3}", cell):
        raise ValueError(f"{cell} is ambiguous; write it with a decimal point and no grouping")
    return numbers([cell if "." in cell else cell.replace(",", ".")])[0]


def _labels(heads: np.ndarray) -> Labels:
    size = np.where(heads[:, 2] > 0, heads[:, 2], np.nan)
    return Labels(heads[:, :2], size, score=np.nan_to_num(heads[:, 3], nan=1))
