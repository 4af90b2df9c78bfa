"""What reference tables and raters' files have in common: a disease and a symptom on each row."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from etl.errors import EtlError
from etl.output.page import FORMULA_START
from etl.readers.bad_rows import BadRows
from etl.readers.table import read_rows

_PAIR_COLUMNS = {
    "disease": ["disease_name", "disease_label", "condition", "diagnosis", "subject"],
    "symptom": ["symptom_name", "symptom_label", "finding", "phenotype", "hpo_name", "object"],
}


def read_pair_rows(
    path: Path, encoding: str, required: Sequence[str] = (), optional: Sequence[str] = ()
) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows that name a disease, with their numbers. The symptom may be empty."""
    columns: dict[str, list[str]] = _PAIR_COLUMNS | {column: [] for column in (*required, *optional)}
    bad_rows = BadRows(skip=True)  # its own error would offer --skip-bad-rows, which would bend a score
    for number, row in read_rows(path, columns, [*_PAIR_COLUMNS, *required], bad_rows=bad_rows, encoding=encoding):
        if row["disease"]:
            yield number, {column: _unguarded(cell) for column, cell in row.items()}
        elif row["symptom"]:
            bad_rows.report(path, number, "it has no disease")
    if bad_rows.found:
        raise row_error(path, *bad_rows.found[0][1:])


def row_error(path: Path, number: int | None, problem: str) -> EtlError:
    return EtlError(f"{path}{f', row {number}' if number else ''}: {problem}. Correct it and try again.")


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _unguarded(cell: str) -> str:
    """Takes off the apostrophe that keeps a spreadsheet from running the cell."""
    return cell[1:] if cell.startswith("'") and re.match(FORMULA_START, cell[1:]) else cell
