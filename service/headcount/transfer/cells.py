"""Settings as the cells of a spreadsheet, and back."""

import json
import re
from contextlib import suppress
from typing import Any, Literal, get_origin

from headcount.settings.fields import plain_type
from headcount.transfer.rows import MODELS

_TYPES = {
    name: plain_type(field.annotation)
    for model in MODELS.values()
    for name, field in model.model_fields.items()
}
# What a spreadsheet takes for a formula, a number, a truth value or a date, after any apostrophes.
_NOT_TEXT = re.compile(
    r"""(?i)'*([-=+@"#\d.,($€£%]|(true|false)$"""
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d)"
)


def to_cell(value: Any) -> str:
    if isinstance(value, str):
        return _escaped(value)
    if value is None:
        return ""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).removesuffix(".0")


def from_cell(field: str, cell: str) -> Any:
    """Give what Pydantic can read, or None for an empty cell. Raise ValueError."""
    if not cell:
        return None
    if (kind := _TYPES[field]) in (str, bool):
        return _unescaped(cell)
    if get_origin(kind) is Literal:
        return _unescaped(cell).lower()
    if kind in (int, float):
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}|[1-9]\d{0,2}\.000", cell):
            raise ValueError("is ambiguous; write it with no grouping and no three decimals")
        return cell if "." in cell else cell.replace(",", ".")
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        raise ValueError("must be JSON, with straight double quotes") from None


def _escaped(text: str) -> str:
    if not text or text != text.strip() or not text.isprintable() or text.startswith('"'):
        return f"'{json.dumps(text, ensure_ascii=False)}"
    return f"'{text}" if _NOT_TEXT.match(text) else text


def _unescaped(cell: str) -> str:
    """An apostrophe that `_escaped` would not have written is part of the text."""
    if cell.startswith("'\""):
        with suppress(ValueError):
            return str(json.loads(cell[1:]))
        return cell
    return cell.removeprefix("'") if _NOT_TEXT.match(cell) else cell
