"""Excel workbooks."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from etl.errors import EtlError
from etl.readers.header import ROWS_SEARCHED, Wanted

_BATCH_ROWS = 2048


def workbook_header(path: Path, wanted: Wanted) -> list[str]:
    return next(_table_rows(path, wanted), (0, []))[1]


def read_workbook(path: Path, wanted: Wanted) -> Iterator[pa.RecordBatch]:
    rows = _table_rows(path, wanted)
    positions = wanted.positions(path, next(rows, (0, []))[1])
    while some := list(islice(rows, _BATCH_ROWS)):
        yield wanted.batch_of_rows(some, positions)


def _table_rows(path: Path, wanted: Wanted) -> Iterator[tuple[int, list[str]]]:
    """The header and the filled rows below it, of the sheet that has the most of the wanted columns."""
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in workbook.sheet_names]
    except (CalamineError, OSError):
        raise EtlError(f"{path} cannot be read as an Excel workbook. Save it again, without a password.") from None
    headers = [_header(sheet, wanted) for sheet in sheets]
    best = max(range(len(sheets)), key=lambda index: headers[index][0])
    (n_known, _), header_index, _ = headers[best]
    # One known word, such as the heading "Notes", does not make a cover sheet a table.
    rivals = [
        sheet.name
        for sheet, (fit, _, is_usable) in zip(sheets, headers, strict=True)
        if fit[0] == n_known or (fit[0] > 1 and is_usable)
    ]
    if n_known and len(rivals) > 1:
        raise EtlError(
            f"{path} has such a table on more than one sheet ({', '.join(rivals)}). Save each as a file of its own."
        )
    for number, row in enumerate(sheets[best].to_python(skip_empty_area=False), start=1):
        cells = [_as_text(cell) for cell in row]
        if number > header_index and any(cell.strip() for cell in cells):
            yield number, cells


def _header(sheet: CalamineSheet, wanted: Wanted) -> tuple[tuple[int, int], int, bool]:
    """Its fit, its index, and whether it has the required columns."""
    rows = [list(map(_as_text, row)) for row in sheet.to_python(skip_empty_area=False, nrows=ROWS_SEARCHED)] or [[]]
    fit, index = wanted.find_header(rows)
    return fit, index, wanted.matches(rows[index]).keys() >= set(wanted.required)


def _as_text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    # Excel keeps every number as a float.
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
