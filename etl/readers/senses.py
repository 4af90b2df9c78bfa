"""Sense inventories: ADAM, LRABR, lists of `X = y`, tables of short form and sense, and our review file."""

import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from etl.readers.bad_rows import BadRows
from etl.readers.header import Wanted, folded
from etl.readers.streams import read_lines
from etl.readers.table import TABLE_FORMATS, check_format, header_names, read_rows, table_format

_COLUMNS = {
    "abbreviation": ["short_form", "sf", "abbr", "abbrev", "abr", "acronym", "short"],
    "sense": ["long_form", "lf", "expansion", "meaning", "definition", "full_form", "long"],
    "cui": ["umls_cui"],
    "frequency": ["freq", "count"],
    "variation": [],
}
_REVIEW_COLUMNS = {"abbreviation", "noccurrences", "nnotes", "suggestions", "sense"}

_ADAM_ROW = re.compile(r"([^\t]+)\t([^\t]+:\d+)\t([^\t]+?):\d+:[\d.]+(?:\|[^\t]*)?\t[\d.]+\t(\d+)")
_LRABR_ROW = re.compile(r"E\d{7}\|([^|]+)\|[^|]*\|[^|]*\|([^|]+)\|?")
_LIST_ROW = re.compile(r"(.+?)\s*=\s*(.+)")


class Sense(NamedTuple):
    abbreviation: str
    sense: str  # empty for a form that the reviewer has not answered
    cui: str | None = None
    frequency: float | None = None


def sense_format(path: Path, encoding: str, format: str | None) -> str:
    """adam, lrabr, list, review or a format of tables."""
    check_format(format, (*TABLE_FORMATS, "adam", "lrabr", "list"))
    format = format or _line_format(path, encoding) or table_format(path, encoding)
    if format in TABLE_FORMATS:
        header = header_names(path, _COLUMNS, encoding=encoding, format=format)
        return "review" if set(map(folded, header)) >= _REVIEW_COLUMNS else format
    return format


def read_senses(path: Path, format: str, encoding: str, bad_rows: BadRows) -> Iterator[Sense]:
    if format == "adam":
        return _read_adam(path, encoding, bad_rows)
    if format in ("lrabr", "list"):
        pattern, shape = (_LRABR_ROW, "LRABR's five fields") if format == "lrabr" else (_LIST_ROW, "`X = sense`")
        return (Sense(row[1], row[2]) for row in _matching_lines(path, encoding, pattern, shape, bad_rows))
    return _read_table(path, format, encoding, bad_rows)


def _line_format(path: Path, encoding: str) -> str | None:
    if table_format(path, encoding) != "csv":
        return None
    lines = [line for _, line in islice(_data_lines(path, encoding), 20)]
    # A table's header fits none of these, but its rows may hold an equals sign.
    if {"abbreviation", "sense"} <= Wanted(_COLUMNS).matches(header_names(path, _COLUMNS, encoding=encoding)).keys():
        return None
    for format, pattern in (("adam", _ADAM_ROW), ("lrabr", _LRABR_ROW), ("list", _LIST_ROW)):
        if 2 * sum(bool(pattern.fullmatch(line)) for line in lines) >= max(len(lines), 1):
            return format
    return None


def _data_lines(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """Without comments. `#` can also be a short form: for fracture, or number."""
    for number, line in read_lines(path, encoding):
        if not line.startswith("#") or re.match(r"#\S* *=", line) or _ADAM_ROW.fullmatch(line):
            yield number, line


def _matching_lines(
    path: Path, encoding: str, pattern: re.Pattern[str], shape: str, bad_rows: BadRows
) -> Iterator[re.Match[str]]:
    for number, line in _data_lines(path, encoding):
        if row := pattern.fullmatch(line):
            yield row
        else:
            bad_rows.report(path, number, f"the row does not have the form of {shape}")


def _read_adam(path: Path, encoding: str, bad_rows: BadRows) -> Iterator[Sense]:
    """Every spelling of the short form, with the commonest wording of the long form."""
    for row in _matching_lines(path, encoding, _ADAM_ROW, "ADAM's five tab-separated fields", bad_rows):
        counts = {row[1]: row[4]} | dict(re.findall(r"([^|]+):(\d+)(?:\||$)", row[2]))
        for spelling, count in counts.items():
            yield Sense(spelling, row[3], None, float(count))


def _read_table(path: Path, format: str, encoding: str, bad_rows: BadRows) -> Iterator[Sense]:
    is_review = format == "review"
    required = ["abbreviation", "sense"]
    for number, row in read_rows(
        path, _COLUMNS, required, bad_rows=bad_rows, encoding=encoding, format=None if is_review else format
    ):
        abbreviation, sense = _unguarded(row["abbreviation"]), _unguarded(row["sense"])
        if not abbreviation or not (sense or is_review):
            bad_rows.report(path, number, f"it has no {'sense' if abbreviation else 'abbreviation'}")
            continue
        try:
            frequency = _frequency(row["frequency"])
        except ValueError:
            bad_rows.report(path, number, "its frequency is not a plain number, such as 1200 or 0.25")
            continue
        # Vanderbilt's files write c/d/i as c_d_i, and list the real spellings with their counts.
        if "_" in abbreviation and (spellings := re.findall(r"([^|]+)_(\d+)(?:\||$)", row["variation"])):
            abbreviation = max(spellings, key=lambda spelling: int(spelling[1]))[0]
        # Several CUIs in a cell each name a part of the sense, and none the whole.
        cui = row["cui"].upper() if re.fullmatch(r"[Cc]\d{7}", row["cui"]) else None
        yield Sense(abbreviation, sense, cui, frequency)


def _unguarded(cell: str) -> str:
    """Without the apostrophe by which an export keeps a spreadsheet from taking `+ve` for a formula."""
    return re.sub(r"^'(?=[-+=@])", "", cell)


def _frequency(cell: str) -> float | None:
    if cell.lower() in ("", "na", "n/a", "nan", "null"):
        return None
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        raise ValueError("a thousands separator or a decimal comma")
    number = float(cell.removesuffix("%").replace(",", ".")) / (100 if cell.endswith("%") else 1)
    if not 0 <= number < math.inf:
        raise ValueError("not a count or a share")
    return number
