"""Opens label files, and says where one is wrong."""

import configparser
import csv
import json
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from scipy.io.matlab import MatReadError

from headcount_models.errors import HeadcountError

_MAX_COORDINATE = 1e7
# Not a legal attribute name, so no file can set it.
_LINE = " line"


@contextmanager
def reading(path: Path, place: int | str | None = None) -> Iterator[None]:
    """Name the file, and the line number or part of it, in whatever goes wrong within."""

    def failure(cause: object, place: int | str | None = place) -> HeadcountError:
        where = f"line {place}" if isinstance(place, int) else place
        return HeadcountError(f"{path}, {where}: {cause}" if where else f"{path}: {cause}")

    try:
        yield
    except OSError as error:
        raise failure(error.strerror or error) from error
    except UnicodeDecodeError as error:
        raise failure("not text in UTF-8; save it in that encoding") from error
    except json.JSONDecodeError as error:
        raise failure(f"not valid JSON ({error.msg})", place or error.lineno) from error
    except expat.ExpatError as error:
        raise failure(f"not valid XML ({expat.ErrorString(error.code)})", error.lineno) from error
    except KeyError as error:
        raise failure(f"{error} is missing") from error
    except RecursionError as error:
        raise failure("is nested too deeply") from error
    except (ValueError, MatReadError, csv.Error, configparser.Error) as error:
        raise failure(error) from error
    except (LookupError, TypeError, AttributeError, NotImplementedError) as error:
        raise failure(f"not laid out as its format requires ({error})") from error


def numbers(values: Iterable[Any]) -> list[float]:
    found = []
    for value in values:
        try:
            found.append(float(value))
        except (ValueError, TypeError):
            found.append(math.nan)
        if not abs(found[-1]) < _MAX_COORDINATE:
            raise ValueError(f"expected a number, and found {str(value)[:40]!r}")
    return found


def whole_number(value: Any) -> int:
    (number,) = numbers([value])
    if number < 0 or not number.is_integer():
        raise ValueError(f"expected a whole number from 0, and found {str(value)[:40]!r}")
    return int(number)


def read_text(path: Path) -> str:
    with reading(path):
        return path.read_text("utf-8-sig")


def lines(path: Path) -> Iterator[tuple[int, str]]:
    """Give the lines that are not blank, with their numbers."""
    numbered = enumerate(read_text(path).split("\n"), 1)
    return ((number, line) for number, line in numbered if line.strip())


def read_json(path: Path) -> Any:
    with reading(path):
        return json.loads(path.read_bytes())


def read_xml(path: Path) -> Element:
    """Parse a file, keeping each element's line for `line_of`."""
    parser, builder = expat.ParserCreate(), TreeBuilder()
    parser.StartElementHandler = lambda tag, attributes: builder.start(
        tag, attributes | {_LINE: str(parser.CurrentLineNumber)}
    )
    parser.EndElementHandler, parser.CharacterDataHandler = builder.end, builder.data
    with reading(path), path.open("rb") as file:
        parser.ParseFile(file)
    return builder.close()


def line_of(element: Element) -> int:
    return int(element.attrib[_LINE])
