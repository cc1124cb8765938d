"""Tallies as people type them and spreadsheets save them."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headcount import HeadcountError
from headcount.evaluation.tally_file import read_tally
from headcount.results import elapsed
from headcount.settings.shapes import Line

DOOR = Line(id="door", name="Front door", points=[[0, 0.5], [1, 0.5]])
BACK = Line(id="back", points=[[0, 0.2], [1, 0.2]])


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tally") / "tally.csv"

    def read(text, lines=(DOOR,), duration_s=1800):
        path.write_bytes(text.encode())
        return read_tally(path, lines, duration_s)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "time,direction\n1.5,in\n7.5E+01,out\n",
        "\ufeffTime;DIRECTION;Line\r\n1,5;In;DOOR\r\n75;OUT;Front Door\r\n;;\r\n",
        'direction,Time (s),note\nin,"1,500","red, tall"\nout,"75,000",\n',
        "Tally of Monday\n\ntime\tdirection\n0:00:01.5\t in \n\n12:01:15 AM\tout",
        "time,direction\n0:01.5,in\n# a pause\ntime,direction\n1:15,out\n",
    ],
)
def test_each_spelling_gives_the_same_crossings(read, text):
    assert read(text) == ([(1.5, "door", "in"), (75, "door", "out")], [])


@given(st.lists(st.integers(0, 10**6)), st.booleans(), st.sampled_from([",.", ";,", "\t,"]))
def test_times_come_back_as_written(read, tenths, as_clock, marks):
    cells = [elapsed(each / 10, 1) if as_clock else str(each / 10) for each in tenths]
    rows = [f"{cell.replace('.', marks[1])}{marks[0]}in" for cell in ("time", *cells)]
    tally = read("\n".join(rows).replace("in", "direction", 1), duration_s=None)
    assert [round(10 * each.time_s) for each in tally.sure] == tenths


def test_lines_and_doubt_are_read(read):
    tally = read("time,direction,line,doubtful\n1,in,back,\n2,in,door,YES", [DOOR, BACK])
    assert tally == ([(1, "back", "in")], [(2, "door", "in")])


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,in,door\n0:05,in,door", "row 3: the time 0:05 may be 5 s or 300 s"),
        ("1.500,in,door", "row 2: the time 1.500 may be 1.5 s or 1500 s"),
        ("1,5,in,door", "row 2: has more values than there are columns"),
        ("09:30:12,in,door", "row 2: the time 09:30:12 is after the recording's end"),
        ("-1,in,door", "row 2: the time '-1' is neither seconds nor h:mm:ss"),
        ("Total,2,", "row 2: the time 'Total' is neither"),
        ("#N/A,in,door", "row 2: the time '#N/A' is neither"),
        ("1,up,door", "row 2: the direction must be in or out, and is 'up'"),
        ("1,in,", "row 2: the line must be one of door, back"),
        ("1,in,door\n" * 200_000, "at most 1 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_ambiguous_or_wrong_names_its_row(read, rows, cause):
    with pytest.raises(HeadcountError, match=re.escape(cause)):
        read(f"time,direction,line\n{rows}", [DOOR, BACK])


@pytest.mark.parametrize(
    ("text", "cause"), [("1,in", "found no header"), ("time,direction", "a column `line` must")]
)
def test_a_missing_column_is_named(read, text, cause):
    with pytest.raises(HeadcountError, match=cause):
        read(text, [DOOR, BACK])
