"""Dates in the spellings that exports use. The time of day is dropped, whatever its zone."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from etl.errors import EtlError

_TIME_OF_DAY = r"(?i)(T|,? +|, *| at |:)\d\d?:\d\d.*$| \d\d\.\d\d\.\d\d([. ].*)?[AP]M.*$"  # the second is Oracle's
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*", re.IGNORECASE)
_SPELLINGS = (
    *("%Y %m %d", "%Y %b %d", "%Y %B %d"),
    *("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"),
    *("%d %b %y", "%d %B %y", "%b %d %y", "%B %d %y"),
)
_EXCEL_DAY_ZERO = date(1899, 12, 30)


class DateReader:
    """Reads one column. `whole_column` is called only to settle whether 01/02/2024 has the day first."""

    def __init__(self, path: Path, date_format: str | None, whole_column: Callable[[], Iterable[pa.Array]]) -> None:
        if date_format and date_format != "excel" and not re.search("%[Yy]", date_format):
            raise EtlError("--date-format takes a pattern with a year, such as %d/%m/%Y, or the word excel.")
        self._path = path
        self._format = date_format
        self._whole_column = whole_column
        self._order: str | None = None
        self._known: dict[str, date | None] = {}

    @property
    def problem(self) -> str:
        """What to say of a cell that gave no date."""
        if self._format:
            return f"its date does not fit --date-format {self._format}"
        return "its date cannot be read (--date-format takes a spelling such as %d/%m/%Y, or excel for day numbers)"

    def read(self, cells: pa.Array, row_numbers: pa.Array) -> pa.Array:
        """Null where a cell is empty or no date."""
        keeps_time = self._format and re.search("%[HI]", self._format)
        days = (cells if keeps_time else _without_time(cells)).dictionary_encode()
        if keeps_time:
            self._known.clear()  # hardly any of them comes twice
        spellings = days.dictionary.to_pylist()
        for index, spelling in enumerate(spellings):
            if spelling not in self._known:
                try:
                    self._known[spelling] = self._parse(spelling)
                except _AmbiguousDate:
                    row = row_numbers[pc.index(days.indices, index).as_py()].as_py()
                    raise EtlError(
                        f"{self._path}, row {row}: the date is ambiguous, as nothing in its column tells day "
                        "from month. Pass --date-format %d/%m/%Y (day first) or --date-format %m/%d/%Y."
                    ) from None
        return pa.array([self._known[spelling] for spelling in spellings], pa.date32()).take(days.indices)

    def _parse(self, spelling: str) -> date | None:
        if self._format == "excel":
            days = re.fullmatch(r"(\d{1,6})([.,]\d+)?", spelling)
            return _EXCEL_DAY_ZERO + timedelta(int(days[1])) if days else None
        if self._format:
            # The pattern gives the order. Separators and the year's length vary within hand-typed columns.
            loose = re.sub(r"[^\w%]+", " ", self._format)
            patterns = [loose, loose.replace("%Y", "%y"), "%Y %m %d"]
            return _first_fit(spelling, [self._format]) or _first_fit(_words(spelling), patterns)
        readings = _readings(spelling)
        if not readings:
            return _first_fit(_words(spelling), _SPELLINGS)
        if len(readings) == 2 and len(set(readings.values())) == 1:
            return readings["%d %m"]
        self._order = self._order or self._order_of_column()
        return readings.get(self._order)

    def _order_of_column(self) -> str:
        for cells in self._whole_column():
            for spelling in _without_time(cells).drop_null().unique().to_pylist():
                if len(readings := _readings(spelling)) == 1:
                    return next(iter(readings))
        raise _AmbiguousDate


class _AmbiguousDate(Exception):
    pass


def _without_time(cells: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(cells, _TIME_OF_DAY, "")


def _words(spelling: str) -> str:
    """`Tue, 2nd Jan. 2024` and `02JAN2024` as the bare words and numbers."""
    if compact := re.fullmatch(r"(\d{4})(\d\d)(\d\d)(T?\d{4,6}([.Z+-].*)?)?", spelling):
        return " ".join(compact.groups()[:3])
    bare = re.sub(r"(?i)(?<=\d)(st|nd|rd|th)\b|\bof\b|(?<=sep)t\b", "", _WEEKDAY.sub("", spelling))
    return " ".join(re.findall(r"\d+|[A-Za-z]+", bare))


def _readings(spelling: str) -> dict[str, date]:
    """What a date of three numbers with the year last means, by each order that gives a real date."""
    words = _words(spelling)
    dates = {order: _first_fit(words, [f"{order} %Y", f"{order} %y"]) for order in ("%d %m", "%m %d")}
    return {order: day for order, day in dates.items() if day}


def _first_fit(text: str, patterns: Iterable[str]) -> date | None:
    for pattern in patterns:
        with suppress(ValueError, re.error):
            return datetime.strptime(text, pattern).date()
    return None
