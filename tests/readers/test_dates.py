from datetime import date
from pathlib import Path

import pyarrow as pa
import pytest

from etl.errors import EtlError
from etl.readers.dates import DateReader


def read(cells, date_format=None, later=()):
    reader = DateReader(Path("notes.csv"), date_format, lambda: [pa.array([*cells, *later])])
    return reader.read(pa.array(cells), pa.array(range(2, len(cells) + 2))).to_pylist()


@pytest.mark.parametrize(
    "spelling",
    """
    2024-09-13|2024/9/13|20240913|20240913235900|2024-09-13T23:59:00.5-05:00|2024-09-13 23:59
    13/09/2024|9/13/24 11:59 PM|13.09.2024|13-Sep-24|13SEP2024:23:59:00|Sept. 13th, 2024
    Friday, 13 September 2024|13-SEP-24 09.30.00.000000 AM
    """.strip()
    .replace("\n    ", "|")
    .split("|"),
)
def test_usual_spellings(spelling):
    assert read([spelling]) == [date(2024, 9, 13)]


def test_the_whole_column_tells_day_from_month():
    assert read(["01/02/2024"], later=["13/02/2024"]) == [date(2024, 2, 1)]
    assert read(["01/02/2024"], later=["02/13/2024"]) == [date(2024, 1, 2)]
    assert read(["13/02/2024", "02/13/2024"]) == [date(2024, 2, 13), None]


def test_an_ambiguous_column_is_refused():
    assert read(["01/01/2024"]) == [date(2024, 1, 1)]
    with pytest.raises(EtlError, match="row 3: .*ambiguous.*--date-format"):
        read(["2024-03-04", "01/02/2024"])


@pytest.mark.parametrize(
    ("spelling", "date_format"),
    [
        ("01/02/2024 10:30", "%d/%m/%Y"),
        ("2/1/24 10:30", "%m/%d/%y %H:%M"),
        ("1.2.24", "%d/%m/%Y"),
        ("45323.5", "excel"),
    ],
)
def test_a_named_format(spelling, date_format):
    assert read([spelling], date_format) == [date(2024, 2, 1)]


@pytest.mark.parametrize("spelling", ["soon", "2024-02-30", "45323", "2024", "2024-02", "Jan 2024"])
def test_no_date_is_guessed(spelling):
    assert read([spelling]) == [None]
