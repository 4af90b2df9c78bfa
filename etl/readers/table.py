"""The one reader of tables as people save them: CSV and its kin, JSON Lines, Parquet and Excel."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pyarrow as pa

from etl.errors import EtlError
from etl.readers.bad_rows import BadRows
from etl.readers.delimited import find_layout, read_delimited
from etl.readers.header import Wanted
from etl.readers.json_lines import json_header, read_json_lines
from etl.readers.streams import explained, read_start

TABLE_FORMATS = ("csv", "tsv", "jsonl", "parquet", "xlsx")

_FORMAT_BY_FIRST_BYTES = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx"}


def read_table(
    path: Path,
    columns: Mapping[str, Sequence[str]],
    required: Sequence[str],
    *,
    bad_rows: BadRows,
    encoding: str = "utf-8",
    format: str | None = None,
    chosen: Mapping[str, str] | None = None,
) -> Iterator[pa.RecordBatch]:
    """Streams batches that have each of `columns` as text, null where empty or absent, and `row_number`.

    `columns` maps our name for a column to the other headers it goes by, best first. Letter case, spaces and
    punctuation do not matter. `chosen` has the user's own choice of header, or "" to ignore a column.
    `required` columns must be in the header; their cells may still be empty.
    """
    wanted = Wanted(columns, required, chosen or {})
    # Parquet and Excel are imported late, to keep them out of every other command's start-up.
    match table_format(path, encoding, format):
        case "parquet":
            from etl.readers.parquet import read_parquet

            batches = read_parquet(path, wanted)
        case "xlsx":
            from etl.readers.workbook import read_workbook

            batches = read_workbook(path, wanted)
        case "jsonl":
            batches = read_json_lines(path, encoding, wanted, bad_rows)
        case _:
            batches = read_delimited(path, encoding, wanted, bad_rows)
    return (batch for batch in batches if len(batch))


def read_rows(
    path: Path,
    columns: Mapping[str, Sequence[str]],
    required: Sequence[str],
    *,
    bad_rows: BadRows,
    encoding: str = "utf-8",
    format: str | None = None,
) -> Iterator[tuple[int, dict[str, str]]]:
    """`read_table` for small tables: each row's number and its trimmed cells, "" where empty or absent."""
    for batch in read_table(path, columns, required, bad_rows=bad_rows, encoding=encoding, format=format):
        for row in batch.to_pylist():
            yield row["row_number"], {column: _tidy(row[column] or "") for column in columns}


def _tidy(cell: str) -> str:
    """Pasting brings no-break spaces and split accents, and fixed-width exports pad with NUL."""
    return unicodedata.normalize("NFC", cell.replace("\xa0", " ").replace("\0", "")).strip()


def header_names(
    path: Path,
    columns: Mapping[str, Sequence[str]] | None = None,
    *,
    encoding: str = "utf-8",
    format: str | None = None,
    chosen: Mapping[str, str] | None = None,
) -> list[str]:
    """The header, which `columns` helps to tell from a title. Never print it: it may be data."""
    wanted = Wanted(columns or {}, (), chosen or {})
    match table_format(path, encoding, format):
        case "parquet":
            from etl.readers.parquet import parquet_header

            return parquet_header(path)
        case "xlsx":
            from etl.readers.workbook import workbook_header

            return workbook_header(path, wanted)
        case "jsonl":
            return json_header(path, encoding)
        case _:
            return find_layout(path, encoding, wanted).header


def table_format(path: Path, encoding: str, format: str | None = None) -> str:
    """The format that the user named, or else the one that the content shows."""
    if format:
        check_format(format, TABLE_FORMATS)
        return format
    with explained(path, encoding), path.open("rb") as stream:
        first_bytes = stream.read(4)
    if first_bytes in _FORMAT_BY_FIRST_BYTES:
        return _FORMAT_BY_FIRST_BYTES[first_bytes]
    is_named_json = {".jsonl", ".ndjson", ".json"} & {suffix.lower() for suffix in path.suffixes[-2:]}
    return "jsonl" if is_named_json or read_start(path, encoding, 4096).lstrip().startswith('{"') else "csv"


def check_format(format: str | None, known: Sequence[str]) -> None:
    if format and format not in known:
        raise EtlError(f"There is no format named {format!r} here. Pass --format with one of: {', '.join(known)}.")
